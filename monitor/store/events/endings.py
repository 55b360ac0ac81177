"""The rows from which drift and the canary read how requests ended."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from monitor.events.joining import Joined
from monitor.events.questions import question_key
from monitor.events.schema import UNKNOWN_ENDING
from monitor.store.dialects import Key
from monitor.store.schema.tables import endings


def queue_endings(
    connection: sa.Connection,
    answers: Sequence[Joined],
    queries: Mapping[Key, str],
    open_ends: Mapping[Key, str],
    live_since: float,
    now: float,
) -> None:
    rows = [
        {
            "service": answer.service,
            "event_id": answer.id,
            "received_at": now,
            "event_time": min(answer.event_time, now),
            "backfill": answer.event_time < live_since,
            "labels": answer.labels,
            "session_id": answer.session_id,
            "question_key": question_key(queries.get((answer.service, answer.id))),
            "open_end": None if answer.failed else open_ends.get((answer.service, answer.id)),
            "drift_pending": answer.ending.is_known and not answer.failed,
            "failed": answer.failed,
            **(UNKNOWN_ENDING if answer.failed else answer.ending)._asdict(),
        }
        for answer in answers
    ]
    if rows:
        connection.execute(endings.insert(), rows)


def latest_open_ends(connection: sa.Connection, service: str, limit: int) -> list[str]:
    """The keys of the service's latest open ends, oldest first."""
    query = sa.select(endings.c.open_end).filter_by(service=service)
    query = query.where(endings.c.open_end.is_not(None)).order_by(endings.c.id.desc())
    return list(connection.scalars(query.limit(limit)))[::-1]
