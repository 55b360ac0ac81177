"""Answers by a team's own scores. They need not be in the sample, and so may have no evaluation."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from monitor.signals.registry import Signal
from monitor.store.dialects import Key, matching, select_in_parts
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.review_tables import review_queue
from monitor.store.schema.tables import ScoringPurpose, endings, evaluations, exchanges, texts

_OWN = own_scores.c


def scores_of(connection: sa.Connection, keys: Collection[Key]) -> dict[Key, dict[str, float]]:
    """Each answer's own scores and checks, by name."""
    query = sa.select(*_OWN["service", "event_id", "signal", "value"]).where(
        _OWN.value.is_not(None)
    )
    found: dict[Key, dict[str, float]] = defaultdict(dict)
    for service, event_id, name, value in sorted(
        select_in_parts(connection, query, matching(own_scores, keys))
    ):
        found[service, event_id][name] = value
    return found


@cache  # Conditions on it are built in several places, and must be on the same one.
def ranked_by(service: str, signal: Signal) -> sa.Subquery:
    """A signal's values in the shape of `review_queue`, to be ordered by `shortfall`."""
    of_queue = (
        _beside(review_queue.c[name]).label(name)
        for name in ("outcome", "unfaithfulness", "irrelevancy")
    )
    query = sa.select(
        *_OWN["service", "event_id", "event_time"],
        _OWN.shortfall,
        _OWN.id.label("evaluation_id"),
        _beside(exchanges.c.details["labels"], exchanges).label("labels"),
        *of_queue,
    )
    return query.where(_OWN.service == service, _OWN.definition == signal.field).subquery()


def can_be_shown(ranked: sa.FromClause) -> sa.ColumnElement[bool]:
    """Whether the answer was scored, or still has its text. Of others only a number is left."""
    is_its_text = (texts.c.service == ranked.c.service) & (texts.c.event_id == ranked.c.event_id)
    return ranked.c.labels.is_not(None) & (
        ranked.c.outcome.is_not(None) | sa.exists().where(is_its_text)
    )


def rank_worst(
    connection: sa.Connection,
    service: str,
    signal: Signal,
    period: tuple[float, float | None],
    among_latest: int,
) -> sa.Result[*tuple[Any, ...]]:
    """Imperfect answers, worst first: `event_id`, `labels`, `question_key`, the number `ranked`."""
    every, (since, until) = ranked_by(service, signal), period
    query = every.select().where(every.c.event_time >= since, every.c.shortfall > 0)
    if until is not None:
        query = query.where(every.c.event_time <= until)
    latest = query.order_by(every.c.event_time.desc()).limit(among_latest).subquery()
    counted = sa.select(latest, sa.func.count().over().label("ranked")).subquery()
    question = sa.select(endings.c.question_key).where(
        endings.c.service == counted.c.service, endings.c.event_id == counted.c.event_id
    )
    worst = sa.select(
        *counted.c["event_id", "labels", "ranked"],
        question.limit(1).scalar_subquery().label("question_key"),
    )
    order = (counted.c.shortfall.desc(), counted.c.evaluation_id.desc())
    return connection.execute(worst.where(can_be_shown(counted)).order_by(*order))


def sampled_levels(
    connection: sa.Connection, service: str, signals: Sequence[Signal], times: tuple[float, float]
) -> Iterable[tuple[str, float, int, float, dict[str, str]]]:
    """Stream the sample's own scores: signal, level, and the evaluation's id, chance, labels.

    Only these are kept as long as ours are, so only they weigh a long period evenly.
    """
    columns = evaluations.c
    query = sa.select(
        _OWN.signal, 1 - _OWN.shortfall, *columns["id", "inclusion", "labels"]
    ).join_from(
        evaluations,
        own_scores,
        (_OWN.service == columns.service) & (_OWN.event_id == columns.event_id),
    )
    query = query.where(columns.service == service, columns.event_time.between(*times))
    query = query.where(
        columns.reason == ScoringPurpose.SAMPLE.value, columns.scored_at.is_not(None)
    )
    # The empty text keeps the planner from starting with all of the signal's values.
    query = query.where((_OWN.definition + "").in_([signal.field for signal in signals]))
    return connection.execute(query.execution_options(yield_per=5000)) if signals else ()


def _beside(column: sa.ColumnElement[Any], table: sa.Table = review_queue) -> sa.ScalarSelect[Any]:
    query = sa.select(column).select_from(table).where(table.c.service == _OWN.service)
    return query.where(table.c.event_id == _OWN.event_id).scalar_subquery()
