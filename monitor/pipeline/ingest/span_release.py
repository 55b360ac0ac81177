"""Taking traces that have waited long enough out of the store, as exchanges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from monitor.events.schema import Content, Exchange
from monitor.events.traces.assembly import Trace
from monitor.events.traces.outcomes import TraceOutcome
from monitor.events.traces.spans import NO_SIDE_TEXT, Span
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.ingest.span_intake import redaction_scope
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import Connection
from monitor.store.engines import to_json
from monitor.store.events import spans as waiting

_TRACES_AT_A_TIME = 500
_BYTES_AT_A_TIME = 8 * 2**20


@dataclass
class ReleasedTraces:
    exchanges: list[Exchange] = field(default_factory=list)
    results: list[TraceOutcome] = field(default_factory=list)  # One for each exchange.
    not_rag: int = 0
    evicted: int = 0
    has_more: bool = False

    @property
    def outcomes(self) -> Counter[TraceOutcome]:
        return Counter(self.results) + Counter({TraceOutcome.NOT_RAG: self.not_rag})


def release_traces(
    connection: Connection,
    settings: PipelineSettings,
    redactors: Redactors,
    due_by: float,
    excess: int,
) -> ReleasedTraces:
    """Delete the traces that are due, or else `excess` bytes of the oldest.

    The caller must admit the exchanges in this same transaction.
    """
    evicts = excess > 0
    room = min(excess, _BYTES_AT_A_TIME) if evicts else _BYTES_AT_A_TIME
    taken = []
    for row in waiting.lock_next_traces(connection, None if evicts else due_by, _TRACES_AT_A_TIME):
        if room > 0:
            taken.append(row)
            room -= row.size

    is_cut_short = room <= 0 or len(taken) == _TRACES_AT_A_TIME
    released = ReleasedTraces(has_more=bool(taken) and (evicts or is_cut_short))
    spans = waiting.load_spans(connection, [row.trace_id for row in taken if row.is_request])
    ended, postponed = [], []
    for row in taken:
        trace = (
            Trace(spans[row.trace_id], settings.takes_contexts_from_prompt)
            if row.is_request
            else None
        )
        deadline = row.received_at + settings.trace_timeout
        is_early = trace is not None and not trace.is_finished and deadline > due_by
        if is_early and not evicts:
            postponed.append(replace(row, due_at=deadline))
            continue
        ended.append(row.trace_id)
        if trace is None:
            released.not_rag += 1
            continue
        exchange, outcome = trace.to_exchange()
        limit = settings.max_event_size
        is_too_large = row.size > limit and len(to_json(exchange.content).encode()) > limit
        if not row.keeps_text or is_early or is_too_large:
            # With documents missing, a good answer would look made up.
            exchange = replace(exchange, content=Content())
            outcome = TraceOutcome.FAILED if exchange.failed else TraceOutcome.TEXT_NOT_KEPT
        elif settings.services:
            _redact_alike(exchange, spans[row.trace_id], redactors, redaction_scope(row))
        released.exchanges.append(exchange)
        released.results.append(outcome)
        released.evicted += is_early or row.due_at > due_by

    waiting.save_traces(connection, postponed, are_new=False)
    waiting.delete_traces(connection, ended)
    return released


def _redact_alike(
    exchange: Exchange, spans: Sequence[Span], redactors: Redactors, scope: str
) -> None:
    """Each span was redacted by its own service's rules. Where those differ, apply them to all."""
    writers = {
        span.service
        for span in spans
        if span.content != Content() or span.side_text != NO_SIDE_TEXT
    }
    if any(redactors.of(service) is not redactors.of(exchange.service) for service in writers):
        redactor = redactors.of_all([exchange.service, *sorted(writers)])
        exchange.content = redactor.redact_content(exchange.content, scope)
