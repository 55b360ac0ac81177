"""Saving and reading audits and their draws."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from monitor.access.grants import Scope
from monitor.scoring.results import Outcome
from monitor.stats.audit import AuditEstimate, Pool
from monitor.store.dialects import in_scope, lock
from monitor.store.review.queue import of_answer
from monitor.store.schema.review_tables import audit_draws as draws
from monitor.store.schema.review_tables import audits
from monitor.store.schema.tables import ScoringPurpose, evaluations, texts


@dataclass(frozen=True)
class Audit:
    id: str
    service: str
    since: float
    until: float
    author: str
    pool: Pool
    estimate: AuditEstimate | None = None


def load_pool(connection: sa.Connection, service: str, since: float) -> Sequence[Sequence[Any]]:
    """Every scored answer of the sample that still has its text."""
    columns = ("event_id", "event_time", "hallucination_probability", "hallucinated", "inclusion")
    has_text = of_answer(texts.c.event_id, evaluations).is_not(None)
    return connection.execute(
        sa.select(*evaluations.c[columns])
        .filter_by(
            service=service, reason=ScoringPurpose.SAMPLE.value, outcome=Outcome.SCORED.value
        )
        .where(evaluations.c.event_time >= since, has_text)
    ).all()


def save_audit(connection: sa.Connection, audit: Audit, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(audits.insert(), asdict(audit))
    connection.execute(draws.insert(), rows)


def find_audit(connection: sa.Connection, audit_id: str) -> Audit | None:
    return next(iter(_load(connection, audits.select().filter_by(id=audit_id))), None)


def latest_audits(
    connection: sa.Connection, limit: int | None, after: Audit | None = None, scope: Scope = None
) -> list[Audit]:
    """Newest first, going on from `after` if it is given."""
    query = audits.select().order_by(audits.c.until.desc(), audits.c.id.desc()).limit(limit)
    query = query.where(*in_scope(audits.c.service, scope))
    if after is not None:
        query = query.where(sa.tuple_(audits.c.until, audits.c.id) < (after.until, after.id))
    return _load(connection, query)


def latest_estimates(
    connection: sa.Connection, service: str | None = None, until: float | None = None
) -> dict[str, Audit]:
    """Each service's latest audit that has enough labels, of those started by `until`."""
    query = audits.select().where(audits.c.estimate.is_not(None)).order_by(audits.c.until)
    query = query if until is None else query.where(audits.c.until <= until)
    found = _load(connection, query.filter_by(service=service) if service else query)
    return {audit.service: audit for audit in found}


def save_estimate(connection: sa.Connection, audit_id: str, estimate: AuditEstimate | None) -> None:
    values = {"estimate": estimate and asdict(estimate)}
    connection.execute(audits.update().filter_by(id=audit_id), values)


def load_draws(
    connection: sa.Connection, /, audit_id: str, **equal: Any
) -> Sequence[sa.RowMapping]:
    """An audit's draws in order: those whose columns have the values in `equal`."""
    query = draws.select().filter_by(audit_id=audit_id, **equal).order_by(draws.c.position)
    return connection.execute(query).mappings().all()


def lock_audit(connection: sa.Connection, audit_id: str) -> None:
    lock(connection, f"audit {audit_id}")


def update_draws(connection: sa.Connection, audit_id: str, event_id: str, **values: Any) -> None:
    """Change every draw of an answer. One that was drawn twice is read once, and counts twice."""
    connection.execute(draws.update().filter_by(audit_id=audit_id, event_id=event_id), values)


def _load(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Audit]:
    found = []
    for row in connection.execute(query):
        pool, estimate = Pool(**row.pool), row.estimate and AuditEstimate(**row.estimate)
        found.append(Audit(row.id, row.service, row.since, row.until, row.author, pool, estimate))
    return found
