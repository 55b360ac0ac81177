"""Filling the review queue, and reading it through its indexes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import sqlalchemy as sa

from monitor.access.grants import Scope, only
from monitor.signals.registry import Signal
from monitor.store.dialects import in_scope, insert_new
from monitor.store.documents.reading import answers_with
from monitor.store.review import own_scores
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.review_tables import labels
from monitor.store.schema.review_tables import review_queue as queue
from monitor.store.schema.tables import votes

FAITHFUL_BELOW = 1e-4  # The `unfaithfulness` of a faithful answer is only its tie-break.
# Written out, since a database uses a partial index only if it sees the index's own condition.
_IS_DOWN = votes.c.rating == sa.literal_column("'down'")
_IS_UNSCORED = queue.c.outcome != sa.literal_column("'scored'")

QueueOrder = Literal["faithfulness", "relevancy", "newest"]
Cursor = tuple[float, int]  # An answer's rank in the order, and the id of its evaluation.
QueueRow = sa.Row[*tuple[Any, ...]]

# The score that each order's index is computed from.
ORDER_FIELDS = {"faithfulness": "faithfulness", "relevancy": "answer_relevancy"}
_ORDER_COLUMNS = {
    "faithfulness": queue.c.unfaithfulness,
    "relevancy": queue.c.irrelevancy,
    "newest": queue.c.event_time,
}


@dataclass(frozen=True)
class QueueFilter:
    service: str | None = None
    since: float | None = None
    until: float | None = None
    segment: str | None = None  # A label, like `prompt=v8`.
    outcome: str | None = None
    # `disputed` is an answer that scored well and was voted down.
    feedback: Literal["up", "down", "none", "disputed"] | None = None
    reviewed: bool | None = None
    disagreed: bool = False  # Only answers whose labels differ. It goes with `reviewed`.
    document: str | None = None  # A `document_key`.
    words: tuple[str, ...] = ()  # Each must be in the question, the answer or the id.
    # By one of the service's own signals, the queue also has answers that we did not score.
    order: QueueOrder | Signal = "faithfulness"
    scope: Scope = None  # What the reader may see. Any `service` is within it.

    @property
    def services(self) -> Scope:
        return only(self.service) or self.scope


def add_answers(connection: sa.Connection, results: Sequence[Mapping[str, Any]]) -> None:
    """Add the evaluations that a scorer has just finished."""
    rows = []
    for result in results:
        faithfulness, relevancy = result["faithfulness"], result["answer_relevancy"]
        # Among equally faithful answers, the one that the scorer is surer about comes first.
        tie_break = (result["hallucination_probability"] or 0) * FAITHFUL_BELOW / 2
        rows.append(
            {name: result[name] for name in ("service", "event_id", "event_time", "outcome")}
            | {
                "evaluation_id": result["id"],
                "labels": result["labels"],
                "unfaithfulness": -1 if faithfulness is None else 1 - faithfulness + tie_break,
                "irrelevancy": -1 if relevancy is None else 1 - relevancy,
            }
        )
    insert_new(connection, queue, rows)


def narrow_condition(
    connection: sa.Connection, wanted: QueueFilter, max_rows: int
) -> sa.ColumnElement[bool] | None:
    """A part of the filter that an index answers with at most `max_rows`, if there is one."""
    if isinstance(wanted.order, Signal):
        return _narrow_own(connection, wanted, wanted.order, max_rows)
    key, times = sa.tuple_(queue.c.service, queue.c.event_id), _times(wanted)
    options: list[tuple[sa.Select[*tuple[Any, ...]], sa.ColumnElement[bool]]] = []
    for table, is_asked, conditions in (
        (labels, wanted.reviewed, []),
        (votes, wanted.feedback in ("down", "disputed"), [_IS_DOWN]),
    ):
        if is_asked:
            keys = sa.select(table.c.service, table.c.event_id).where(*conditions)
            keys = keys.where(*in_scope(table.c.service, wanted.services))
            options.append((keys, key.in_(keys)))
    own = [[*in_scope(queue.c.service, wanted.services), *times]]
    if wanted.outcome not in (None, "scored"):
        own.append([_IS_UNSCORED, queue.c.outcome == wanted.outcome, *times])
    for conditions in filter(None, own):
        options.append((sa.select(queue.c.event_time).where(*conditions), sa.and_(*conditions)))
    if wanted.document:
        keys = answers_with(wanted.document, wanted.services)
        options.append((keys, key.in_(keys)))
    for rows, condition in options:
        if connection.execute(rows.offset(max_rows).limit(1)).first() is None:
            return condition
    return None


def _narrow_own(
    connection: sa.Connection, wanted: QueueFilter, signal: Signal, max_rows: int
) -> sa.ColumnElement[bool] | None:
    ranked = own_scores.ranked_by(wanted.service or "", signal)
    in_period = sa.and_(sa.true(), *_times(wanted, ranked))
    beyond = sa.select(ranked.c.event_time).where(in_period).offset(max_rows).limit(1)
    return in_period if connection.execute(beyond).first() is None else None


def next_rows(
    connection: sa.Connection,
    wanted: QueueFilter,
    narrow: sa.ColumnElement[bool] | None,
    after: Cursor | None,
    step: int,
) -> tuple[Sequence[QueueRow], Cursor | None]:
    """Read the next `step` rows in order, or all that are `narrow`, and say where they end.

    Of the filter, only `feedback`'s vote, `reviewed` and `document` are sure to hold for the rows.
    """
    rows: sa.FromClause = queue
    rank: sa.ColumnElement[Any]
    if isinstance(wanted.order, Signal):
        rows = own_scores.ranked_by(wanted.service or "", wanted.order)
        rank = rows.c.shortfall
    else:
        rank = _ORDER_COLUMNS[wanted.order]
    conditions = []
    if narrow is not None:
        rank, conditions = rank + 0, [narrow]  # The sum keeps the order's index from being walked.
    elif wanted.order == "newest":
        # The cursor replaces `until`, or the walk might start from there each time.
        conditions = _times(replace(wanted, until=None) if after else wanted)
    elif wanted.order == "faithfulness" and wanted.feedback == "disputed" and after is None:
        conditions = [rank < FAITHFUL_BELOW]
    if wanted.scope is not None:
        # The walk counts only these rows, or its cursor would tell of another service's answer.
        # As with the sum, the empty text keeps the index by service from being chosen.
        is_by_time = narrow is None and wanted.order == "newest"
        service = rows.c.service if is_by_time else rows.c.service + ""
        conditions = [*conditions, *in_scope(service, wanted.services)]
    place = sa.tuple_(rank, rows.c.evaluation_id)
    query = sa.select(rank.label("rank"), rows.c.evaluation_id).where(*conditions)
    query = query.order_by(rank.desc(), rows.c.evaluation_id.desc())
    query = query if after is None else query.where(place < _position(after))
    end = None
    if narrow is None and (last := connection.execute(query.offset(step - 1).limit(1)).first()):
        end = (last.rank, last.evaluation_id)
        query = query.where(place >= _position(end))
    if wanted.feedback is not None:
        vote = "down" if wanted.feedback == "disputed" else wanted.feedback
        query = query.where(sa.func.coalesce(of_answer(votes.c.rating, rows), "none") == vote)
    if wanted.reviewed is not None:
        count = _over_labels(sa.func.count(), rows)
        query = query.where(count > 0 if wanted.reviewed else count == 0)
    if wanted.disagreed:
        query = query.where(labels_differ(rows))
    if wanted.document:
        query = query.where(of_answer(retrievals.c.documents, rows).contains(wanted.document))
    if rows is not queue:
        query = query.where(own_scores.can_be_shown(rows))
    others = [column for column in rows.c if column is not rows.c.evaluation_id]
    return connection.execute(query.add_columns(*others)).all(), end


def of_answer(column: sa.Column[Any], outer: sa.FromClause) -> sa.ScalarSelect[Any]:
    """Another table's column for each answer in `outer`. With a join, PostgreSQL might scan it."""
    own = column.table.c
    query = sa.select(column).where(own.service == outer.c.service)
    return query.where(own.event_id == outer.c.event_id).scalar_subquery()


def labels_differ(outer: sa.FromClause) -> sa.ScalarSelect[Any]:
    """Whether each answer in `outer` has both a yes and a no to one question."""
    verdicts = labels.c["faithful", "relevant"]
    return _over_labels(sa.or_(*(sa.func.count(one.distinct()) > 1 for one in verdicts)), outer)


def _over_labels(total: sa.ColumnElement[Any], outer: sa.FromClause) -> sa.ScalarSelect[Any]:
    query = sa.select(total).select_from(labels).where(labels.c.service == outer.c.service)
    return query.where(labels.c.event_id == outer.c.event_id).scalar_subquery()


def _times(wanted: QueueFilter, rows: sa.FromClause = queue) -> list[sa.ColumnElement[bool]]:
    since = [] if wanted.since is None else [rows.c.event_time >= wanted.since]
    return since if wanted.until is None else [*since, rows.c.event_time <= wanted.until]


def _position(cursor: Cursor) -> sa.Tuple:
    return sa.tuple_(sa.literal(cursor[0]), sa.literal(cursor[1], sa.BigInteger))
