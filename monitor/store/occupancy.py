"""Telling whether another rag-monitor has the store open."""

import sqlite3
from contextlib import closing

import sqlalchemy as sa

_OTHER_SESSIONS = sa.text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND usename = current_user AND application_name = current_setting('application_name') "
    "AND pid <> pg_backend_pid()"
)


def is_sqlite_in_use(path: str) -> bool:
    """Whether any connection is open, even an idle one: in WAL mode, each holds a shared lock."""
    with closing(sqlite3.connect(path, timeout=0)) as probe:
        try:
            probe.execute("PRAGMA locking_mode = EXCLUSIVE")
            probe.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def is_postgres_in_use(connection: sa.Connection) -> bool:
    return bool(connection.scalar(_OTHER_SESSIONS))
