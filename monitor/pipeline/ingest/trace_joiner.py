"""Handing spans to ingest, and telling it when their traces have waited long enough."""

import math
from collections.abc import Sequence
from functools import partial

from monitor.events.bounds.exports import check_part
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.traces.decoding import DecodedSpans, decode_logs, decode_spans
from monitor.events.traces.outcomes import TraceOutcome
from monitor.events.traces.spans import Span
from monitor.pipeline.decoding_thread import in_thread
from monitor.pipeline.ingest.batches import WriteResult
from monitor.pipeline.loops import repeat
from monitor.pipeline.metrics.catalog import TraceMetrics
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import StoreUnavailableError
from monitor.store.events.spans import measure_waiting

_DECODED_ON_THE_LOOP_UP_TO = 64 * 2**10
_SPANS_AT_A_TIME = 2000
_INTERVAL = 1.0


class TraceJoiner:
    """Joins spans into exchanges. Any replica may store a span, and any may assemble its trace."""

    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._size = 0  # Of the spans that wait.
        self._held_until = -math.inf
        self._metrics = TraceMetrics(runtime.registry)
        for name in ("stored", "repeated"):
            self._metrics.spans.labels(name)
        for outcome in TraceOutcome:
            self._metrics.traces.labels(outcome.value)
        runtime.ingest.commit_listeners.append(self._count_spans)

    async def decode(
        self, payload: bytes, is_json: bool, position: str, holds_logs: bool = False
    ) -> DecodedSpans:
        """Decode a part from `split_export`. Raises `BadEventError` if it cannot be read at all."""
        if len(payload) <= _DECODED_ON_THE_LOOP_UP_TO:
            return self._decode(payload, is_json, position, holds_logs)
        return await in_thread(partial(self._decode, payload, is_json, position, holds_logs))

    def _decode(self, part: bytes, is_json: bool, position: str, holds_logs: bool) -> DecodedSpans:
        try:
            # A span may hold its text twice: as messages, and as the request that they were in.
            check_part(part, is_json, holds_logs, 2 * self._settings.max_event_size)
        except BadEventError as error:
            if error.reason != Reason.TOO_LARGE:
                raise
            return DecodedSpans(rejects=[Reject(f"{position}/0", error.reason, str(error))])
        now, horizon = self._runtime.clock(), self._settings.redelivery_horizon
        return (decode_logs if holds_logs else decode_spans)(part, is_json, position, now, horizon)

    async def submit(self, spans: Sequence[Span]) -> list[Reject]:
        """`Ingest.submit`, after making room: senders cannot outrun `max_waiting_spans_size`."""
        rejects = []
        for start in range(0, len(spans), _SPANS_AT_A_TIME):
            while self._size > self._settings.max_waiting_spans_size and await self.assemble():
                pass
            rejects += await self._runtime.ingest.submit(spans[start : start + _SPANS_AT_A_TIME])
        return rejects

    def note_delay(self, seconds: float) -> None:
        """Note that spans which have just come were sent this long ago."""
        if seconds > self._settings.trace_grace:
            self._hold()

    def _hold(self) -> None:
        """Put off assembly: spans are held up somewhere, so a quiet trace may not be finished."""
        self._held_until = self._runtime.clock() + self._settings.trace_grace

    async def run(self) -> None:
        self._hold()  # Exporters are still retrying what they could not send while we were away.
        await repeat("traces", self.assemble, _INTERVAL)

    async def assemble(self) -> bool:
        """Turn some of the traces that are due into exchanges. True if there are more."""
        runtime, settings = self._runtime, self._settings
        try:
            count, self._size, next_due_at = await runtime.database.read(measure_waiting)
            self._metrics.waiting.set(count)
            now = runtime.clock()
            due_by = now - settings.join_timeout if now < self._held_until else now
            excess = self._size - settings.max_waiting_spans_size
            if next_due_at is None or (next_due_at > due_by and excess <= 0):
                return False
            released = await runtime.ingest.store_due_traces(due_by, excess)
        except StoreUnavailableError:
            self._hold()
            raise
        self._metrics.evicted.inc(released.evicted)
        for outcome, count in released.outcomes.items():
            self._metrics.traces.labels(outcome.value).inc(count)
        return released.has_more

    def _count_spans(self, result: WriteResult) -> None:
        self._size += result.spans.size
        self._metrics.spans.labels("stored").inc(result.spans.stored)
        self._metrics.spans.labels("repeated").inc(result.spans.repeated)
