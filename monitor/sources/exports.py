"""Decoding an OTLP export a batch at a time."""

from dataclasses import dataclass, field, replace

from monitor.access.grants import Scope
from monitor.events.bounds.exports import PART_SIZE, split_export
from monitor.events.bounds.json_text import Buffer
from monitor.events.bounds.sizes import BATCH_SIZE, event_size, reject_size, span_size
from monitor.events.rejects import Reject, out_of_scope
from monitor.events.schema import ScoreEvent
from monitor.events.traces.decoding import DecodedSpans
from monitor.events.traces.spans import Span
from monitor.pipeline.decoding_thread import in_thread
from monitor.pipeline.ingest.trace_joiner import TraceJoiner


@dataclass
class SpanBatch:
    spans: list[Span] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    size: int = 0
    scores: list[ScoreEvent] = field(default_factory=list)


class ExportDecoder:
    def __init__(
        self,
        joiner: TraceJoiner,
        body: Buffer,
        is_json: bool,
        holds_logs: bool,
        position: str,
        scope: Scope = None,
    ) -> None:
        self.is_done = False
        self.position = position
        self._joiner = joiner
        self._parts = enumerate(split_export(body, is_json, holds_logs))
        self._is_small = len(body) <= PART_SIZE
        self._is_json = is_json
        self._holds_logs = holds_logs
        self._scope = scope

    async def next_batch(self) -> SpanBatch:
        """Raises `BadEventError` if the rest of the export cannot be read."""
        batch = SpanBatch()
        while batch.size < BATCH_SIZE:
            found = self._next_part() if self._is_small else await in_thread(self._next_part)
            if found is None:
                self.is_done = True
                break
            number, part = found
            position = f"{self.position}+{number}" if number else self.position
            decoded = await self._joiner.decode(part, self._is_json, position, self._holds_logs)
            if self._scope is not None:
                decoded = _confined(decoded, self._scope, position)
            batch.spans += decoded.spans
            batch.rejects += decoded.rejects
            batch.scores += decoded.scores
            batch.size += sum(map(event_size, decoded.scores))
            batch.size += sum(map(span_size, decoded.spans)) + sum(
                map(reject_size, decoded.rejects)
            )
        return batch

    def _next_part(self) -> tuple[int, bytes] | None:
        return next(self._parts, None)


def _confined(decoded: DecodedSpans, scope: frozenset[str], position: str) -> DecodedSpans:
    """What is of these services, marked so that it joins nothing beyond them."""
    spans = [replace(one, scope=scope) for one in decoded.spans if one.service in scope]
    scores = [replace(one, scope=scope) for one in decoded.scores if one.service in scope]
    rejects = [replace(one, services=scope) for one in decoded.rejects]
    others = len(decoded.spans) + len(decoded.scores) - len(spans) - len(scores)
    rejects += (out_of_scope(f"{position}/!{n}", scope, "service.name") for n in range(others))
    return DecodedSpans(spans, rejects, scores)
