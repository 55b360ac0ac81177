"""The scores, votes and latency counts that drift is tested on."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from monitor.drift.detection.latency import Buckets, LatencyHour
from monitor.drift.observations import (
    Embedding,
    Observation,
    score_levels,
    segments_of,
    vote_levels,
)
from monitor.events.schema import UNRATED
from monitor.signals.registry import score_fields
from monitor.signals.sketches import AnswerSketch
from monitor.store.drift import own_scores
from monitor.store.drift.endings import IS_DUE as _ENDING_IS_DUE
from monitor.store.drift.endings import tested_endings
from monitor.store.events.traffic import LATENCY_BOUNDS, hour_of, latency_measure
from monitor.store.schema.tables import (
    ScoringPurpose,
    endings,
    evaluations,
    exchanges,
    texts,
    traffic,
    votes,
)

Period = tuple[float, float | None]  # Event times. One that is not over has no end.

_IS_DUE = (evaluations.c.drift_pending == sa.true()) & evaluations.c.outcome.is_not(None)
_VOTE_IS_DUE = votes.c.drift_pending == sa.true()
_QUEUES = ((evaluations, _IS_DUE), (votes, _VOTE_IS_DUE), (endings, _ENDING_IS_DUE))
_IS_SAMPLE = evaluations.c.reason == ScoringPurpose.SAMPLE.value
_SCORES = sa.select(
    *evaluations.c["id", "event_id", "event_time", "backfill", "labels", "session_id"],
    *evaluations.c["fingerprint", "query_embedding", "sketch", "question_key", *score_fields()],
)
_VOTES = sa.select(
    *votes.c["event_id", "received_at", "event_time", "backfill", "rating"],
    sa.func.coalesce(votes.c.session_id, exchanges.c.session_id).label("session_id"),
    exchanges.c.details,
).outerjoin_from(
    votes,
    exchanges,
    (exchanges.c.service == votes.c.service) & (exchanges.c.event_id == votes.c.event_id),
)
_VOTES = _VOTES.where(votes.c.rating != UNRATED)


@dataclass(frozen=True, slots=True)
class LateArrivals:
    earliest: float  # Of their event times.
    first_received: float
    last_received: float


def due_counts(connection: sa.Connection) -> dict[str, int]:
    """Scores and votes that have not been tested, by service."""
    counts = Counter(own_scores.due_counts(connection))
    for table, is_due in _QUEUES:
        query = sa.select(table.c.service, sa.func.count()).where(is_due).group_by(table.c.service)
        for service, count in connection.execute(query):
            counts[service] += count
    return counts


def due_scores(connection: sa.Connection, service: str, limit: int) -> list[Observation]:
    """Untested scores, oldest first."""
    # Adding 0 keeps the planner from walking all of the service's rows in the order of time.
    query = _SCORES.where(_IS_DUE, evaluations.c.service == service)
    query = query.order_by(evaluations.c.event_time + 0, evaluations.c.id)
    return [_score(row) for row in connection.execute(query.limit(limit))]


def late_arrivals(connection: sa.Connection, service: str, delay: float) -> LateArrivals | None:
    """The untested live rows that were received more than `delay` after their event time."""
    parts = (
        sa.select(*table.c["event_time", "received_at"])
        .filter_by(drift_pending=True, service=service, backfill=False)
        .where(table.c.received_at - table.c.event_time > delay)
        for table, _ in _QUEUES
    )
    time, received = sa.union_all(*parts).subquery().c
    query = sa.select(sa.func.min(time), sa.func.min(received), sa.func.max(received))
    row = connection.execute(query).one()
    return None if row[0] is None else LateArrivals(*row)


def earliest_unscored(connection: sa.Connection, service: str) -> float | None:
    """The event time of the oldest live answer of the sample that waits for a scorer."""
    query = sa.select(sa.func.min(evaluations.c.event_time + 0))
    query = query.filter_by(drift_pending=True, service=service, backfill=False, outcome=None)
    earliest: float | None = connection.scalar(query)
    return earliest


def latest_scored_before(connection: sa.Connection, service: str, time: float) -> float | None:
    """The latest event time among the untested scores that were written before `time`."""
    query = sa.select(sa.func.max(evaluations.c.event_time + 0)).filter_by(service=service)
    latest: float | None = connection.scalar(query.where(_IS_DUE, evaluations.c.scored_at < time))
    return latest


def due_votes(connection: sa.Connection, service: str, limit: int) -> list[Observation]:
    query = _VOTES.where(_VOTE_IS_DUE, votes.c.service == service)
    rows = connection.execute(query.order_by(votes.c.event_time, votes.c.received_at).limit(limit))
    return [_vote(row) for row in rows]


def last_scored_by(connection: sa.Connection, service: str) -> dict[str, float]:
    """When each scorer wrote its latest untested score, by fingerprint."""
    query = sa.select(evaluations.c.fingerprint, sa.func.max(evaluations.c.scored_at))
    query = query.where(_IS_DUE, evaluations.c.service == service)
    return {name: at for name, at in connection.execute(query.group_by("fingerprint")) if name}


def mark_tested(
    connection: sa.Connection,
    service: str,
    scores: Sequence[Observation],
    cast: Sequence[Observation],
) -> None:
    if scores:
        is_tested = evaluations.c.id.in_([score.position for score in scores])
        connection.execute(evaluations.update().where(is_tested).values(drift_pending=False))
    if cast:
        # Even one that has changed since it was read, or it would be tested twice.
        was_read = (votes.c.service == service) & votes.c.event_id.in_([v.event_id for v in cast])
        connection.execute(votes.update().where(was_read).values(drift_pending=False))


def skip_services(connection: sa.Connection, services: Collection[str]) -> None:
    """Mark rows as tested without a test, for services past `max_services`."""
    own_scores.skip_services(connection, services)
    for table, is_due in _QUEUES:
        statement = table.update().where(is_due, table.c.service.in_(services))
        connection.execute(statement.values(drift_pending=False))


def recently_tested(connection: sa.Connection, service: str, limit: int) -> list[Observation]:
    """The latest live scores and the latest live votes, each oldest first."""
    scores = _SCORES.where(
        evaluations.c.drift_pending == sa.false(),
        evaluations.c.service == service,
        evaluations.c.backfill == sa.false(),
        evaluations.c.scored_at.is_not(None),
        _IS_SAMPLE,
    ).order_by(evaluations.c.id.desc())
    cast = _VOTES.where(
        votes.c.drift_pending == sa.false(),
        votes.c.service == service,
        votes.c.backfill == sa.false(),
    ).order_by(votes.c.received_at.desc())
    latest = [_score(row) for row in connection.execute(scores.limit(limit))]
    latest += [_vote(row) for row in connection.execute(cast.limit(limit))]
    latest.reverse()  # Rows of the same time stay in the order of admission.
    return sorted(latest, key=lambda row: row.time or 0) + tested_endings(
        connection, service, limit
    )


def scores_between(
    connection: sa.Connection,
    service: str,
    fingerprint: str | None,
    times: tuple[float, float],
    limit: int,
    newest: bool = False,
) -> list[Observation]:
    """One scorer's sampled scores in a range of event time: all, or about `limit` spread evenly.

    With `newest` they are the last `limit`, at a cost that does not grow with their number.
    """
    where = [evaluations.c.service == service, evaluations.c.event_time.between(*times)]
    where += [_IS_SAMPLE, evaluations.c.scored_at.is_not(None)]
    if fingerprint is not None:
        where.append(evaluations.c.fingerprint == fingerprint)
    if not newest:
        return _spread(connection, where, limit)
    query = _SCORES.where(*where).order_by(evaluations.c.event_time.desc()).limit(limit)
    return [_score(row) for row in connection.execute(query)][::-1]


def votes_between(
    connection: sa.Connection, service: str, times: tuple[float, float], limit: int
) -> list[Observation]:
    query = _VOTES.where(votes.c.service == service, votes.c.event_time.between(*times))
    rows = connection.execute(query.order_by(votes.c.event_time.desc()).limit(limit))
    return [_vote(row) for row in rows][::-1]


def retained_scores(
    connection: sa.Connection,
    service: str,
    fingerprint: str,
    limit: int,
    periods: Sequence[Period],
    during: bool,
    positions: tuple[int, int] | None = None,
    among: bool = True,
) -> list[Observation]:
    """One scorer's sampled scores whose text is still kept: all, or about `limit` spread evenly.

    They are `during` the periods or outside them, and `among` the range of positions or outside it.
    """
    time = evaluations.c.event_time
    spans = (time >= start if end is None else time.between(start, end) for start, end in periods)
    in_periods = sa.or_(sa.false(), *spans)
    has_text = sa.exists().where(
        texts.c.service == evaluations.c.service, texts.c.event_id == evaluations.c.event_id
    )
    where = [evaluations.c.service == service, evaluations.c.fingerprint == fingerprint]
    where += [in_periods if during else ~in_periods, _IS_SAMPLE, has_text]
    if positions:
        in_range = evaluations.c.id.between(*positions)
        where.append(in_range if among else ~in_range)
    return [score for score in _spread(connection, where, limit) if score.levels]


def scores_at(connection: sa.Connection, positions: Collection[int]) -> list[Observation]:
    query = _SCORES.where(evaluations.c.id.in_(positions)).order_by(evaluations.c.id)
    return [_score(row) for row in connection.execute(query)]


def latency_hours(
    connection: sa.Connection, service: str, since: float, until: float
) -> list[LatencyHour]:
    bounds = {latency_measure("total", bound): bound for bound in LATENCY_BOUNDS}
    query = traffic.select().where(
        traffic.c.service == service,
        traffic.c.hour.between(hour_of(since), int(until)),
        traffic.c.measure.in_(bounds),
    )
    hours: dict[int, Buckets] = {}
    for _, hour, measure, count in connection.execute(query):
        hours.setdefault(hour, dict.fromkeys(LATENCY_BOUNDS, 0))[bounds[measure]] = count
    return sorted(hours.items())


def _spread(
    connection: sa.Connection, where: Sequence[sa.ColumnElement[bool]], limit: int
) -> list[Observation]:
    count = connection.scalar(sa.select(sa.func.count()).select_from(evaluations).where(*where))
    query = _SCORES.where(*where).order_by(evaluations.c.id)
    if count and count > limit:
        # Multiples of the golden ratio spread evenly, even over every second or third id.
        point = (evaluations.c.id % 65_536) * 40_503 % 65_536
        query = query.where(point < math.ceil(65_536 * limit / count))
    return [_score(row) for row in connection.execute(query)]


def read_embedding(packed: bytes | None) -> Embedding | None:
    return np.frombuffer(packed, "<f2") if packed else None


def _score(row: sa.Row[*tuple[Any, ...]]) -> Observation:
    return Observation(
        score_levels(row._asdict()),
        row.event_time,
        segments_of(row.labels),
        row.session_id,
        row.fingerprint,
        row.backfill,
        row.id,
        row.event_id,
        read_embedding(row.query_embedding),
        sketch=AnswerSketch.from_json(row.sketch) if row.sketch else None,
        question=row.question_key,
    )


def _vote(row: sa.Row[*tuple[Any, ...]]) -> Observation:
    return Observation(
        vote_levels(row.rating),
        min(row.event_time, row.received_at),
        segments_of((row.details or {}).get("labels") or {}),
        row.session_id,
        backfill=row.backfill,
        event_id=row.event_id,
    )
