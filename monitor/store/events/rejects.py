"""The latest records that could not be read, kept so that their producer can be fixed."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from monitor.access.grants import covers
from monitor.events.rejects import Reject
from monitor.store.dialects import insert_new
from monitor.store.schema.tables import rejects

KEPT_REJECTS = 1000


def rejected_positions(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(rejects.c.position)))


def save_rejects(
    connection: sa.Connection, with_excerpts: Sequence[tuple[Reject, str | None]], now: float
) -> None:
    """Add the rejects, and delete all but the latest `KEPT_REJECTS`."""
    rows = [
        {
            "received_at": now,
            "position": reject.position,
            "reason": reject.reason.value,
            "cause": reject.cause,
            "excerpt": excerpt,
            "services": reject.services and sorted(reject.services),
        }
        for reject, excerpt in with_excerpts
    ]
    insert_new(connection, rejects, rows)
    newest_first = sa.select(rejects.c.id).order_by(rejects.c.id.desc())
    first_surplus = newest_first.offset(KEPT_REJECTS).limit(1).scalar_subquery()
    connection.execute(rejects.delete().where(rejects.c.id <= first_surplus))


def latest_rejects(connection: sa.Connection, limit: int) -> list[dict[str, Any]]:
    query = rejects.select().order_by(rejects.c.id.desc()).limit(limit)
    rows = connection.execute(query).mappings()
    return [
        dict(row) | {"services": row["services"] and frozenset(row["services"])} for row in rows
    ]


def erase_excerpts(connection: sa.Connection, service: str | None) -> None:
    """Remove those that may hold this service's text, or else all."""
    query = sa.select(*rejects.c["id", "services"]).where(rejects.c.excerpt.is_not(None))
    rows = connection.execute(query)
    ids = [row.id for row in rows if service is None or covers(row.services, service)]
    connection.execute(rejects.update().where(rejects.c.id.in_(ids)).values(excerpt=None))
