"""From an OTLP export to spans, and to the reasons why some are none."""

import re
from dataclasses import dataclass, field

from monitor.events import fields, limits
from monitor.events.messages import first_of
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.schema import DEFAULT_SERVICE, ScoreEvent
from monitor.events.traces.evaluations import evaluations_in, read_evaluation
from monitor.events.traces.reading import conventions, wire
from monitor.events.traces.reading.logs import read_records
from monitor.events.traces.reading.texts import read_text
from monitor.events.traces.reading.values import name_of
from monitor.events.traces.spans import Span, SpanKind

_TRACE_ID = re.compile(r"(?!0+$)[0-9a-f]{32}")
_SPAN_ID = re.compile(r"(?!0+$)[0-9a-f]{16}")


@dataclass
class DecodedSpans:
    spans: list[Span] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    scores: list[ScoreEvent] = field(default_factory=list)


def decode_spans(
    payload: bytes, is_json: bool, position: str, now: float, horizon: float
) -> DecodedSpans:
    """The spans of a trace export. Raises `BadEventError` if it cannot be read as a whole."""
    spans = wire.read_spans(payload, is_json)
    return _decode([(raw, conventions.read_kind(raw)) for raw in spans], position, now, horizon)


def decode_logs(
    payload: bytes, is_json: bool, position: str, now: float, horizon: float
) -> DecodedSpans:
    """As `decode_spans`, for an export of log records."""
    records = [
        (raw, SpanKind.PLAIN if raw.events[0][0] == wire.EVALUATION else SpanKind.MESSAGES)
        for raw in read_records(payload, is_json)
    ]
    return _decode(records, position, now, horizon)


def _decode(
    spans: list[tuple[wire.RawSpan, SpanKind]], position: str, now: float, horizon: float
) -> DecodedSpans:
    decoded = DecodedSpans()
    for index, (raw, kind) in enumerate(spans):
        for number, event in enumerate(evaluations_in(raw)):
            try:
                decoded.scores.append(_read_score(raw, event, now, horizon))
            except BadEventError as error:
                place = f"{position}/{index}/{number}"
                decoded.rejects.append(Reject(place, error.reason, str(error)))
        if kind == SpanKind.PLAIN and not raw.is_root:
            continue
        try:
            _check(raw, now, horizon)
            decoded.spans.append(_read_span(raw, kind))
        except BadEventError as error:
            decoded.rejects.append(Reject(f"{position}/{index}", error.reason, str(error)))
    return decoded


def is_trace_id(text: str | None) -> bool:
    return bool(text and _TRACE_ID.fullmatch(text))


def is_span_id(text: str | None) -> bool:
    return bool(text and _SPAN_ID.fullmatch(text))


def _check(raw: wire.RawSpan, now: float, horizon: float) -> None:
    if not (is_trace_id(raw.trace_id) and is_span_id(raw.span_id)):
        cause = "a span needs a trace id of 16 bytes and a span id of 8, not all zero"
        raise BadEventError(Reason.BAD_VALUE, cause)
    if not 0 <= raw.end_ns - raw.start_ns <= limits.MAX_LATENCY_MS * 10**6:
        raise BadEventError(Reason.BAD_VALUE, "a span must end within a day after it starts")
    if not limits.EARLIEST_TIMESTAMP <= raw.end_ns / 1e9 <= now + limits.MAX_SECONDS_AHEAD:
        cause = "a span's times must be nanoseconds since 1970, and no more than a day ahead"
        raise BadEventError(Reason.BAD_VALUE, cause)
    if raw.end_ns / 1e9 < now - horizon:
        raise BadEventError(Reason.TOO_OLD, "the span is older than `redelivery_horizon`")


def _read_score(
    raw: wire.RawSpan, event: wire.Attributes, now: float, horizon: float
) -> ScoreEvent:
    time = fields.read_timestamp(raw.end_ns or None, now) or now
    if time < now - horizon:
        raise BadEventError(Reason.TOO_OLD, "the evaluation is older than `redelivery_horizon`")
    trace_id = raw.trace_id if is_trace_id(raw.trace_id) else None
    return read_evaluation(event, trace_id, _service_of(raw), time)


def _service_of(raw: wire.RawSpan) -> str:
    service = name_of(raw.resource.get("service.name"), limits.MAX_NAME_CHARACTERS)
    return DEFAULT_SERVICE if not service or service.startswith("unknown_service") else service


def _read_span(raw: wire.RawSpan, kind: SpanKind) -> Span:
    text = read_text(raw, kind)
    fields.read_text(text.content.answer, "answer")
    fields.read_text(text.side_text.marked.answer, "rag.answer")
    return Span(
        raw.trace_id,
        raw.span_id,
        raw.parent_id if is_span_id(raw.parent_id) else None,
        _service_of(raw),
        kind,
        raw.start_ns,
        raw.end_ns,
        raw.is_root,
        conventions.has_failed(raw),
        text.content,
        conventions.read_labels(raw, kind),
        conventions.read_usage(raw.attributes),
        name_of(first_of(raw.attributes, *conventions.SESSION)),
        name_of(first_of(raw.attributes, *conventions.USER)),
        text.side_text,
        text.traits,
        text.finish,
    )
