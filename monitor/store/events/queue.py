"""The scoring queue. A scorer leases rows, and may write a result only while it holds the lease."""

import secrets
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from monitor.events.joining import Joined
from monitor.events.questions import question_key
from monitor.events.redaction.custom import is_withheld
from monitor.events.schema import Content
from monitor.scoring.results import Outcome, Score
from monitor.signals.sketches import AnswerSketch
from monitor.store.dialects import Key, insert_new, select_keys
from monitor.store.documents.recording import record_scored
from monitor.store.events.exchanges import load_exchanges, with_unknown_contexts
from monitor.store.events.summaries import summarise
from monitor.store.events.texts import delete_texts, keep_longer, load_texts
from monitor.store.review.queue import add_answers
from monitor.store.schema.tables import Keep, ScoringPurpose, evaluations, texts

_WAITING = evaluations.c.outcome.is_(None)
_SCORE_COLUMNS = [field.name for field in fields(Score) if field.name in evaluations.c]


@dataclass(frozen=True, slots=True)
class Job:
    """An answer that is leased to a scorer."""

    id: int
    service: str
    event_id: str
    purpose: ScoringPurpose
    event_time: float
    backfill: bool
    inclusion: float
    labels: dict[str, str]
    trace_id: str | None
    span_id: str | None
    attempts: int  # This one included.
    content: Content | None
    contexts_unknown: bool = False
    drift_pending: bool = True  # False outside the ordinary sample, as for a canary's extra scores.


class Waiting(NamedTuple):
    """An answer that no scorer holds."""

    id: int
    service: str
    backfill: bool
    attempts: int
    received_at: float
    lease_until: float | None  # When its latest attempt ended.


@dataclass(frozen=True, slots=True)
class Lease:
    token: str
    jobs: list[Job]


_JOB_COLUMNS = [field.name for field in fields(Job) if field.name in evaluations.c]


def evaluation_row(
    joined: Joined,
    purpose: ScoringPurpose,
    inclusion: float,
    backfill: bool,
    outcome: Outcome | None,
    now: float,
) -> dict[str, Any]:
    return {
        "service": joined.service,
        "event_id": joined.id,
        "reason": purpose.value,
        "received_at": now,
        "event_time": min(joined.event_time, now),
        "backfill": backfill,
        "inclusion": inclusion,
        "labels": joined.labels,
        "session_id": joined.session_id,
        "trace_id": joined.trace_id,
        "span_id": joined.span_id,
        "latency_ms": joined.latency_ms.get("total"),
        "drift_pending": purpose == ScoringPurpose.SAMPLE and outcome is None,
        "outcome": outcome and outcome.value,
        **joined.ending._asdict(),
    }


def enqueue(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_new(connection, evaluations, rows)
    summarise(connection, rows)


def backlog(connection: sa.Connection) -> dict[bool, int]:
    """Answers that wait for a scorer: fresh ones under False, backfill under True."""
    query = sa.select(evaluations.c.backfill, sa.func.count()).where(_WAITING)
    counts = connection.execute(query.group_by(evaluations.c.backfill))
    return {False: 0, True: 0} | dict(counts.all())


def backlog_by_service(connection: sa.Connection, backfill: bool) -> dict[str, int]:
    # Adding "" keeps the planner from walking an index of all rows in the order of their service.
    service = (evaluations.c.service + sa.literal_column("''")).label("name")
    query = sa.select(service, sa.func.count()).where(_WAITING, evaluations.c.backfill == backfill)
    return dict(connection.execute(query.group_by(service)).all())


def request_review(connection: sa.Connection, keys: Collection[Key], now: float) -> list[Key]:
    """Queue answers outside the random sample. Gives those that had text and no score coming."""
    wanted = select_keys(connection, texts, keys, texts.c.answer.is_not(None))
    is_given_up = evaluations.c.outcome.in_([Outcome.SHED.value, Outcome.INCOMPLETE.value])
    wanted -= select_keys(connection, evaluations, wanted, _WAITING | ~is_given_up)
    stored = load_exchanges(connection, wanted)
    queued = [key for key in sorted(stored) if stored[key].joined.is_complete]
    rows = [
        evaluation_row(stored[key].joined, ScoringPurpose.REVIEW, 1, False, None, now)
        for key in queued
    ]
    enqueue(connection, rows)
    keep_longer(connection, queued, Keep.EVALUATED)
    return queued


def _is_free(now: float) -> sa.ColumnElement[bool]:
    return _WAITING & (evaluations.c.lease.is_(None) | (evaluations.c.lease_until < now))


def next_in_line(connection: sa.Connection, limit: int, now: float) -> list[Waiting]:
    """Each service's oldest free answers: this many for fresh, for backfill, and for each try."""
    line = evaluations.c["backfill", "attempts", "service"]
    place = sa.func.row_number().over(partition_by=line, order_by=evaluations.c.id).label("place")
    free = sa.select(*evaluations.c[Waiting._fields], place).where(_is_free(now)).subquery()
    query = sa.select(*free.c[Waiting._fields]).where(free.c.place <= limit)
    return [Waiting(*row) for row in connection.execute(query)]


def take_lease(
    connection: sa.Connection, limit: int, now: float, until: float, among: Collection[int] = ()
) -> Lease:
    """Lease the next answers, fresh ones before backfill, and of these ids if any are given."""
    free = evaluations.select().where(_is_free(now))
    rows = connection.execute(
        (free.where(evaluations.c.id.in_(among)) if among else free)
        .order_by(evaluations.c.backfill, evaluations.c.id)
        .limit(limit)
        .with_for_update(skip_locked=True)
    ).all()
    # An answer from a batch that failed is tried alone, so that only the guilty one is blamed.
    rows = rows[:1] if rows and rows[0].attempts else [row for row in rows if not row.attempts]
    token = secrets.token_hex(8)
    if rows:
        connection.execute(
            evaluations.update()
            .where(evaluations.c.id.in_([row.id for row in rows]))
            .values(lease=token, lease_until=until, attempts=evaluations.c.attempts + 1)
        )
    return Lease(token, jobs_of(connection, rows))


def jobs_of(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[Job]:
    """Rows of `evaluations`, each with its text, as their next attempt."""
    contents = load_texts(connection, [(row.service, row.event_id) for row in rows])
    contents = {key: content for key, content in contents.items() if not is_withheld(content)}
    unknown = with_unknown_contexts(connection, contents)
    jobs = []
    for row in rows:
        columns = {name: getattr(row, name) for name in _JOB_COLUMNS}
        columns["attempts"] += 1
        key = row.service, row.event_id
        columns |= {"content": contents.get(key), "contexts_unknown": key in unknown}
        jobs.append(Job(**columns, purpose=ScoringPurpose(row.reason)))
    return jobs


def _held(lease: Lease) -> sa.Update:
    return evaluations.update().where(
        evaluations.c.id.in_([job.id for job in lease.jobs]), evaluations.c.lease == lease.token
    )


def extend_lease(connection: sa.Connection, lease: Lease, until: float) -> None:
    connection.execute(_held(lease).values(lease_until=until))


def give_up_lease(
    connection: sa.Connection, lease: Lease, attempts: Mapping[int, int], now: float
) -> None:
    """Hand the answers back, each with the number of attempts that is to count, by its id."""
    for count in set(attempts.values()):
        ids = [job for job, own in attempts.items() if own == count]
        held = _held(lease).where(evaluations.c.id.in_(ids))
        connection.execute(held.values(lease=None, lease_until=now, attempts=count))


def finish_lease(
    connection: sa.Connection,
    lease: Lease,
    scores: Sequence[Score],
    keep_text: bool | Collection[str],
    now: float,
    sketches: Mapping[int, AnswerSketch | None] | None = None,
) -> list[tuple[Job, Score]]:
    """Write the results. Gives those that were written: a lost lease writes nothing.

    `keep_text` is for all, or names the services that keep theirs. `sketches` are by the job's id.
    """
    written, results = [], []
    is_held = (evaluations.c.id == sa.bindparam("job")) & (evaluations.c.lease == lease.token)
    write = evaluations.update().where(is_held)
    for job, score in zip(lease.jobs, scores, strict=True):
        values = score_columns(score) | {"scored_at": now, "lease": None, "lease_until": None}
        values["sketch"] = asdict(sketch) if (sketch := (sketches or {}).get(job.id)) else None
        values["question_key"] = question_key(job.content.query) if job.content else None
        if connection.execute(write, values | {"job": job.id}).rowcount:
            written.append((job, score))
            known = {name: getattr(job, name) for name in _JOB_COLUMNS}
            results.append(known | values | {"reason": job.purpose})
    add_answers(connection, results)
    summarise(connection, results)
    record_scored(connection, {job.id: job.content.contexts for job, _ in written if job.content})
    if keep_text is not True:
        keys = [(job.service, job.event_id) for job, _ in written]
        delete_texts(connection, [key for key in keys if key[0] not in (keep_text or ())])
    return written


def score_columns(score: Score) -> dict[str, Any]:
    claims = [asdict(claim) for claim in score.claims]
    for claim in claims:
        del claim["text"]
    embedding = score.query_embedding
    return {name: getattr(score, name) for name in _SCORE_COLUMNS} | {
        "outcome": score.outcome.value,
        "claims": claims,
        "query_embedding": struct.pack(f"<{len(embedding)}e", *embedding) if embedding else None,
    }
