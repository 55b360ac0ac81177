"""Admitting decoded spans: join them to their trace, sample, redact, store."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from monitor.access.grants import covers
from monitor.events.rejects import Reason, Reject
from monitor.events.traces.assembly.outputs import without_text
from monitor.events.traces.spans import Span, SpanKind, trace_id_of
from monitor.pipeline.ingest.erased import erased_traces
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.own.intake import check_answer
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.endings import judge_ending
from monitor.store.database import Connection
from monitor.store.events import spans as waiting
from monitor.store.events.spans import SpanRow, WaitingTrace
from monitor.store.events.traffic import known_services

MAX_SPANS_PER_TRACE = 2000
"""Spans in one trace. Further spans are rejected as `too_large`, and the trace is timed but not
scored."""
MAX_TRACE_SIZE = 32 * 2**20
"""Bytes of text in one trace. Past it, the same happens as with too many spans."""


@dataclass
class AdmittedSpans:
    stored: int = 0
    size: int = 0
    repeated: int = 0  # Redeliveries, and spans that came after their trace was assembled.
    refused: list[tuple[Span, Reject]] = field(default_factory=list)


def admit_spans(
    connection: Connection,
    spans: Sequence[Span],
    settings: PipelineSettings,
    redactors: Redactors,
    now: float,
) -> AdmittedSpans:
    """Add the spans to the traces that wait in the store, and put off those traces' assembly."""
    result = AdmittedSpans()
    if not spans:
        return result
    erased = erased_traces(connection, spans, now)
    known = waiting.lock_traces(connection, {span.trace_key for span in spans})
    waiting.erase_traces(connection, erased & known.keys())
    services = {span.service for span in spans if span.kind != SpanKind.PLAIN}
    services.update(known_services(connection))
    fresh = _new_spans(connection, spans, known, services, settings)
    result.repeated = len(spans) - sum(map(len, fresh.values()))

    traces, rows = [], []
    for key, group in sorted(fresh.items()):
        trace = known.get(key) or _start_trace(group[0], services, settings)
        if key in erased:
            trace.keeps_text, trace.is_erased = False, True
        rows += _add_to_trace(trace, group, settings, redactors, result)
        wait = settings.trace_timeout
        if trace.is_request:
            wait = min(wait, settings.trace_grace)
        trace.received_at, trace.due_at = now, now + wait
        traces.append(trace)

    waiting.save_traces(connection, [t for t in traces if t.trace_id not in known], are_new=True)
    waiting.save_traces(connection, [t for t in traces if t.trace_id in known], are_new=False)
    waiting.insert_spans(connection, rows)
    return result


def _new_spans(
    connection: Connection,
    spans: Sequence[Span],
    known: dict[str, WaitingTrace],
    services: Collection[str],
    settings: PipelineSettings,
) -> dict[str, list[Span]]:
    """By trace, the spans that are no redelivery and not too late."""
    seen = waiting.span_keys(connection, known)
    requests = {trace.trace_id for trace in known.values() if trace.is_request}
    unchecked = {span.trace_key for span in spans if span.kind != SpanKind.PLAIN} - requests
    assembled = waiting.assembled_among(connection, set(map(trace_id_of, unchecked)), services)
    answers_for = cache(settings.answers_for)

    def is_late(span: Span) -> bool:
        # Or one team could have another's spans dropped, by sending an event with the trace's id.
        owners = assembled.get(span.trace_id, ()) if span.trace_key in unchecked else ()
        return any(covers(span.scope, one) and answers_for(one, span.service) for one in owners)

    fresh = defaultdict(list)
    for key, span in {(span.trace_key, span.span_id): span for span in spans}.items():
        if key not in seen and not (assembled and is_late(span)):
            fresh[key[0]].append(span)
    return fresh


def _start_trace(
    first: Span, services: Collection[str], settings: PipelineSettings
) -> WaitingTrace:
    # Which service the trace belongs to is known only at the end, so any of them may sample it.
    owners = (first.service, *services, *settings.services)
    keeps_text = any(settings.may_keep_text(service, first.trace_id) for service in owners)
    return WaitingTrace(first.trace_key, first.service, keeps_text=keeps_text)


def _withholds_text(span: Span, settings: PipelineSettings) -> bool:
    """Whether its service, unlike the others, lets only the text of sampled answers be stored."""
    is_stricter = settings.keep_text and not settings.for_service(span.service).keep_text
    is_its_request = is_stricter and span.is_request
    return is_its_request and not settings.may_keep_text(span.service, span.trace_id)


def redaction_scope(trace: WaitingTrace) -> str:
    return f"{trace.first_service}\0{trace_id_of(trace.trace_id)}"


def _add_to_trace(
    trace: WaitingTrace,
    spans: Sequence[Span],
    settings: PipelineSettings,
    redactors: Redactors,
    result: AdmittedSpans,
) -> list[SpanRow]:
    """The redacted rows of the spans for which the trace has room."""
    rows = []
    if settings.services and any(_withholds_text(span, settings) for span in spans):
        trace.keeps_text = False
    for span in spans:
        if trace.span_count >= MAX_SPANS_PER_TRACE or trace.size > MAX_TRACE_SIZE:
            # Its text is no longer whole, and so is not scored. Its root still gives the latency.
            trace.keeps_text = False
            if not span.is_root or trace.span_count >= 2 * MAX_SPANS_PER_TRACE:
                limits = f"{MAX_SPANS_PER_TRACE:,} spans, or {MAX_TRACE_SIZE // 2**20} MiB of text"
                cause = f"a trace has over {limits}"
                reject = Reject(f"trace:{span.trace_key}", Reason.TOO_LARGE, cause, b"", span.scope)
                result.refused.append((span, reject))
                continue
        if (answer := span.answer) is not None:
            ignored = settings.for_service(span.service).ignored_sentences()
            span.ending = judge_ending(answer, ignored=ignored)
        if settings.checks:
            # The trace may turn out to be that of the service that called this span's.
            owners = {span.service, trace.first_service}
            span.checks = check_answer(
                span.answer, (settings.for_service(one).own for one in owners)
            )
        redact = partial(redactors.of(span.service).redact_content, scope=redaction_scope(trace))
        kept = span.redacted(redact) if trace.keeps_text else without_text(span)
        row, size = waiting.span_row(kept, trace.is_erased)
        rows.append(row)
        trace.span_count += 1
        trace.size += size
        trace.is_request |= span.is_request
        result.stored += 1
        result.size += size
    return rows
