"""The rows from which drift and the canary read how requests ended."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from monitor.events.joining import Joined
from monitor.events.questions import question_key
from monitor.events.schema import UNKNOWN_ENDING
from monitor.store.dialects import Key, insert_rows
from monitor.store.engines import to_json
from monitor.store.schema.tables import endings

_COLUMNS = (
    *("service", "event_id", "received_at", "event_time", "backfill", "labels", "session_id"),
    *("question_key", "open_end", "drift_pending", "failed", "truncated", "empty"),
)


def queue_endings(
    connection: sa.Connection,
    answers: Sequence[Joined],
    queries: Mapping[Key, str],
    open_ends: Mapping[Key, str],
    live_since: float,
    now: float,
) -> None:
    rows = [
        (
            answer.service,
            answer.id,
            now,
            min(answer.event_time, now),
            answer.event_time < live_since,
            to_json(answer.labels),
            answer.session_id,
            question_key(queries.get(key := (answer.service, answer.id))),
            None if answer.failed else open_ends.get(key),
            answer.ending.is_known and not answer.failed,
            answer.failed,
            *(UNKNOWN_ENDING if answer.failed else answer.ending),
        )
        for answer in answers
    ]
    insert_rows(connection, endings, rows, columns=_COLUMNS)


def latest_open_ends(connection: sa.Connection, service: str, limit: int) -> list[str]:
    """The keys of the service's latest open ends, oldest first."""
    query = sa.select(endings.c.open_end).filter_by(service=service)
    query = query.where(endings.c.open_end.is_not(None)).order_by(endings.c.id.desc())
    return list(connection.scalars(query.limit(limit)))[::-1]
