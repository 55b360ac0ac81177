"""The scores that a team's scorers and the judge still owe, so that a restart loses none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from monitor.store.dialects import Condition, insert_new
from monitor.store.events.queue import Job, jobs_of
from monitor.store.schema.own_tables import awaited_scores
from monitor.store.schema.tables import evaluations

_IDS_PER_QUERY = 1000


class Awaited(NamedTuple):
    evaluation_id: int
    signal: str
    service: str


def add(connection: sa.Connection, owed: Sequence[Awaited], held_until: float) -> None:
    rows = [one._asdict() | {"held_until": held_until} for one in owed]
    insert_new(connection, awaited_scores, rows)


def hold(connection: sa.Connection, owed: Sequence[Awaited], until: float) -> None:
    for condition in _matching(owed):
        connection.execute(awaited_scores.update().where(condition).values(held_until=until))


def settle(connection: sa.Connection, owed: Sequence[Awaited]) -> set[Awaited]:
    """Take these off the list. Gives those that were still on it."""
    statement = awaited_scores.delete().returning(*awaited_scores.c[Awaited._fields])
    results = (connection.execute(statement.where(condition)) for condition in _matching(owed))
    return {Awaited(*row) for rows in results for row in rows}


def has_abandoned(connection: sa.Connection, now: float) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(awaited_scores.c.held_until < now))))


def take_abandoned(
    connection: sa.Connection, limit: int, now: float, until: float
) -> list[tuple[Awaited, Job | None]]:
    """Hold those that nobody holds, each with its answer unless that has been deleted."""
    query = sa.select(*awaited_scores.c[Awaited._fields]).where(awaited_scores.c.held_until < now)
    query = query.order_by(awaited_scores.c.evaluation_id).limit(limit)
    owed = [Awaited(*row) for row in connection.execute(query.with_for_update(skip_locked=True))]
    hold(connection, owed, until)
    answers = evaluations.select().where(evaluations.c.id.in_({one.evaluation_id for one in owed}))
    jobs = {job.id: job for job in jobs_of(connection, connection.execute(answers).all())}
    return [(one, jobs.get(one.evaluation_id)) for one in owed]


def _matching(owed: Sequence[Awaited]) -> Iterator[Condition]:
    columns = awaited_scores.c
    for signal in sorted({one.signal for one in owed}):
        ids = sorted(one.evaluation_id for one in owed if one.signal == signal)
        for start in range(0, len(ids), _IDS_PER_QUERY):
            part = ids[start : start + _IDS_PER_QUERY]
            yield (columns.signal == signal) & columns.evaluation_id.in_(part)
