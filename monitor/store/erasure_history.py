"""The record of who made each erasure."""

from typing import Any

import sqlalchemy as sa

from monitor.access.grants import Scope
from monitor.store.dialects import in_scope
from monitor.store.erasure import Subject
from monitor.store.schema.upkeep_tables import erasure_history


def record_erasure(
    connection: sa.Connection, subject: Subject, erased: int, author: str | None, now: float
) -> None:
    row = {"service": subject.service, "field": subject.field, "erased": erased, "author": author}
    connection.execute(erasure_history.insert(), row | {"erased_at": now})


def latest_erasures(
    connection: sa.Connection, scope: Scope, before: int | None, limit: int
) -> list[dict[str, Any]]:
    """Newest first. One that was of every service is only in the scope of all."""
    columns = erasure_history.c
    query = erasure_history.select().where(*in_scope(columns.service, scope))
    query = query if before is None else query.where(columns.id < before)
    rows = connection.execute(query.order_by(columns.id.desc()).limit(limit))
    return [dict(row) for row in rows.mappings()]
