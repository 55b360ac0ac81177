"""Opening SQLite or PostgreSQL with the options that durability and recovery depend on."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa

from monitor.errors import UserError
from monitor.store.waits import ANSWER_SECONDS

WRITES = "rag_monitor_writes"  # An execution option: this transaction will write.

_URL_FORM = "The store's URL must look like postgresql://user@host:5432/name."
_POSTGRES_DEFAULTS = {
    "application_name": "rag-monitor",
    "connect_timeout": "5",
    # Without these, a server that vanishes leaves a statement waiting for a quarter of an hour.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_PREPARED_AFTER = "5"  # The driver's default.
# These work only on an empty file, and setting auto_vacuum takes the write lock.
_NEW_FILE_PRAGMAS = (
    "page_size = 8192",  # At the default, a text of 2 to 4 KB has a page to itself.
    "auto_vacuum = INCREMENTAL",
)
_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # An offset is committed next, so a power cut must not undo the write.
    "secure_delete = ON",
    "journal_size_limit = 134217728",
)
_CHECKPOINT_AFTER_BYTES = 96 * 2**20
_BUSY_SECONDS = 20
_CHECKPOINT_WAIT_MS = 250  # Writers wait while a checkpoint does.
_WRITER_CACHE_KIB = 65536  # The index of about a million ids.


def to_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def create_engine(location: str) -> sa.Engine:
    """An engine for a path, a sqlite:/// URL or a postgresql:// URL. Nothing connects yet."""
    # Parameters are users' text, which must stay out of error messages.
    options = {
        "hide_parameters": True,
        "json_serializer": to_json,
        "json_deserializer": orjson.loads,
    }
    # The store's name is logged, so a password must never be taken for a part of it.
    if "://" not in location:
        if "password=" in location.lower():
            raise UserError(_URL_FORM)
        return _sqlite(location, options)
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise UserError(_URL_FORM) from None
    if url.get_backend_name() == "sqlite":
        return _sqlite(url.database or "", options)
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            f"The store cannot be {url.get_backend_name()}. "
            "Give the path of an SQLite file, or a postgresql:// URL."
        )
    if "@" in f"{url.host}{url.database}":
        raise UserError(f"{_URL_FORM} Write an @ in the password as %40.")
    return _postgres(url, options)


def _postgres(url: sa.URL, options: dict[str, Any]) -> sa.Engine:
    query = {**_POSTGRES_DEFAULTS, **url.query}
    threshold = query.pop("prepare_threshold", None)  # The driver would take it as text, and fail.
    url = url.set(drivername="postgresql+psycopg", query=query)
    try:
        engine = sa.create_engine(url, pool_pre_ping=True, pool_size=4, max_overflow=4, **options)
    except ImportError:
        raise UserError(
            "PostgreSQL needs the `postgres` extra: pip install '.[postgres]' in the checkout."
        ) from None
    sa.event.listen(engine, "do_connect", _connect_postgres)
    sa.event.listen(engine, "checkin", _expect_quick_answers)
    # First, since SQLAlchemy's own look at a new server could prepare a statement.
    configure = partial(_configure_postgres, _read_threshold(threshold))
    sa.event.listen(engine, "connect", configure, insert=True)
    return engine


def _connect_postgres(_dialect: Any, _record: Any, arguments: Any, options: Any) -> Any:
    from monitor.store.postgres_connection import BoundedConnection

    return BoundedConnection.open(*arguments, **options)


def _expect_quick_answers(connection: Any, _record: Any) -> None:
    if connection is not None:  # It is, once it has failed.
        connection.patience = ANSWER_SECONDS


def _read_threshold(given: object) -> int | None:
    """After how many runs a statement is prepared, or None for never."""
    text = _PREPARED_AFTER if given is None else str(given).lower()
    if text != "none" and not text.isdecimal():
        raise UserError("`prepare_threshold` in the store's URL must be a number, or none.")
    return None if text == "none" else int(text)


def _configure_postgres(threshold: int | None, connection: Any, _record: Any) -> None:
    """Prepare statements only on a direct connection: a pooler swaps the session behind it."""
    [session] = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    # A pooler greets its clients with a process id of its own making.
    connection.prepare_threshold = threshold if session == connection.info.backend_pid else None


def create_sqlite_writer(location: str) -> sa.Engine:
    """An engine for writes alone: a connection drops its page cache when another has written."""
    engine = create_engine(location)
    pragma = f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}"
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute(pragma))
    return engine


def empty_sqlite_log(engine: sa.Engine) -> bool:
    """Move the write-ahead log into the store and cut it to nothing. False if a reader needs it."""
    with closing(engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
        cursor.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            [(is_blocked, _, _)] = cursor.fetchall()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    return not is_blocked


def _sqlite(path: str, options: dict[str, Any]) -> sa.Engine:
    if path in ("", ":memory:"):
        raise UserError("The store must be a file, or a restart would lose it. Give it a path.")
    url = sa.URL.create("sqlite", database=str(Path(path).expanduser()))
    engine = sa.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, **options)
    sa.event.listen(engine, "connect", _configure_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    sa.event.listen(engine, "handle_error", _overflow_as_data_error)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # The driver's own BEGIN comes late, and never for DDL.
    is_new = connection.execute("PRAGMA page_count").fetchone()[0] == 0
    for pragma in (*(_NEW_FILE_PRAGMAS if is_new else ()), *_SQLITE_PRAGMAS):
        connection.execute(f"PRAGMA {pragma}")
    [page_size] = connection.execute("PRAGMA page_size").fetchone()
    connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_AFTER_BYTES // page_size}")


def _overflow_as_data_error(context: sa.engine.ExceptionContext) -> None:
    # For an integer past 64 bits the driver raises a plain OverflowError, as a bug of ours might.
    if isinstance(context.original_exception, OverflowError):
        raise sa.exc.DataError(context.statement, None, context.original_exception)


def _begin_sqlite(connection: sa.Connection) -> None:
    # A reader that turns writer fails at once if another has written; IMMEDIATE waits its turn.
    writes = connection.get_execution_options().get(WRITES)
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
