"""Reading the documents of a service's answers, with how each answer fared."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from monitor.access.grants import Scope
from monitor.events.documents import KEY_LENGTH
from monitor.events.schema import UNRATED
from monitor.store.dialects import Key, in_scope, is_sqlite, matching, select_in_parts
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.tables import votes

_IS_DOWN = votes.c.rating == "down"
_ANSWER = retrievals.c["event_id", "event_time", "documents", "labels", "session_id"]


@dataclass(frozen=True)
class Period:
    service: str
    since: float
    until: float


class AnswerColumns(NamedTuple):
    """Answers that have documents, newest first."""

    ids: list[str]
    times: list[float]
    documents: list[str]
    labels: list[str]
    sessions: list[str | None]
    inclusions: list[float]
    failed: list[bool]


def sampled_answers(connection: sa.Connection, period: Period, limit: int) -> AnswerColumns:
    """The latest of the sample whose claims were checked. One fails by an unsupported claim."""
    query = sa.select(*_ANSWER, retrievals.c.inclusion, retrievals.c.hallucinated)
    return _columns(connection, query.where(retrievals.c.hallucinated.is_not(None)), period, limit)


def voted_answers(connection: sa.Connection, period: Period, limit: int) -> AnswerColumns:
    """The latest whose vote counts. One fails by a thumbs-down."""
    query = _voted(*_ANSWER, sa.literal_column("1").label("one"), _IS_DOWN.label("is_down"))
    return _columns(connection, query, period, limit)


def documents_per_answer(connection: sa.Connection, period: Period) -> float:
    """The mean of the latest answers."""
    sizes = _latest(sa.select(sa.func.length(retrievals.c.documents)), period, 1000).subquery()
    return float(connection.scalar(sa.select(sa.func.avg(*sizes.c))) or 0) / (KEY_LENGTH + 1)


def sampled_gaps(
    connection: sa.Connection, period: Period, is_gap: bool, limit: int
) -> Sequence[Any]:
    """The latest of the sample that show a gap in the corpus, or the latest that show none."""
    query = sa.select(*retrievals.c["evaluation_id", "event_id", "gap", "inclusion"])
    gap = retrievals.c.gap
    query = query.where(retrievals.c.evaluation_id.is_not(None))
    query = query.where(gap.is_not(None) if is_gap else gap.is_(None))
    return connection.execute(_latest(query, period, limit)).all()


def sample_weights(connection: sa.Connection, period: Period) -> dict[bool, tuple[int, float]]:
    """By whether they show a gap: the sample's answers, and how many of all they stand for."""
    is_gap = retrievals.c.gap.is_not(None)
    query = sa.select(is_gap, sa.func.count(), sa.func.sum(1 / retrievals.c.inclusion))
    query = query.where(retrievals.c.evaluation_id.is_not(None), *_within(period)).group_by(is_gap)
    found = {bool(gap): (count, weight) for gap, count, weight in connection.execute(query)}
    return {True: (0, 0.0), False: (0, 0.0)} | found


def documents_of(
    connection: sa.Connection, keys: Collection[Key], impartial_only: bool = False
) -> dict[Key, list[str]]:
    """The keys of each recorded answer's documents, in the order of retrieval."""
    query = sa.select(*retrievals.c["service", "event_id", "documents"])
    query = query.where(retrievals.c.is_impartial) if impartial_only else query
    rows = select_in_parts(connection, query, matching(retrievals, keys))
    return {(row.service, row.event_id): row.documents.split() for row in rows}


def answers_with(document: str, scope: Scope) -> sa.Select[Any]:
    """A query for the service and the id of the answers that have the document with this key."""
    query = sa.select(*retrievals.c["service", "event_id"])
    query = query.where(retrievals.c.documents.contains(document))
    return query.where(*in_scope(retrievals.c.service, scope))


def latest_with(connection: sa.Connection, document: str, scope: Scope, limit: int) -> list[Key]:
    query = answers_with(document, scope).order_by(retrievals.c.event_time.desc())
    return [(row.service, row.event_id) for row in connection.execute(query.limit(limit))]


def evaluations_having(connection: sa.Connection, period: Period, document: str) -> dict[int, bool]:
    """By evaluation, whether each answer of the sample has the document with this key."""
    query = sa.select(retrievals.c.evaluation_id, retrievals.c.documents.contains(document))
    query = query.where(retrievals.c.evaluation_id.is_not(None), *_within(period))
    return {evaluation: bool(has_it) for evaluation, has_it in connection.execute(query)}


def votes_having(
    connection: sa.Connection, period: Period, document: str
) -> dict[bool, tuple[int, int]]:
    """By whether their answer has the document: the votes that count, and those that are down."""
    query = _voted(retrievals.c.documents.contains(document), _IS_DOWN)
    counts = Counter(map(tuple, connection.execute(query.where(*_within(period)))))
    return {
        has: (counts[has, True] + counts[has, False], counts[has, True]) for has in (True, False)
    }


def _columns(
    connection: sa.Connection, query: sa.Select[Any], period: Period, limit: int
) -> AnswerColumns:
    # A JSON array for each column. Row by row, the driver would wait for the GIL after each.
    rows = _latest(query.where(retrievals.c.documents != ""), period, limit).subquery()
    as_array = sa.func.json_group_array if is_sqlite(connection) else sa.func.json_agg
    arrays = connection.execute(sa.select(*(sa.cast(as_array(one), sa.Text) for one in rows.c)))
    return AnswerColumns(*(orjson.loads(array or "[]") for array in arrays.one()))


def _voted(*columns: Any) -> sa.Select[Any]:
    is_its = (votes.c.service == retrievals.c.service) & (votes.c.event_id == retrievals.c.event_id)
    query = sa.select(*columns).join_from(votes, retrievals, is_its)
    return query.where(votes.c.rating != UNRATED, retrievals.c.is_impartial)


def _within(period: Period) -> list[sa.ColumnElement[bool]]:
    time = retrievals.c.event_time
    return [retrievals.c.service == period.service, time.between(period.since, period.until)]


def _latest(query: sa.Select[Any], period: Period, limit: int) -> sa.Select[Any]:
    return query.where(*_within(period)).order_by(retrievals.c.event_time.desc()).limit(limit)
