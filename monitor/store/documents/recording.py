"""Recording which documents each answer drew on. None of it runs during ingest."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from monitor.events.documents import document_key, document_names
from monitor.events.joining import COMPLETE_PARTS
from monitor.events.schema import Context
from monitor.scoring.results import Outcome
from monitor.store.dialects import Key, insert, insert_new, matching, select_in_parts
from monitor.store.engines import to_json
from monitor.store.events.texts import load_texts
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.tables import ScoringPurpose, evaluations, exchanges, texts, votes

Contexts = Mapping[Key, Sequence[Context]]

_RESULT = (
    *evaluations.c["id", "service", "event_id", "reason", "inclusion"],
    *evaluations.c["outcome", "hallucinated", "context_relevancy"],
)
_FROM_THE_EXCHANGE = ("service", "event_id", "received_at", "session_id", "user_id")
_UNSAMPLED = dict.fromkeys(("evaluation_id", "inclusion", "hallucinated", "gap"))


class Gap(StrEnum):
    """How an answer shows that the corpus had nothing for its question."""

    REFUSED = "refused"
    NO_CONTEXT = "no_context"
    IRRELEVANT = "irrelevant_context"


def record_scored(connection: sa.Connection, contexts: Mapping[int, Sequence[Context]]) -> None:
    """Record answers that have their result. `contexts` are by the id of the evaluation."""
    results = connection.execute(sa.select(*_RESULT).where(evaluations.c.id.in_(contexts))).all()
    keys = [(result.service, result.event_id) for result in results]
    rows = _rows(
        connection, {key: contexts[one.id] for key, one in zip(keys, results, strict=True)}
    )
    sampled, reviewed = [], []
    for key, result in zip(keys, results, strict=True):
        if key not in rows:
            continue
        if result.reason == ScoringPurpose.SAMPLE:
            scores = {"inclusion": result.inclusion, "hallucinated": result.hallucinated}
            sampled.append(rows[key] | scores | {"evaluation_id": result.id, "gap": _gap(result)})
        else:
            reviewed.append(rows[key] | {"is_impartial": False})
    _upsert(connection, sampled, ("is_impartial", *_UNSAMPLED))
    insert_new(connection, retrievals, reviewed)


def record_voted(connection: sa.Connection, keys: Collection[Key]) -> None:
    """Record answers that have a vote, from text that would be kept without the vote too."""
    rows = _rows(connection, _lock_contexts(connection, keys))
    _upsert(connection, list(rows.values()), ("is_impartial",))


def record_earlier(connection: sa.Connection, keys: Mapping[int, Key]) -> None:
    """Record answers that an earlier version scored, by the id of the evaluation."""
    found = _lock_contexts(connection, keys.values())
    record_scored(connection, {row: found[key] for row, key in keys.items() if key in found})


def unrecorded_votes(connection: sa.Connection, since: float) -> dict[Key, float]:
    """Whole answers with text whose vote, received since then, does not count yet.

    Each has the time at which the answer itself was received.
    """
    is_counted = sa.exists().where(_same(retrievals, votes), retrievals.c.is_impartial)
    query = sa.select(*votes.c["service", "event_id"], exchanges.c.received_at)
    query = query.join_from(votes, exchanges, _same(exchanges, votes))
    query = query.where(votes.c.received_at >= since, ~is_counted)
    query = query.where(
        exchanges.c.parts.in_(COMPLETE_PARTS), sa.exists().where(_same(texts, votes))
    )
    return {(row.service, row.event_id): row.received_at for row in connection.execute(query)}


def last_evaluation(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(evaluations.c.id))) or 0


def unrecorded_scores(connection: sa.Connection, first: int, last: int) -> dict[int, Key]:
    """The scored answers with text, in a range of evaluations, that have not been recorded."""
    is_review = evaluations.c.reason == ScoringPurpose.REVIEW.value
    has_result = is_review | retrievals.c.evaluation_id.is_not(None)
    query = sa.select(*evaluations.c["id", "service", "event_id"]).where(
        evaluations.c.id.between(first, last),
        evaluations.c.scored_at.is_not(None),
        ~sa.exists().where(_same(retrievals, evaluations), has_result),
        sa.exists().where(_same(texts, evaluations)),
    )
    return {row.id: (row.service, row.event_id) for row in connection.execute(query)}


def _lock_contexts(connection: sa.Connection, keys: Collection[Key]) -> Contexts:
    # With the lock, an erasure that deletes the text meanwhile waits, and then finds the new row.
    query = sa.select(*texts.c["service", "event_id"]).with_for_update(read=True, skip_locked=True)
    held = [tuple(row) for row in select_in_parts(connection, query, matching(texts, keys))]
    return {key: content.contexts for key, content in load_texts(connection, held).items()}


def _rows(connection: sa.Connection, contexts: Contexts) -> dict[Key, dict[str, Any]]:
    rows = {}
    for exchange in select_in_parts(connection, exchanges.select(), matching(exchanges, contexts)):
        key = exchange.service, exchange.event_id
        documents = dict.fromkeys(map(document_key, document_names(contexts[key])))
        rows[key] = {name: getattr(exchange, name) for name in _FROM_THE_EXCHANGE} | {
            "event_time": min(exchange.event_time, exchange.received_at),
            "documents": "".join(f"{document} " for document in documents),
            "labels": to_json(exchange.details.get("labels") or {}),
            "is_impartial": True,
            **_UNSAMPLED,
        }
    return rows


def _gap(result: Any) -> str | None:
    if result.outcome == Outcome.REFUSAL:
        return Gap.REFUSED.value
    if result.outcome == Outcome.NO_CONTEXT:
        return Gap.NO_CONTEXT.value
    # A greeting or a question back needs no context.
    is_unhelped = result.outcome == Outcome.SCORED and result.context_relevancy == 0
    return Gap.IRRELEVANT.value if is_unhelped else None


def _upsert(connection: sa.Connection, rows: list[dict[str, Any]], changed: Sequence[str]) -> None:
    statement = insert(connection, retrievals)
    changes = {name: statement.excluded[name] for name in changed}
    upsert = statement.on_conflict_do_update(index_elements=retrievals.primary_key, set_=changes)
    if rows:  # In order, so that replicas that write the same rows cannot deadlock.
        connection.execute(upsert, sorted(rows, key=lambda row: (row["service"], row["event_id"])))


def _same(table: sa.Table, other: sa.Table) -> sa.ColumnElement[bool]:
    return (table.c.service == other.c.service) & (table.c.event_id == other.c.event_id)
