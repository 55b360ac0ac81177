"""OTLP exports as JSON, such as the Collector's file exporter writes."""

import json
import math
from collections.abc import Iterable, Iterator

from monitor.events.limits import END_OF_TIME
from monitor.events.rejects import BadEventError
from monitor.events.schema import ScoreEvent
from monitor.events.traces.assembly import Trace
from monitor.events.traces.decoding import decode_logs, decode_spans
from monitor.events.traces.spans import Span
from monitor.files.dialects.grouping import grouped
from monitor.files.dialects.steps import fields_of
from monitor.files.rows import Fields, FromPrompt, RawRecord

KEYS = ("resourceSpans", "resourceLogs")

_Item = Span | ScoreEvent | str  # A text is a fault.


def rows_of_exports(
    records: Iterator[RawRecord], contexts_from_prompt: FromPrompt
) -> Iterator[RawRecord]:
    """A record for each trace of a request, whose spans may lie anywhere in the file."""
    for group in grouped(_keyed(records)):
        line, first = group[0]
        spans = {span.span_id: span for _, span in group if isinstance(span, Span)}.values()
        scores = _scores(item for _, item in group if isinstance(item, ScoreEvent))
        if isinstance(first, str):
            yield line, first
        elif any(span.is_request for span in spans):
            row = _row(Trace(spans, contexts_from_prompt))
            yield line, row | {"scores": scores} if scores and isinstance(row, dict) else row
        elif scores and isinstance(first, ScoreEvent):
            answer = {"id": first.id, "service": first.service, "timestamp": first.timestamp}
            yield line, {"type": "score", **answer, "scores": scores}


def _scores(evaluations: Iterable[ScoreEvent]) -> Fields:
    """The latest value of each name. An evaluation that failed has none."""
    in_order = sorted(evaluations, key=lambda event: event.timestamp)
    pairs = (pair for event in in_order for pair in event.scores.items())
    return {name: value for name, value in pairs if not isinstance(value, Exception)}


def _keyed(records: Iterator[RawRecord]) -> Iterator[tuple[object, tuple[int, _Item]]]:
    for number, (line, record) in enumerate(records):
        for place, item in enumerate(_spans_and_faults(record)):
            if isinstance(item, str):
                yield (number, place), (line, item)
            else:
                yield item.trace_id if isinstance(item, Span) else item.id, (line, item)


def _spans_and_faults(record: Fields | str) -> list[_Item]:
    if isinstance(record, str):
        return [record]
    if record.keys().isdisjoint(KEYS):
        return ["not an export of spans or of log records"]
    decode = decode_logs if "resourceLogs" in record else decode_spans
    try:
        decoded = decode(json.dumps(record).encode(), True, "", END_OF_TIME, math.inf)
    except BadEventError as error:
        return [str(error)]
    return [*decoded.scores, *decoded.spans, *(reject.cause for reject in decoded.rejects)]


def _row(trace: Trace) -> Fields | str:
    exchange, outcome = trace.to_exchange()
    if exchange.content.answer is None and not exchange.failed:
        return f"the trace {exchange.id} holds no answer ({outcome})"
    row = fields_of(exchange) | {
        name: getattr(exchange, name)
        for name in ("id", "service", "trace_id", "span_id", "session_id", "user_id", "usage")
    }
    return {name: value for name, value in row.items() if value or value == ""}
