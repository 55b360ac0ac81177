"""The requests, scores and votes on one side of a canary's comparison."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from monitor.canary.judging import ERRORS
from monitor.canary.series import Row
from monitor.drift.observations import ending_levels, score_levels, vote_levels
from monitor.events.schema import UNRATED
from monitor.signals.registry import LATENCY, Signal, score_fields
from monitor.signals.sketches import AnswerSketch
from monitor.signals.values import UNJUDGED
from monitor.store.dialects import is_sqlite
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.tables import ScoringPurpose, endings, evaluations, exchanges, votes

Times = tuple[float, float]
Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Side:
    """The rows that have this value of a label or, `inverted`, that do not."""

    label: str
    value: str
    inverted: bool = False


@dataclass(frozen=True)
class Stream:
    """One service's rows of one kind."""

    query: sa.Select[Any]  # With `event_time`, `session_id`, `question_key` and `inclusion`.
    table: sa.Table
    labels: Any
    levels: Callable[[Record], dict[str, float]]

    def latest(
        self, connection: sa.Connection, side: Side | None, times: Times, limit: int
    ) -> list[Row]:
        """The last `limit` in a range of event time, oldest first."""
        return self._read(connection, self.matching(connection, side, times), limit)

    def spread(self, connection: sa.Connection, side: Side, times: Times, limit: int) -> list[Row]:
        """All in the range, or about `limit` from all over it."""
        query = self.matching(connection, side, times)
        count = connection.scalar(
            query.with_only_columns(sa.func.count(), maintain_column_froms=True)
        )
        if count and count > limit and "id" in self.table.c:
            # Multiples of the golden ratio spread evenly, even over every second or third id.
            point = (self.table.c.id % 65_536) * 40_503 % 65_536
            query = query.where(point < math.ceil(65_536 * limit / count))
        return self._read(connection, query, 2 * limit)

    def matching(
        self, connection: sa.Connection, side: Side | None, times: Times
    ) -> sa.Select[Any]:
        query = self.query.where(self.table.c.event_time.between(*times))
        if side is None:
            return query
        value = sa.func.coalesce(_label_value(connection, self.labels, side.label), "")
        return query.where(value != side.value if side.inverted else value == side.value)

    def _read(self, connection: sa.Connection, query: sa.Select[Any], limit: int) -> list[Row]:
        result = connection.execute(query.order_by(self.table.c.event_time.desc()).limit(limit))
        names = list(result.keys())
        records = (dict(zip(names, row, strict=True)) for row in result.all()[::-1])
        return [
            Row(
                one["event_time"],
                one["session_id"],
                one.get("question_key"),
                self.levels(one),
                1 / one.get("inclusion", 1),
                one.get("fingerprint"),
            )
            for one in records
        ]


def _label_value(connection: sa.Connection, labels: Any, name: str) -> Any:
    if is_sqlite(connection) and (not name.isprintable() or {'"', "\\"} & set(name)):
        entries = sa.func.json_each(labels).table_valued("key", "value")  # A path cannot say it.
        return sa.select(entries.c.value).where(entries.c.key == name).scalar_subquery()
    return labels[name].as_string()


def _of_service(table: sa.Table, service: str) -> sa.ColumnElement[bool]:
    # Naming both values lets the database use the index that begins with this column.
    return table.c.drift_pending.in_([False, True]) & (table.c.service == service)


def _with_exchange(table: sa.Table) -> sa.Join:
    keys = (exchanges.c[name] == table.c[name] for name in ("service", "event_id"))
    return table.join(exchanges, sa.and_(*keys))


def request_stream(service: str) -> Stream:
    """How requests ended, sampled or not. A very busy service keeps a random share of them."""
    columns = endings.c["event_time", "session_id", "question_key", "truncated", "empty", "failed"]
    query = sa.select(*columns).where(_of_service(endings, service))
    return Stream(query, endings, endings.c.labels, _request_levels)


def _request_levels(record: Record) -> dict[str, float]:
    if record["failed"]:
        return {ERRORS.name: 0}
    return ending_levels(record) | {ERRORS.name: 1}


def score_stream(service: str) -> Stream:
    names = ("event_time", "session_id", "question_key", "inclusion", "fingerprint", "latency_ms")
    query = sa.select(*evaluations.c[*names, *score_fields()])
    query = query.filter_by(service=service, reason=ScoringPurpose.SAMPLE.value)
    query = query.where(evaluations.c.outcome.not_in([outcome.value for outcome in UNJUDGED]))
    return Stream(query, evaluations, evaluations.c.labels, _score_levels)


def _score_levels(record: Record) -> dict[str, float]:
    """Latency is in seconds, until a limit makes a level of it."""
    milliseconds = record["latency_ms"]
    return score_levels(record) | ({} if milliseconds is None else {LATENCY: milliseconds / 1000})


def vote_stream(service: str) -> Stream:
    session = sa.func.coalesce(votes.c.session_id, exchanges.c.session_id).label("session_id")
    query = sa.select(*votes.c["event_time", "rating"], session).select_from(_with_exchange(votes))
    query = query.where(_of_service(votes, service), votes.c.rating != UNRATED)
    labels = exchanges.c.details["labels"]
    return Stream(query, votes, labels, lambda record: vote_levels(record["rating"]))


def own_stream(service: str, signal: Signal) -> Stream:
    own = own_scores.c
    question = sa.select(endings.c.question_key).limit(1)
    question = question.where(endings.c.service == own.service, endings.c.event_id == own.event_id)
    query = sa.select(
        *own["event_time", "shortfall", "inclusion"],
        exchanges.c.session_id,
        question.scalar_subquery().label("question_key"),
    ).select_from(_with_exchange(own_scores))
    query = query.where(own.service == service, own.definition == signal.field)
    query, labels = query.where(own.inclusion.is_not(None)), exchanges.c.details["labels"]
    return Stream(query, own_scores, labels, lambda record: {signal.name: 1 - record["shortfall"]})


def latest_sketches(
    connection: sa.Connection, service: str, side: Side, times: Times, limit: int
) -> list[AnswerSketch]:
    """Of one side's latest scored answers."""
    query = score_stream(service).matching(connection, side, times)
    query = query.with_only_columns(evaluations.c.sketch).order_by(evaluations.c.event_time.desc())
    return [AnswerSketch.from_json(one) for one in connection.scalars(query.limit(limit)) if one]


def latest_labels(connection: sa.Connection, service: str, limit: int) -> Sequence[dict[str, str]]:
    """Of the service's latest requests."""
    query = sa.select(endings.c.labels).where(_of_service(endings, service))
    return connection.scalars(query.order_by(endings.c.event_time.desc()).limit(limit)).all()


def time_of_request(connection: sa.Connection, service: str, from_last: int) -> float | None:
    """The event time of the request that lies so many before the service's last."""
    query = sa.select(endings.c.event_time).filter_by(drift_pending=False, service=service)
    query = query.order_by(endings.c.event_time.desc()).offset(from_last).limit(1)
    time: float | None = connection.scalar(query)
    return time


def request_times(connection: sa.Connection, service: str, since: float) -> Sequence[float]:
    """Of all the service's requests, in no order."""
    query = sa.select(endings.c.event_time).where(_of_service(endings, service))
    return connection.scalars(query.where(endings.c.event_time >= since)).all()
