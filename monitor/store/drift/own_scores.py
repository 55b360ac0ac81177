"""A team's own scores as drift and the canary read them, each with its answer's labels."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from monitor.drift.observations import Observation, segments_of
from monitor.events.joining import COMPLETE_PARTS
from monitor.signals.registry import Signal
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.tables import endings, exchanges

_OWN = own_scores.c
# Written out, since a database uses a partial index only if it sees the index's own condition.
_IS_PENDING = sa.text("own_scores.drift_pending")
_WITH_EXCHANGE = own_scores.outerjoin(
    exchanges, (exchanges.c.service == _OWN.service) & (exchanges.c.event_id == _OWN.event_id)
)
# With `coalesce` the join stays an outer one, and so starts from the few untested scores.
_HAS_ANSWER = sa.func.coalesce(exchanges.c.parts, 0).in_(COMPLETE_PARTS)
_QUESTION_KEY = (
    sa.select(endings.c.question_key)
    .where(endings.c.service == _OWN.service, endings.c.event_id == _OWN.event_id)
    .limit(1)
    .scalar_subquery()
)
_ROWS = sa.select(
    *_OWN["id", "event_id", "signal", "definition", "value", "inclusion", "event_time", "backfill"],
    (1 - _OWN.shortfall).label("level"),
    *exchanges.c["session_id", "details"],
    _QUESTION_KEY.label("question_key"),
).select_from(_WITH_EXCHANGE)

OwnRow = sa.Row[*tuple[Any, ...]]


def due_counts(connection: sa.Connection) -> dict[str, int]:
    """By service, the untested scores whose answer has come."""
    query = sa.select(_OWN.service, sa.func.count()).select_from(_WITH_EXCHANGE)
    query = query.where(_IS_PENDING, _HAS_ANSWER).group_by(_OWN.service)
    return dict(connection.execute(query).all())


def services_with_overdue(connection: sa.Connection, waited_since: float) -> set[str]:
    query = sa.select(_OWN.service).where(_IS_PENDING, _OWN.received_at < waited_since)
    return set(connection.scalars(query.distinct()))


def due_rows(
    connection: sa.Connection, service: str, limit: int, waited_since: float
) -> Sequence[OwnRow]:
    """Untested scores, oldest first. One that came before its answer waits for the labels."""
    is_ready = _HAS_ANSWER | (_OWN.received_at < waited_since)
    query = _ROWS.where(_IS_PENDING, _OWN.service == service, is_ready)
    return connection.execute(query.order_by(_OWN.event_time, _OWN.id).limit(limit)).all()


def mark_tested(connection: sa.Connection, positions: Collection[int | None]) -> None:
    if positions:
        statement = own_scores.update().where(_OWN.id.in_(positions))
        connection.execute(statement.values(drift_pending=False))


def skip_services(connection: sa.Connection, services: Collection[str]) -> None:
    statement = own_scores.update().where(_IS_PENDING, _OWN.service.in_(services))
    connection.execute(statement.values(drift_pending=False))


def rows_between(
    connection: sa.Connection,
    service: str,
    signal: Signal,
    times: tuple[float, float],
    limit: int,
) -> Sequence[OwnRow]:
    """A signal's last `limit` values in a range of event time, oldest first."""
    return _latest(connection, service, signal, limit, _OWN.event_time.between(*times))


def recently_tested(
    connection: sa.Connection, service: str, signals: Iterable[Signal], limit: int
) -> list[Observation]:
    """Each signal's latest live values that drift has had, oldest first."""
    is_past = ~_OWN.drift_pending & ~_OWN.backfill
    found = (_latest(connection, service, signal, limit, is_past) for signal in signals)
    return [observation(row) for rows in found for row in rows]


def labels_of(row: OwnRow) -> dict[str, str]:
    return (row.details or {}).get("labels") or {}


def observation(row: OwnRow) -> Observation:
    return Observation(
        {row.signal: row.level},
        row.event_time,
        segments_of(labels_of(row)),
        row.session_id,
        backfill=row.backfill,
        position=row.id,
        event_id=row.event_id,
        question=row.question_key,
    )


def _latest(
    connection: sa.Connection,
    service: str,
    signal: Signal,
    limit: int,
    condition: sa.ColumnElement[bool],
) -> Sequence[OwnRow]:
    query = _ROWS.where(_OWN.service == service, _OWN.definition == signal.field, condition)
    query = query.where(_OWN.inclusion.is_not(None))
    latest = query.order_by(_OWN.event_time.desc(), _OWN.id.desc()).limit(limit)
    return connection.execute(latest).all()[::-1]
