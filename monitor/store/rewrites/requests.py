"""Which tables wait to be rewritten. The store keeps the list, so a restart loses nothing."""

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import sqlalchemy as sa

from monitor.store import schema
from monitor.store.dialects import insert, is_sqlite
from monitor.store.schema.tables import metadata
from monitor.store.schema.upkeep_tables import rewrites

LOG = "write-ahead log"  # SQLite's. It is listed like a table.

# A table with a column of one of these names is rewritten, and the column is never sampled.
PERSONAL_COLUMNS = frozenset(
    {
        *("query", "answer", "contexts", "history", "content", "comment", "reference", "note"),
        *("excerpt", "session_id", "user_id", "query_embedding", "question_key", "open_end"),
    }
)


@dataclass(frozen=True)
class Pending:
    """What may still hold erased bytes."""

    names: list[str]
    since: float
    by_hand: list[str]  # Those that only the database's administrator can rewrite.

    @property
    def is_for_administrator(self) -> bool:
        return self.names == self.by_hand


@cache
def personal_tables() -> list[sa.Table]:
    for module in pkgutil.iter_modules(schema.__path__):
        importlib.import_module(f"{schema.__name__}.{module.name}")
    return [table for table in metadata.sorted_tables if PERSONAL_COLUMNS & set(table.c.keys())]


def request_rewrites(connection: sa.Connection, now: float) -> None:
    """Call it last in each transaction that erases."""
    names = [table.name for table in personal_tables()]
    request(connection, [*names, LOG] if is_sqlite(connection) else names, now)


def request(connection: sa.Connection, names: Iterable[str], now: float) -> None:
    upsert = insert(connection, rewrites).on_conflict_do_update(
        index_elements=rewrites.primary_key, set_={"requests": rewrites.c.requests + 1}
    )
    rows = [{"name": name, "requested_at": now, "requests": 1} for name in sorted(names)]
    connection.execute(upsert, rows)


def finish(connection: sa.Connection, name: str, requests: int, started_at: float) -> None:
    """Strike a table off, unless an erasure came after its rewrite had started."""
    is_it = rewrites.c.name == name
    connection.execute(rewrites.delete().where(is_it, rewrites.c.requests == requests))
    connection.execute(
        rewrites.update().where(is_it), {"progress": None, "requested_at": started_at}
    )


def log_requests(connection: sa.Connection) -> int | None:
    """The count to give `finish` once SQLite's log is empty. None if nothing waits for that."""
    query = sa.select(rewrites.c.requests).where(rewrites.c.name == LOG)
    requests: int | None = connection.scalar(query)
    return requests


def pending(connection: sa.Connection) -> Pending | None:
    rows = connection.execute(rewrites.select().order_by(rewrites.c.name)).all()
    if not rows:
        return None
    by_hand = [row.name for row in rows if row.progress and "filenode" in row.progress]
    return Pending([row.name for row in rows], min(row.requested_at for row in rows), by_hand)
