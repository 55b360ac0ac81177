"""docs/metrics.md: the Prometheus metrics and the signals."""

import inspect

from prometheus_client import CollectorRegistry

from monitor.pipeline.metrics import catalog
from monitor.pipeline.metrics.collectors import GaugeGroup
from monitor.signals.registry import SIGNALS
from scripts.references.markdown import table

_METRICS = """\
`GET /metrics` serves these, and the standard `process_*` ones. Counters and histograms are each \
replica's own: sum them. The drift, backlog and store gauges come from the shared store: take \
their `max`. "Live" leaves out backfill. Histograms carry trace ids as exemplars in OpenMetrics, \
which Prometheus keeps with `--enable-feature=exemplar-storage`."""
_SIGNALS = """\
These are the values of the label `signal`. The `rag_drift_*` gauges have them all. The score \
metrics have those that are measured on scores, but for the shares of an outcome, which \
`rag_evaluations_total` counts. `truncation_rate` and `empty_rate` are in the score metrics too, \
where every answer counts and weighs 1. `recurring_sentence` has no baseline, and is exported once \
it has fired."""


def declared_metrics():
    """Each metric of the catalogue: its name, type, labels and help text."""
    registry = CollectorRegistry()
    for declared in vars(catalog).values():
        if isinstance(declared, GaugeGroup):
            for suffix, text in declared.help_texts.items():
                yield declared.prefix + suffix, "gauge", declared.labels, text
        elif inspect.isclass(declared) and declared.__module__ == catalog.__name__:
            declared(registry)
    for collector in registry._collector_to_names:
        for family in collector.collect():
            labels = getattr(collector, "_labelnames", None) or getattr(family, "_labelnames", ())
            name = family.name + {"counter": "_total", "info": "_info"}.get(family.type, "")
            if name.startswith("rag_"):
                yield name, family.type, labels, family.documentation


def metrics_page():
    metrics = sorted(
        [f"`{name}`", kind, ", ".join(f"`{label}`" for label in labels), text]
        for name, kind, labels, text in declared_metrics()
    )
    signals = [
        [
            f"`{name}`",
            f"{signal.source.value}s",
            signal.unit,
            "up" if signal.lower_is_better else "down",
            "page" if signal.pages else "ticket",
        ]
        for name, signal in SIGNALS.items()
    ]
    return [
        "# Metrics",
        _METRICS,
        table(["Name", "Type", "Labels", "Meaning"], metrics),
        "## Signals",
        _SIGNALS,
        table(["Signal", "Measured on", "Unit", "Drifts", "By default"], signals),
    ]
