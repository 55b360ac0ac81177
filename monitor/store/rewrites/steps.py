"""The next step of the rewrites: one short transaction, which any replica or command may take."""

from typing import Any

import sqlalchemy as sa

from monitor.store.dialects import is_sqlite, try_lock
from monitor.store.failures import LOCK_TIMEOUT, sqlstate
from monitor.store.rewrites import postgres, sqlite
from monitor.store.rewrites.requests import LOG, finish, personal_tables, request
from monitor.store.schema.upkeep_tables import rewrites

# Ingest queues behind a lock that we wait for. It is also under the server's `deadlock_timeout`,
# so that in a deadlock it is we who give way.
_LOCK_TIMEOUT = "400ms"
_DEADLOCK, _DISK_FULL = "40P01", "53100"


class TableInUseError(Exception):
    """A long transaction, such as a backup's, has the table open."""


class NoRoomError(Exception):
    """The disk has no room for the copy of a table."""


def take_step(connection: sa.Connection, now: float) -> bool:
    """False if there was none to take, or another replica is taking it."""
    if not try_lock(connection, "rewrites"):
        return False
    if not is_sqlite(connection):
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
    rows = connection.execute(rewrites.select().where(rewrites.c.name != LOG)).all()
    # One at a time, so that there is never more than one copy. Text goes first.
    rows = sorted(rows, key=lambda row: (not row.progress, row.requested_at, row.name != "texts"))
    try:
        return any(_advance(connection, row, now) for row in rows)
    except sa.exc.DBAPIError as error:
        if sqlstate(error) in (LOCK_TIMEOUT, _DEADLOCK):
            raise TableInUseError from None
        if sqlstate(error) == _DISK_FULL:
            raise NoRoomError from None
        raise


def _advance(connection: sa.Connection, row: Any, now: float) -> bool:
    table = next((one for one in personal_tables() if one.name == row.name), None)
    start = {"requests": row.requests, "started_at": now}
    progress = dict(row.progress or start)
    if table is None:  # A migration has dropped it.
        is_done = True
    elif is_sqlite(connection):
        is_done = sqlite.advance(connection, row.name, progress)
        request(connection, [LOG], row.requested_at)
    elif postgres.can_replace(connection, row.name):
        progress.pop("filenode", None)
        is_done = postgres.advance(connection, table, progress)
    else:
        filenode = postgres.filenode(connection, row.name)
        is_done = progress.get("filenode", filenode) != filenode
        if not is_done:  # It waits for a rewrite by hand, which will serve all erasures so far.
            if progress.get("stage"):
                postgres.drop_copy(connection, row.name)
            if (progress.get("filenode"), progress["requests"]) != (filenode, row.requests):
                _save(connection, row.name, start | {"filenode": filenode})
            return False
    if is_done:
        finish(connection, row.name, progress["requests"], progress["started_at"])
    else:
        _save(connection, row.name, progress)
    return True


def _save(connection: sa.Connection, name: str, progress: dict[str, Any]) -> None:
    connection.execute(rewrites.update().where(rewrites.c.name == name), {"progress": progress})
