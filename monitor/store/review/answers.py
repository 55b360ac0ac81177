"""Reading evaluated answers: one, a list, the worst by a signal, and those for a golden set."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from monitor.signals.registry import Signal, Source, scored_signals
from monitor.store.dialects import Key
from monitor.store.events.texts import load_questions_and_answers
from monitor.store.review.labels import load_labels
from monitor.store.review.queue import labels_differ, of_answer
from monitor.store.schema.review_tables import labels
from monitor.store.schema.tables import ScoringPurpose, evaluations, votes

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
    rows = connection.execute(query.where(evaluations.c.id.in_(evaluation_ids))).all()
    texts = load_questions_and_answers(connection, [(row.service, row.id) for row in rows])
    reviews = load_labels(connection, [(row.service, row.id) for row in rows])
    found = {}
    for row in rows:
        question, answer = texts.get((row.service, row.id), (None, None))
        found[row.evaluation_id] = row._asdict() | {"query": question, "answer": answer}
        authors = [label.author for label in reviews.get((row.service, row.id), ())]
        found[row.evaluation_id] |= {
            "reviewer": authors[-1] if authors else None,
            "reviewers": list(dict.fromkeys(authors)),
        }
    return [found[one] for one in evaluation_ids if one in found]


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
    connection: sa.Connection, category: GoldenCategory, service: str | None, since: float
) -> list[Key]:
    """The answers that were reviewed, voted down or flagged since then, newest first."""
    time, condition = {
        "reviewed": (labels.c.labelled_at, sa.true()),
        "voted_down": (votes.c.event_time, votes.c.rating == "down"),
        "flagged": (evaluations.c.event_time, evaluations.c.hallucinated.is_(True)),
    }[category]
    query = sa.select(*time.table.c["service", "event_id"]).where(condition, time >= since)
    if service:
        query = query.filter_by(service=service)
    rows = connection.execute(query.order_by(time.desc(), time.table.c.event_id))
    return list(dict.fromkeys((row.service, row.event_id) for row in rows))
