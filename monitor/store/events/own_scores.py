"""Storing a team's own scores: one that stands for each answer and signal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

import sqlalchemy as sa

from monitor.durations import HOUR
from monitor.store.dialects import Key, among, insert_rows, matching, select_in_parts
from monitor.store.events.traffic import hour_of
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.review_tables import summaries
from monitor.store.schema.tables import exchanges, traffic

UNUSED = "unused:"  # Starts a measure of `traffic`, such as `unused:undeclared:toxicity`.

ScoreKey = tuple[str, str, str]  # A service, an event id and a signal.


@dataclass(slots=True)
class OwnScore:
    """A row of `own_scores`."""

    service: str
    event_id: str
    signal: str
    definition: str | None
    value: float | None
    shortfall: float | None
    inclusion: float | None
    received_at: float
    event_time: float
    stated_at: float
    backfill: bool
    drift_pending: bool = False
    is_alone: bool = True

    @property
    def key(self) -> ScoreKey:
        return self.service, self.event_id, self.signal


_COLUMNS = tuple(one.name for one in fields(OwnScore))
_as_row = attrgetter(*_COLUMNS)


def lock_scores(connection: sa.Connection, keys: Collection[Key]) -> dict[ScoreKey, OwnScore]:
    query = sa.select(*own_scores.c[*_COLUMNS]).order_by(own_scores.c.id).with_for_update()
    rows = select_in_parts(connection, query, matching(own_scores, keys))
    return {score.key: score for row in rows if (score := OwnScore(*row))}


def insert_scores(connection: sa.Connection, scores: Sequence[OwnScore]) -> None:
    """If another replica inserts one of them first, the transaction runs again."""
    insert_rows(connection, own_scores, [_as_row(score) for score in scores], columns=_COLUMNS)


def update_scores(connection: sa.Connection, scores: Sequence[OwnScore]) -> None:
    for score in scores:
        row = dict(zip(_COLUMNS, _as_row(score), strict=True))
        key = {name: row.pop(name) for name in ("service", "event_id", "signal")}
        connection.execute(own_scores.update().filter_by(**key), row)


def recent_count(
    connection: sa.Connection, service: str, definition: str, hour: int
) -> tuple[int, int]:
    """How many values a signal had in the hour before this one, and in this one so far."""
    query = sa.select(*summaries.c["start", "count"]).where(
        summaries.c.start.in_([hour - HOUR, hour])
    )
    query = query.filter_by(service=service, width=HOUR, measure=definition)
    counts: dict[int, int] = dict(connection.execute(query).all())
    return counts.get(hour - HOUR, 0), counts.get(hour, 0)


def unused_scores(
    connection: sa.Connection, service: str, now: float
) -> dict[tuple[str, str], int]:
    """The scores of this hour and the last that could not be used, by name and fault."""
    total = sa.func.sum(traffic.c["count"])
    query = sa.select(traffic.c.measure, total).filter_by(service=service).group_by("measure")
    query = query.where(traffic.c.hour >= hour_of(now) - HOUR, traffic.c.measure.startswith(UNUSED))
    found = {}
    for measure, count in connection.execute(query.order_by(total.desc(), "measure")):
        _, fault, name = measure.split(":", 2)
        found[name, fault] = int(count)
    return found


def known_answers(
    connection: sa.Connection, services: Collection[str], ids: Collection[str]
) -> dict[Key, bool]:
    """Of these ids in these services: whether the answer has come, or only a score of it."""
    found: dict[Key, bool] = {}
    for table in (own_scores, exchanges):
        query = sa.select(*table.c["service", "event_id"]).where(table.c.service.in_(services))
        rows = select_in_parts(connection, query, among(table.c.event_id, ids))
        found |= dict.fromkeys(map(tuple, rows), table is exchanges)
    return found
