"""The monitor's own logs and traces. Neither ever holds users' text."""

import logging
import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import structlog
from opentelemetry import trace
from structlog.typing import EventDict, Processor

from monitor import __version__
from monitor.errors import UserError, format_frames

# These log every retry of an outage, which we report once, and some quote what they were sent.
_SILENCED = ("aiokafka", "alembic", "aiohttp.access", "aiohttp.server", "sqlalchemy")

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

_tracer = trace.get_tracer("rag-monitor", __version__)


def configure_logging(level: str = "info") -> None:
    """Log to standard error: for people on a terminal, as JSON anywhere else."""
    shared: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        render_exception,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*shared, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(foreign_pre_chain=shared, processors=[formatter.remove_processors_meta, renderer])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("monitor").setLevel(level.upper())
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def render_exception(_logger: Any, _method: str, entry: EventDict) -> EventDict:
    """Replace a log entry's `exc_info` with the exception's type and frames."""
    info = entry.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        entry["exception"] = format_frames(error)
    return entry


def collect_tracebacks() -> set[str]:
    """In a child process: log nothing, and add the frames of logged exceptions to the set given."""
    tracebacks: set[str] = set()

    def keep_frames(_logger: Any, _method: str, entry: EventDict) -> EventDict:
        if "exception" in entry:
            tracebacks.add(entry["exception"])
        raise structlog.DropEvent

    structlog.configure(processors=[render_exception, keep_frames])
    return tracebacks


def configure_tracing(own_ports: Collection[int]) -> Callable[[], None]:
    """Export spans if the standard OTEL_* variables ask for it. Gives the function that flushes."""
    variables = os.environ
    endpoint = variables.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or variables.get(
        "OTEL_EXPORTER_OTLP_ENDPOINT", ""
    )
    exporters = variables.get("OTEL_TRACES_EXPORTER") or ("otlp" if endpoint else "none")
    if "otlp" not in exporters or variables.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return lambda: None
    if _is_own_address(endpoint, own_ports):
        # They were meant for an application that shares our shell or our file of variables.
        structlog.get_logger(__name__).info(
            "The OTEL_* variables name this monitor, so it exports no spans of its own."
        )
        return lambda: None

    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.version": __version__})
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "rag-monitor"}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(_span_exporter()))
    trace.set_tracer_provider(provider)
    return provider.shutdown


def _is_own_address(endpoint: str, own_ports: Collection[int]) -> bool:
    try:
        address = urlsplit(endpoint if "//" in endpoint else f"//{endpoint}")
        return address.hostname in _THIS_MACHINE and address.port in own_ports
    except ValueError:
        return False


def _span_exporter() -> Any:
    from importlib.metadata import entry_points

    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get(
        "OTEL_EXPORTER_OTLP_PROTOCOL"
    )
    name = "otlp_proto_grpc" if protocol == "grpc" else "otlp_proto_http"
    for exporter in entry_points(group="opentelemetry_traces_exporter", name=name):
        return exporter.load()()
    raise UserError(
        "The OTEL_* variables ask for gRPC. Install opentelemetry-exporter-otlp-proto-grpc, "
        "or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."
    )


@contextmanager
def span(name: str, **attributes: str | int) -> Iterator[None]:
    """A span that records a failure by its type alone."""
    with _tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR)
            current.set_attribute("error.type", type(error).__qualname__)
            raise
