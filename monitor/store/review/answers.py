"""Reading evaluated answers: one, a list, the worst by a signal, and those for a golden set."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from monitor.access.grants import Scope
from monitor.signals.registry import Signal, Source, scored_signals
from monitor.store.dialects import Key, in_scope, matching, select_in_parts
from monitor.store.events.texts import load_questions_and_answers
from monitor.store.review.labels import load_labels
from monitor.store.review.own_scores import scores_of
from monitor.store.review.queue import labels_differ, of_answer
from monitor.store.schema.review_tables import labels, review_queue
from monitor.store.schema.tables import ScoringPurpose, evaluations, exchanges, votes

GoldenCategory = Literal["reviewed", "voted_down", "flagged"]

# The numbers that a scorer gives an answer, in the order of its page.
SCORES = dict.fromkeys(
    (
        *("faithfulness", "answer_relevancy", "hallucination_probability", "context_relevancy"),
        *("context_usage", "contextual_accuracy", "citation_accuracy", "context_similarity"),
        *(signal.sort_field for signal in scored_signals().values()),
    )
).keys()


def load_evaluation(connection: sa.Connection, key: Key) -> sa.RowMapping | None:
    """The answer's evaluation. It has two only if the sample's never reached a scorer."""
    query = evaluations.select().filter_by(service=key[0], event_id=key[1])
    rows = connection.execute(query).mappings()
    return max(rows, key=lambda row: row["reason"] == ScoringPurpose.REVIEW, default=None)


def load_vote(connection: sa.Connection, key: Key) -> sa.RowMapping | None:
    query = votes.select().filter_by(service=key[0], event_id=key[1])
    return connection.execute(query).mappings().first()


def list_answers(connection: sa.Connection, evaluation_ids: Sequence[int]) -> list[dict[str, Any]]:
    """What a list shows of each answer, in the order given. One that has expired is left out."""
    query = sa.select(
        evaluations.c.id.label("evaluation_id"),
        evaluations.c.event_id.label("id"),
        evaluations.c.event_time.label("timestamp"),
        *evaluations.c["service", "outcome", "labels", "latency_ms", "trace_id", *SCORES],
        *evaluations.c["truncated", "empty"],
        of_answer(votes.c.rating, evaluations).label("rating"),
        labels_differ(evaluations).label("disagreed"),
    )
    rows = connection.execute(query.where(evaluations.c.id.in_(evaluation_ids)))
    answers = _completed(connection, [row._asdict() for row in rows])
    found = {answer["evaluation_id"]: answer for answer in answers}
    return [found[one] for one in evaluation_ids if one in found]


def list_exchanges(connection: sa.Connection, keys: Sequence[Key]) -> list[dict[str, Any]]:
    """As `list_answers`, for answers that our scorer may not have seen."""
    scored = select_in_parts(
        connection, sa.select(review_queue.c.evaluation_id), matching(review_queue, keys)
    )
    answers = list_answers(connection, [row.evaluation_id for row in scored])
    query = sa.select(
        exchanges.c.event_id.label("id"),
        exchanges.c.event_time.label("timestamp"),
        *exchanges.c["service", "details", "truncated", "empty"],
        of_answer(votes.c.rating, exchanges).label("rating"),
        labels_differ(exchanges).label("disagreed"),
    )
    others = set(keys) - {(answer["service"], answer["id"]) for answer in answers}
    unscored = [
        dict.fromkeys(("evaluation_id", "outcome", *SCORES))
        | row._asdict()
        | {"labels": row.details["labels"], "trace_id": row.details.get("trace_id")}
        | {"latency_ms": row.details["latency_ms"].get("total")}
        for row in select_in_parts(connection, query, matching(exchanges, others))
    ]
    answers += _completed(connection, unscored)
    found = {(answer["service"], answer["id"]): answer for answer in answers}
    return [found[key] for key in keys if key in found]


def _completed(connection: sa.Connection, answers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add each one's text, reviewers and own scores."""
    keys = [(answer["service"], answer["id"]) for answer in answers]
    texts = load_questions_and_answers(connection, keys)
    reviews, scores = load_labels(connection, keys), scores_of(connection, keys)
    for key, answer in zip(keys, answers, strict=True):
        answer["query"], answer["answer"] = texts.get(key, (None, None))
        authors = [label.author for label in reviews.get(key, ())]
        answer["reviewer"] = authors[-1] if authors else None
        answer["reviewers"] = list(dict.fromkeys(authors))
        answer["scores"] = scores.get(key, {})
    return answers


def rank_worst(
    connection: sa.Connection,
    service: str,
    signal: Signal,
    period: tuple[float, float | None],
    among_latest: int,
) -> sa.Result[*tuple[Any, ...]]:
    """Evaluations, worst by `signal` first: `id`, `labels`, `question_key`, the number `ranked`."""
    columns, (since, until) = evaluations.c, period
    order = {}  # Whether each column is worst when high.
    conditions = [columns.service == service, columns.event_time >= since]
    if until is not None:
        conditions.append(columns.event_time <= until)
    if signal.source is Source.FEEDBACK:
        conditions.append(of_answer(votes.c.rating, evaluations) == "down")
        conditions.append(columns.scored_at.is_not(None))
    elif signal.outcome:
        conditions.append(columns.outcome == signal.outcome.value)
    elif signal.source is Source.ENDINGS:
        conditions.append(columns[signal.field].is_(True))
        conditions.append(columns.scored_at.is_not(None))
    else:
        conditions.append(columns[signal.field].is_not(None))
        order[signal.field] = signal.lower_is_better
    if signal.source is Source.TRAFFIC:  # Or a shed answer that was scored later would come twice.
        conditions.append(columns.reason == ScoringPurpose.SAMPLE.value)
    order.setdefault(signal.sort_field, False)
    order |= {"hallucination_probability": True, "event_time": True, "id": True}
    query = sa.select(*columns["labels", "question_key", *order]).where(*conditions)
    latest = query.order_by(columns.event_time.desc()).limit(among_latest).subquery().c
    keys = [latest[name].desc() if high else latest[name].asc() for name, high in order.items()]
    ranked = sa.select(
        *latest["id", "labels", "question_key"], sa.func.count().over().label("ranked")
    )
    return connection.execute(ranked.order_by(*(key.nulls_last() for key in keys)))


def golden_keys(
    connection: sa.Connection, category: GoldenCategory, scope: Scope, since: float
) -> list[Key]:
    """The answers that were reviewed, voted down or flagged since then, newest first."""
    time, condition = {
        "reviewed": (labels.c.labelled_at, sa.true()),
        "voted_down": (votes.c.event_time, votes.c.rating == "down"),
        "flagged": (evaluations.c.event_time, evaluations.c.hallucinated.is_(True)),
    }[category]
    query = sa.select(*time.table.c["service", "event_id"]).where(condition, time >= since)
    query = query.where(*in_scope(time.table.c.service, scope))
    rows = connection.execute(query.order_by(time.desc(), time.table.c.event_id))
    return list(dict.fromkeys((row.service, row.event_id) for row in rows))
