"""A service's scores over time: one by one, or as the sums that are kept by minute and hour."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from monitor.scoring.results import Outcome
from monitor.signals.registry import score_fields
from monitor.stats.weighted_means import WeightedMean
from monitor.store.events.summaries import SUMS
from monitor.store.review.traffic import point_start
from monitor.store.schema.review_tables import summaries
from monitor.store.schema.tables import ScoringPurpose, evaluations, texts

_COLUMNS = evaluations.c["id", "reason", "event_time", "inclusion", "labels", *score_fields()]


def score_extent(
    connection: sa.Connection, service: str, since: float, until: float, limit: int
) -> tuple[float, float, int] | None:
    """The times of the range's first and last evaluation, and their number up to `limit`."""
    in_range = _in_range(service, since, until)
    first, last = (
        connection.scalar(sa.select(edge(evaluations.c.event_time)).where(in_range))
        for edge in (sa.func.min, sa.func.max)
    )
    if first is None or last is None:
        return None
    few = sa.select(evaluations.c.event_time).where(in_range).limit(limit).subquery()
    return first, last, connection.scalar(sa.select(sa.func.count()).select_from(few)) or 0


def latest_scores(
    connection: sa.Connection, service: str, since: float, until: float, limit: int
) -> list[sa.RowMapping]:
    """The sample's results among the range's last `limit` evaluations, newest first."""
    query = sa.select(*_COLUMNS).where(_in_range(service, since, until))
    rows = connection.execute(query.order_by(evaluations.c.event_time.desc()).limit(limit))
    return [
        row for row in rows.mappings() if row["reason"] == ScoringPurpose.SAMPLE and row["outcome"]
    ]


def all_scores(
    connection: sa.Connection, service: str, since: float, until: float, outcomes: Collection[str]
) -> Iterable[sa.RowMapping]:
    """Stream the sample's results with these outcomes, oldest first."""
    query = sa.select(*_COLUMNS).filter_by(reason=ScoringPurpose.SAMPLE.value)
    query = query.where(_in_range(service, since, until), evaluations.c.outcome.in_(outcomes))
    query = query.order_by(evaluations.c.event_time).execution_options(yield_per=5000)
    return connection.execute(query).mappings()


def summed_means(
    connection: sa.Connection,
    services: Collection[str],
    period: tuple[float, float],
    stored_width: int,
    width: int,
    measures: Collection[str] | None = None,
) -> list[tuple[str, int, str, WeightedMean]]:
    """The minutes or hours that overlap the period, summed by service, point and measure."""
    first, last = int(period[0] // stored_width) * stored_width, int(period[1])
    keys = (summaries.c.service, point_start(summaries.c.start, width), summaries.c.measure)
    query = sa.select(*keys, *(sa.func.sum(summaries.c[name]) for name in SUMS)).group_by(*keys)
    query = query.where(summaries.c.service.in_(services), summaries.c.width == stored_width)
    if measures is not None:
        query = query.where(summaries.c.measure.in_(measures))
    rows = connection.execute(query.where(summaries.c.start.between(first, last)))
    return [
        (service, start, measure, WeightedMean(int(count), *sums))
        for service, start, measure, count, *sums in rows
    ]


def summed_extent(
    connection: sa.Connection, service: str, measure: str, period: tuple[float, float], width: int
) -> tuple[int, int, int] | None:
    """The start of a measure's first and last minute or hour in the period, and its count."""
    start = summaries.c.start
    query = sa.select(sa.func.min(start), sa.func.max(start), sa.func.sum(summaries.c["count"]))
    query = query.filter_by(service=service, width=width, measure=measure)
    in_period = start.between(int(period[0] // width) * width, int(period[1]))
    first, last, count = connection.execute(query.where(in_period)).one()
    return (first, last, int(count)) if count else None


def count_waiting(connection: sa.Connection, service: str) -> int:
    """How many of the service's answers wait for a scorer."""
    # The empty text keeps the database to the short index of waiting answers.
    is_waiting = (evaluations.c.outcome.is_(None), evaluations.c.service + "" == service)
    return connection.scalar(sa.select(sa.func.count()).where(*is_waiting)) or 0


def first_waiting(connection: sa.Connection, service: str) -> float | None:
    """When the live answer was received that has waited longest for a scorer."""
    query = sa.select(sa.func.min(evaluations.c.received_at))
    query = query.filter_by(drift_pending=True, service=service, backfill=False, outcome=None)
    received_at: float | None = connection.scalar(query)
    return received_at


def latest_outcomes(
    connection: sa.Connection, service: str, since: float, limit: int
) -> list[tuple[str, float]]:
    """The outcome and time of scoring of the sample's latest answers, but for shed ones."""
    columns = evaluations.c
    query = sa.select(columns.outcome, sa.func.coalesce(columns.scored_at, columns.received_at))
    query = query.filter_by(service=service, reason=ScoringPurpose.SAMPLE.value)
    query = query.where(columns.event_time >= since, columns.outcome != Outcome.SHED.value)
    rows = connection.execute(query.order_by(columns.event_time.desc()).limit(limit))
    return [(outcome, time) for outcome, time in rows]


def latest_question_keys(
    connection: sa.Connection, service: str, period: tuple[float, float | None], limit: int
) -> list[tuple[str, str | None]]:
    """The id and the question's key of the sample's latest scored answers, newest first."""
    columns, (since, until) = evaluations.c, period
    query = sa.select(*columns["event_id", "question_key"]).where(columns.event_time >= since)
    query = query.filter_by(service=service, reason=ScoringPurpose.SAMPLE.value)
    query = query.where(columns.scored_at.is_not(None))
    if until is not None:
        query = query.where(columns.event_time <= until)
    rows = connection.execute(query.order_by(columns.event_time.desc()).limit(limit))
    return [(event_id, key) for event_id, key in rows]


def load_questions(connection: sa.Connection, ids: Collection[int]) -> Sequence[Any]:
    """The question and its embedding, for those of these evaluations that still have one."""
    is_its_text = sa.and_(*(texts.c[key] == evaluations.c[key] for key in ("service", "event_id")))
    query = sa.select(*evaluations.c["event_id", "query_embedding", "inclusion"], texts.c.query)
    query = query.join(texts, is_its_text).where(texts.c.query != "", evaluations.c.id.in_(ids))
    return connection.execute(query.order_by(evaluations.c.id)).all()


def _in_range(service: str, since: float, until: float) -> sa.ColumnElement[bool]:
    return (evaluations.c.service == service) & evaluations.c.event_time.between(since, until)
