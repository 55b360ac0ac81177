"""The spans that wait for the rest of their trace. A `trace_id` here is a `Span.trace_key`."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from monitor.events.joining import COMPLETE_PARTS
from monitor.events.schema import Content, Context, Ending
from monitor.events.traces.spans import NO_SIDE_TEXT, SideText, Span, SpanKind, Trait, trace_id_of
from monitor.store.dialects import (
    ROWS_PER_INSERT,
    among,
    compress_quickly,
    insert_rows,
    select_in_parts,
)
from monitor.store.engines import to_json
from monitor.store.events.texts import read_content
from monitor.store.schema.span_tables import waiting_spans, waiting_traces
from monitor.store.schema.tables import exchanges

SpanRow = tuple[Any, ...]

# All of a span's text is in the column `content`, which is the one that erasure empties.
_DETAILS = [
    one.name
    for one in fields(Span)
    if one.name not in ("side_text", "ending", "scope", *waiting_spans.c.keys())
]
_details_of = attrgetter(*_DETAILS)
_NO_CONTENT = Content()
_TRACE_ID_LENGTH = 32
_BYTES_PER_ROW = 300  # Keys and index entries.


@dataclass(slots=True)
class WaitingTrace:
    """A row of `waiting_traces`."""

    trace_id: str
    first_service: str
    received_at: float = 0.0
    due_at: float = 0.0
    is_request: bool = False
    keeps_text: bool = True
    is_erased: bool = False
    span_count: int = 0
    size: int = 0


def span_row(span: Span, is_anonymous: bool) -> tuple[SpanRow, int]:
    """The row that stores the span, and the row's size."""
    text = None if span.content == _NO_CONTENT else to_json(span.content)
    if span.side_text is not NO_SIDE_TEXT and span.side_text != NO_SIDE_TEXT:
        own = {one.name: getattr(span.content, one.name) for one in fields(Content)}
        text = to_json(own | {"side_text": span.side_text})
    details = to_json(dict(zip(_DETAILS, _details_of(span), strict=True)))
    person = (None, None) if is_anonymous else (span.session_id, span.user_id)
    size = _BYTES_PER_ROW + len(details) + _size_of(text or "")
    judged = (span.finish, *span.ending, to_json(span.checks) if span.checks else None)
    return (span.trace_key, span.span_id, *person, details, text, *judged), size


def _size_of(text: str) -> int:
    """In the store or in memory, whichever is more: one emoji widens every character."""
    return len(text) if text.isascii() else max(len(text.encode()), str.__sizeof__(text))


def insert_spans(connection: sa.Connection, rows: Sequence[SpanRow]) -> None:
    if len(rows) >= ROWS_PER_INSERT:
        compress_quickly(connection)
    insert_rows(connection, waiting_spans, rows)


def save_traces(connection: sa.Connection, traces: list[WaitingTrace], *, are_new: bool) -> None:
    """Write new traces, or locked ones. As with exchanges, a lost race runs it all again."""
    as_row = attrgetter(*waiting_traces.c.keys())
    insert_rows(connection, waiting_traces, [as_row(one) for one in traces], overwrite=not are_new)


def lock_traces(connection: sa.Connection, trace_ids: Collection[str]) -> dict[str, WaitingTrace]:
    query = waiting_traces.select().order_by(waiting_traces.c.trace_id).with_for_update()
    rows = select_in_parts(connection, query, among(waiting_traces.c.trace_id, trace_ids))
    return {row.trace_id: WaitingTrace(*row) for row in rows}


def lock_next_traces(
    connection: sa.Connection, due_by: float | None, limit: int
) -> list[WaitingTrace]:
    """The traces that are due, or with no `due_by` the oldest, those with no request first."""
    columns = waiting_traces.c
    query = waiting_traces.select().limit(limit).with_for_update(skip_locked=True)
    if due_by is None:
        query = query.order_by(columns.is_request, columns.received_at)
    else:
        query = query.where(columns.due_at <= due_by).order_by(columns.due_at)
    return [WaitingTrace(*row) for row in connection.execute(query)]


def measure_waiting(connection: sa.Connection) -> tuple[int, int, float | None]:
    """How many traces wait, their size, and when the next is due."""
    columns = waiting_traces.c
    query = sa.select(sa.func.count(), sa.func.sum(columns.size), sa.func.min(columns.due_at))
    count, size, next_due_at = connection.execute(query).one()
    return count, int(size or 0), next_due_at


def span_keys(connection: sa.Connection, trace_ids: Collection[str]) -> set[tuple[str, str]]:
    query = sa.select(waiting_spans.c.trace_id, waiting_spans.c.span_id)
    rows = select_in_parts(connection, query, among(waiting_spans.c.trace_id, trace_ids))
    return {(row.trace_id, row.span_id) for row in rows}


def assembled_among(
    connection: sa.Connection, trace_ids: Collection[str], services: Collection[str]
) -> dict[str, list[str]]:
    """By a trace's own id, those of these services in which it has become an exchange."""
    query = sa.select(*exchanges.c["event_id", "service"]).where(
        exchanges.c.service.in_(services), exchanges.c.parts.in_(COMPLETE_PARTS)
    )
    found = defaultdict(list)
    for row in select_in_parts(connection, query, among(exchanges.c.event_id, trace_ids)):
        found[row.event_id].append(row.service)
    return found


def load_spans(connection: sa.Connection, trace_ids: Collection[str]) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    parts = among(waiting_spans.c.trace_id, trace_ids)
    names = waiting_spans.c.keys()
    for row in select_in_parts(connection, waiting_spans.select(), parts):
        columns = dict(zip(names, row, strict=True))
        columns |= columns.pop("details")
        columns["ending"] = Ending(columns.pop("truncated"), columns.pop("empty"))
        columns["kind"] = SpanKind(columns["kind"])
        columns["traits"] = [Trait(trait) for trait in columns.get("traits", ())]
        text = columns["content"] or {}
        if side_text := text.pop("side_text", None):
            columns["side_text"] = _read_side_text(**side_text)
        columns["content"] = read_content(**text) if text else _NO_CONTENT
        columns["trace_id"] = trace_id_of(row.trace_id)
        spans[row.trace_id].append(Span(**columns))
    return spans


def _read_side_text(marked: Any, system_prompt: str | None, outside_results: Any) -> SideText:
    results = tuple(Context(**result) for result in outside_results)
    return SideText(read_content(**marked), system_prompt, results)


def delete_traces(connection: sa.Connection, trace_ids: Collection[str]) -> None:
    for table in (waiting_spans, waiting_traces):
        for condition in among(table.c.trace_id, trace_ids):
            connection.execute(table.delete().where(condition))


def sent_id(table: sa.Table) -> sa.ColumnElement[str]:
    """`trace_id_of` a row's key. No index has it."""
    return sa.func.substr(table.c.trace_id, 1, _TRACE_ID_LENGTH, type_=sa.Text)


def find_traces(connection: sa.Connection, field: str, value: str, service: str | None) -> set[str]:
    """The waiting traces with this `id`, `session_id` or `user_id`."""
    column = sent_id(waiting_spans) if field == "id" else waiting_spans.c[field]
    query = sa.select(waiting_spans.c.trace_id, waiting_spans.c.details).where(column == value)
    rows = connection.execute(query)
    return {row.trace_id for row in rows if service in (None, row.details["service"])}


def services_of_waiting(
    connection: sa.Connection, trace_ids: Collection[str], with_scoped: bool
) -> dict[str, str]:
    """By its key, the first service of each waiting trace that was sent with one of these ids."""
    column = sent_id(waiting_traces) if with_scoped else waiting_traces.c.trace_id
    query = sa.select(*waiting_traces.c["trace_id", "first_service"])
    return dict(select_in_parts(connection, query, among(column, trace_ids)))


def erase_traces(connection: sa.Connection, trace_ids: Collection[str]) -> None:
    for table, erased in (
        (waiting_traces, {"keeps_text": False, "is_erased": True}),
        (waiting_spans, dict.fromkeys(("session_id", "user_id", "content"))),
    ):
        for condition in among(table.c.trace_id, trace_ids):
            connection.execute(table.update().where(condition), erased)
