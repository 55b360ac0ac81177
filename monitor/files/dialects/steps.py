"""Traces that a tool has exported as steps. They are assembled as traces from OTLP are."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from hashlib import blake2b
from typing import Any

from monitor.events.limits import EARLIEST_TIMESTAMP, END_OF_TIME
from monitor.events.rejects import BadEventError
from monitor.events.schema import Exchange
from monitor.events.traces.assembly import Trace
from monitor.events.traces.decoding import decode_spans
from monitor.events.traces.spans import Span, SpanKind
from monitor.files.cells import opened
from monitor.files.dialects.grouping import grouped
from monitor.files.dialects.payloads import contexts_in, unquoted
from monitor.files.rows import BadCellError, Fields, FromPrompt, RawRecord
from monitor.files.times import DateParser, usable_time

PATHS = {"query": "the trace's input", "answer": "its output", "contexts": "its retrievals"}
_STATUS_ERROR = 2
_FINISH_REASONS = {"whole": "stop", "cut": "length", "tool_call": "tool_calls"}


@dataclass(frozen=True)
class Step:
    trace_id: str
    id: str
    parent_id: str | None
    kind: str  # As Langfuse names it: generation, retriever, tool, chain and so on.
    name: str
    start: Any
    end: Any
    input: Any
    output: Any
    failed: bool = False
    model: str | None = None
    fields: Fields = field(default_factory=dict)  # For the row, if this step is the outermost.


def rows_of_traces(
    records: Iterator[RawRecord],
    steps_of: Callable[[Fields], Iterator[Step]],
    contexts_from_prompt: FromPrompt,
) -> Iterator[RawRecord]:
    """A record for each trace, whose steps may lie anywhere in the file."""
    for group in grouped(_keyed(records, steps_of)):
        line, first = group[0]
        try:
            steps = {step.id: step for _, step in group if isinstance(step, Step)}
            yield line, _assembled([*steps.values()], contexts_from_prompt) if steps else str(first)
        except (BadCellError, BadEventError) as error:
            yield line, str(error)


def _keyed(
    records: Iterator[RawRecord], steps_of: Callable[[Fields], Iterator[Step]]
) -> Iterator[tuple[object, tuple[int, Step | str]]]:
    for number, (line, record) in enumerate(records):
        try:
            if isinstance(record, str):
                raise BadCellError(record)
            yield from [(step.trace_id, (line, step)) for step in steps_of(record)]
        except BadCellError as error:
            yield number, (line, str(error))


def fields_of(exchange: Exchange) -> Fields:
    """What an assembled trace gives to a row."""
    content = exchange.content
    return {
        "timestamp": exchange.timestamp,
        "query": content.query,
        "answer": content.answer,
        "contexts": [asdict(context) for context in content.contexts],
        "contexts_unknown": exchange.contexts_unknown,
        "history": [{"role": turn.role, "content": turn.text} for turn in content.history],
        "finish_reason": exchange.finish and _FINISH_REASONS[exchange.finish],
        "latency_ms": exchange.latency_ms,
        "labels": exchange.labels,
        "error": exchange.failed,
    }


def _assembled(steps: list[Step], contexts_from_prompt: FromPrompt) -> Fields:
    ids = {step.id for step in steps}
    top = next((step for step in steps if step.parent_id not in ids), steps[0])
    times = [_seconds(time) for step in steps for time in (step.start, step.end)]
    known = [time for time in times if time is not None]
    earliest = min(known, default=EARLIEST_TIMESTAMP)
    spans = _read_spans(steps, top, earliest, max(known, default=earliest))
    if not any(span.is_request for span in spans):  # An export of root steps alone.
        spans = [replace(s, kind=SpanKind.AGENT) if s.is_root else s for s in spans]
    exchange, _ = Trace(spans, contexts_from_prompt).to_exchange()
    row = fields_of(exchange) | {
        "id": top.trace_id,
        "timestamp": known and exchange.timestamp,
        "latency_ms": exchange.latency_ms if any(step.end for step in steps) else None,
        "labels": exchange.labels | top.fields.get("labels", {}),
    }
    if not row["contexts"] and (shown := contexts_in(opened(unquoted(top.output)))):
        row |= {"contexts": shown, "contexts_unknown": False}
    return {name: value for name, value in (top.fields | row).items() if value}


def _read_spans(steps: list[Step], top: Step, earliest: float, latest: float) -> list[Span]:
    """The steps as the spans that the Langfuse SDK would have sent for them."""
    spans = []
    for step in steps:
        start = _seconds(step.start) or earliest
        end = max(start, _seconds(step.end) or (latest if step is top else start))
        values = {"type": step.kind, "model.name": step.model}
        values |= {"input": _as_text(step.input), "output": _as_text(step.output)}
        span = {
            "traceId": _hex_id(step.trace_id, 16),
            "spanId": _hex_id(step.id, 8),
            "parentSpanId": "" if step is top else _hex_id(step.parent_id or top.id, 8),
            "name": step.name,
            "startTimeUnixNano": round(start * 1e6) * 1000,
            "endTimeUnixNano": round(end * 1e6) * 1000,
            "status": {"code": _STATUS_ERROR if step.failed else 0},
            "attributes": [
                {"key": f"langfuse.observation.{key}", "value": {"stringValue": str(value)}}
                for key, value in values.items()
                if value is not None
            ],
        }
        spans.append(span)
    export = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()
    decoded = decode_spans(export, True, "", END_OF_TIME, horizon=math.inf)
    if decoded.rejects:
        raise BadCellError(decoded.rejects[0].cause)
    return decoded.spans


def _hex_id(name: str, size: int) -> str:
    return blake2b(name.encode(), digest_size=size).hexdigest()


def _as_text(value: Any) -> str | None:
    value = opened(unquoted(value))
    return value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)


def _seconds(time: Any) -> float | None:
    return usable_time({"timestamp": DateParser().in_iso_form(time) if type(time) is str else time})
