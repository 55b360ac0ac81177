"""The endings of answers, sampled or not, that drift is tested on."""

from collections.abc import Sequence

import sqlalchemy as sa

from monitor.drift.observations import Observation, ending_levels, segments_of
from monitor.store.schema.tables import endings

IS_DUE = endings.c.drift_pending == sa.true()
_HAS_ANSWER = endings.c.truncated.is_not(None) | endings.c.empty.is_not(None)


def due_endings(connection: sa.Connection, service: str, limit: int) -> list[Observation]:
    """Untested endings, oldest first."""
    query = endings.select().where(IS_DUE, endings.c.service == service)
    return _read(connection, query.order_by(endings.c.event_time, endings.c.id).limit(limit))


def mark_endings_tested(connection: sa.Connection, rows: Sequence[Observation]) -> None:
    if rows:
        is_tested = endings.c.id.in_([row.position for row in rows])
        connection.execute(endings.update().where(is_tested).values(drift_pending=False))


def tested_endings(
    connection: sa.Connection, service: str, limit: int, times: tuple[float, float] | None = None
) -> list[Observation]:
    """The last `limit` in a range of event time, or else of the live ones, oldest first."""
    when = endings.c.event_time.between(*times) if times else endings.c.backfill == sa.false()
    query = endings.select().filter_by(drift_pending=False, service=service)
    query = query.where(when, _HAS_ANSWER)
    latest = query.order_by(endings.c.event_time.desc(), endings.c.id.desc()).limit(limit)
    return _read(connection, latest)[::-1]


def _read(connection: sa.Connection, query: sa.Executable) -> list[Observation]:
    return [
        Observation(
            ending_levels(row._asdict()),
            row.event_time,
            segments_of(row.labels),
            row.session_id,
            backfill=row.backfill,
            position=row.id,
            event_id=row.event_id,
            question=row.question_key,
        )
        for row in connection.execute(query)
    ]
