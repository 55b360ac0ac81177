"""Where the monitor's own spans go."""

from unittest.mock import Mock

import pytest

from monitor import telemetry


@pytest.mark.parametrize(
    ("endpoint", "exports"),
    [
        ("http://127.0.0.1:4317", False),
        ("localhost:4317", False),
        ("http://[::1]:9724/v1/traces", False),
        ("http://127.0.0.1:4318", True),
        ("http://collector:4317", True),
    ],
)
def test_it_does_not_export_to_itself(monkeypatch, endpoint, exports):
    exporter = Mock()
    monkeypatch.setattr(telemetry, "_span_exporter", exporter)
    monkeypatch.setattr(telemetry.trace, "set_tracer_provider", Mock())
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
    telemetry.configure_tracing([9724, 4317])()
    assert exporter.called == exports
