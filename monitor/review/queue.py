"""Browsing scored answers, worst first, with a bounded amount of work for each page.

If an index narrows a filter to few answers, all of those are read and sorted. Otherwise the page
walks the order's own index, stops after a fixed number of rows, and says where to go on from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from monitor.drift.observations import segments_of
from monitor.signals.registry import Signal, Source
from monitor.store.database import Connection
from monitor.store.events.texts import load_questions_and_answers
from monitor.store.review import queue
from monitor.store.review.answers import list_answers, list_exchanges
from monitor.store.review.queue import FAITHFUL_BELOW, ORDER_FIELDS, Cursor, QueueFilter, QueueRow

MAX_EXAMINED = 5000
_FIRST_EXAMINED = 250  # Enough for most pages.
_TEXTS_AT_A_TIME = 250
_RELEVANT_UP_TO = 0.5


@dataclass(frozen=True)
class QueuePage:
    answers: list[dict[str, Any]]
    next: Cursor | None  # A short page may have one too, when the walk reached its bound.


def browse(
    connection: Connection, wanted: QueueFilter, after: Cursor | None, size: int
) -> QueuePage:
    rows, after = matching_rows(connection, wanted, after, size)
    if isinstance(wanted.order, Signal):
        keys = [(row.service, row.event_id) for row in rows]
        return QueuePage(list_exchanges(connection, keys), after)
    return QueuePage(list_answers(connection, [row.evaluation_id for row in rows]), after)


def matching_rows(
    connection: Connection, wanted: QueueFilter, after: Cursor | None, size: int
) -> tuple[list[QueueRow], Cursor | None]:
    narrow = queue.narrow_condition(connection, wanted, MAX_EXAMINED)
    found: list[QueueRow] = []
    examined = 0
    while examined < MAX_EXAMINED:
        # Each step doubles the total, so that a page that fills early stops early.
        step = min(max(examined, _FIRST_EXAMINED), MAX_EXAMINED - examined)
        rows, after = queue.next_rows(connection, wanted, narrow, after, step)
        passed = [row for row in rows if _passes(row, wanted)]
        found += islice(_with_words(connection, passed, wanted.words), size + 1 - len(found))
        if len(found) > size:
            after = (found[size - 1].rank, found[size - 1].evaluation_id)
        if len(found) > size or after is None:
            break
        examined += step
    return found[:size], after


def filter_for(signal: Signal) -> dict[str, str]:
    """The queue's parameters that come closest to listing this signal's worst answers."""
    if signal.is_own:
        return {"order": signal.name}
    if signal.source is Source.FEEDBACK:
        return {"feedback": "down"}
    if signal.source is Source.ENDINGS:
        return {"order": "newest"}  # No score ranks them, and an empty answer has none.
    if signal.outcome:
        return {"outcome": signal.outcome.value}
    for order, field in ORDER_FIELDS.items():
        if field == signal.sort_field:
            return {"outcome": "scored"} if order == QueueFilter.order else {"order": order}
    return {}


def _passes(row: QueueRow, wanted: QueueFilter) -> bool:
    return (
        (wanted.service is None or wanted.service == row.service)
        and (wanted.since is None or wanted.since <= row.event_time)
        and (wanted.until is None or wanted.until >= row.event_time)
        and (wanted.outcome is None or wanted.outcome == row.outcome)
        and (wanted.segment is None or wanted.segment in segments_of(row.labels))
        and (wanted.feedback != "disputed" or _scored_well(row))
    )


def _scored_well(row: QueueRow) -> bool:
    if row.outcome is None:
        return False
    return bool(0 <= row.unfaithfulness < FAITHFUL_BELOW and row.irrelevancy <= _RELEVANT_UP_TO)


def _with_words(
    connection: Connection, rows: Sequence[QueueRow], words: Sequence[str]
) -> Iterator[QueueRow]:
    """The rows that have every word. In SQL, case would fold differently on the two databases."""
    if not words:
        yield from rows
        return
    folded = [word.casefold() for word in words]
    for start in range(0, len(rows), _TEXTS_AT_A_TIME):
        chunk = rows[start : start + _TEXTS_AT_A_TIME]
        found = load_questions_and_answers(connection, [(r.service, r.event_id) for r in chunk])
        for row in chunk:
            parts = found.get((row.service, row.event_id), ())
            text = "\n".join(filter(None, (row.event_id, *parts))).casefold()
            if all(word in text for word in folded):
                yield row
