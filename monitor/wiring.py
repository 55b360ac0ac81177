"""The sources and sinks that the settings ask for, connected to the pipeline."""

from typing import TYPE_CHECKING

from aiohttp import web

from monitor.errors import UserError, require_extra
from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.pipeline.metrics.catalog import SinkMetrics
from monitor.pipeline.runtime import Runtime
from monitor.settings import Settings
from monitor.sinks.evaluation_events import EvaluationEvents, read_headers
from monitor.sinks.forwarding import Destination, ScoreOutput
from monitor.sinks.kafka import DeadLetters, ScoresTopic
from monitor.sources import http, otlp
from monitor.sources.kafka.batches import BatchHandler
from monitor.sources.kafka.clients import client_options
from monitor.sources.kafka.registry.conversion import create_converter
from monitor.sources.kafka.source import KafkaSource
from monitor.web.security.access import Guard
from monitor.web.security.keyring import Keyring

if TYPE_CHECKING:
    from monitor.sources.otlp_grpc import GrpcSource


def check_settings(settings: Settings) -> None:
    """Raise `UserError` if the settings of a source, a sink or the tokens cannot work."""
    for name in ("trace_topic", "dead_letter_topic", "scores_topic", "schema_registry_url"):
        if getattr(settings, name) and not settings.kafka:
            raise UserError(f"`{name}` is set, but no broker is. Add --kafka HOST:PORT.")
    if settings.kafka:
        client_options(settings)
    if settings.role != "score":
        create_converter(settings, settings.max_event_size)
        if settings.grpc_port is not None:
            require_extra("grpc", module="grpc", needed_by="`grpc_port`")
    read_headers(settings)
    Keyring(settings).check_distinct()


class Wiring:
    """Builds the sources and sinks of this replica's role. Nothing connects yet."""

    def __init__(self, runtime: Runtime, settings: Settings, app: web.Application) -> None:
        check_settings(settings)
        self.workers: list[ScoreOutput | TraceJoiner] = []
        self.kafka: KafkaSource | None = None
        self.grpc: GrpcSource | None = None
        self._dead_letters: DeadLetters | None = None
        self._records = SinkMetrics(runtime.registry).records
        if settings.role != "score":
            self._add_sources(runtime, settings, app)
        if settings.role != "ingest" and settings.scores_topic:
            self._add_sink(runtime, ScoresTopic(settings))
        if settings.role != "ingest" and settings.evaluation_events_url:
            self._add_sink(runtime, EvaluationEvents(settings, runtime.clock))

    async def consume(self) -> None:
        """Run the Kafka source, if there is one, until it is stopped."""
        if self.kafka is not None:
            await self.kafka.run()
        if self._dead_letters is not None:
            await self._dead_letters.close()

    def _add_sources(self, runtime: Runtime, settings: Settings, app: web.Application) -> None:
        joiner = TraceJoiner(runtime, settings)
        self.workers.append(joiner)
        bodies = http.BodyReader(runtime, int(settings.max_body_size))
        http.add_routes(app, runtime, bodies)
        receiver = otlp.ExportReceiver(runtime.ingest, joiner, bodies.batches)
        otlp.add_routes(app, receiver, bodies)
        if settings.grpc_port is not None:
            from monitor.sources import otlp_grpc

            self.grpc = otlp_grpc.GrpcSource(receiver, bodies, Guard(settings).scope_of_sender)
        if settings.dead_letter_topic:
            self._dead_letters = DeadLetters(settings, runtime.ingest.redactors, self._records)
        if settings.kafka:
            write_dead_letters = self._dead_letters.write if self._dead_letters else None
            converter = create_converter(settings, settings.max_event_size)
            handler = BatchHandler(
                runtime, joiner, settings.trace_topic, write_dead_letters, converter
            )
            self.kafka = KafkaSource(runtime, settings, handler)

    def _add_sink(self, runtime: Runtime, destination: Destination) -> None:
        output = ScoreOutput(destination, self._records)
        runtime.score_listeners.append(output.take)
        self.workers.append(output)
