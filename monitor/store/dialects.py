"""Building blocks of statements, the same for SQLite and PostgreSQL."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from hashlib import blake2b
from itertools import chain, count, islice, repeat
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from monitor.access.grants import Scope
from monitor.store.id_lists import is_among

Key = tuple[str, str]  # A service and an event id.
Values = Mapping[str, Any]  # By column.
Condition = sa.ColumnElement[bool]

_KEYS_PER_QUERY = 1024
_IDS_PER_QUERY = 5000
ROWS_PER_INSERT = 100


def is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if is_sqlite(connection) else postgresql.insert(table)


def insert_new(connection: sa.Connection, table: sa.Table, rows: Sequence[Values]) -> None:
    """Insert the rows whose keys the table does not have yet."""
    if rows:
        connection.execute(insert(connection, table).on_conflict_do_nothing(), rows)


def add_to_totals(
    connection: sa.Connection, table: sa.Table, amounts: Mapping[Any, tuple[float, ...]]
) -> None:
    """Add to the row of each primary key, or start it. The amounts are its other columns."""
    statement = insert(connection, table)
    sums = {c.name: c + statement.excluded[c.name] for c in table.c if not c.primary_key}
    upsert = statement.on_conflict_do_update(index_elements=table.primary_key, set_=sums)
    names = table.c.keys()
    # In order, so that replicas that add to the same rows cannot deadlock.
    if rows := [dict(zip(names, key + amounts[key], strict=True)) for key in sorted(amounts)]:
        connection.execute(upsert, rows)


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[tuple[Any, ...]],
    overwrite: bool = False,
    columns: tuple[str, ...] | None = None,
) -> None:
    """Insert tuples of these columns, or of all, with JSON as text, at the driver's own speed."""
    if not rows:
        return
    statement = partial(_insert_statement, table, columns, overwrite, is_sqlite(connection))
    # Many rows a statement, since the driver gives up the GIL for each statement and must then
    # wait to get it back. Only two shapes of statement, so that both stay prepared.
    whole = len(rows) - len(rows) % ROWS_PER_INSERT
    with _native_marks(connection):
        if whole:
            starts = range(0, whole, ROWS_PER_INSERT)
            flat = [tuple(chain.from_iterable(rows[n : n + ROWS_PER_INSERT])) for n in starts]
            connection.exec_driver_sql(statement(ROWS_PER_INSERT), flat)
        if whole < len(rows):
            connection.exec_driver_sql(statement(1), list(rows[whole:]))


@cache
def _insert_statement(
    table: sa.Table, columns: tuple[str, ...] | None, overwrite: bool, for_sqlite: bool, rows: int
) -> str:
    names = [f'"{name}"' for name in columns or table.c.keys()]
    marks = repeat("?") if for_sqlite else (f"${number}" for number in count(1))
    values = ", ".join(f"({', '.join(islice(marks, len(names)))})" for _ in range(rows))
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {values}"
    if not overwrite:
        return statement
    changes = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in table.c if not c.primary_key)
    key = ", ".join(table.primary_key.columns.keys())
    return f"{statement} ON CONFLICT ({key}) DO UPDATE SET {changes}"


@contextmanager
def _native_marks(connection: sa.Connection) -> Iterator[None]:
    """Have psycopg take PostgreSQL's own $1. It rewrites a long statement with %s at every run."""
    if is_sqlite(connection):
        yield
        return
    from psycopg import RawCursor

    driver: Any = connection.connection.driver_connection
    usual, driver.cursor_factory = driver.cursor_factory, RawCursor
    try:
        yield
    finally:
        driver.cursor_factory = usual


def compress_quickly(connection: sa.Connection) -> None:
    """Have PostgreSQL compress this transaction's rows with LZ4, if it can. Its default is slow."""
    if is_sqlite(connection):
        return
    if "has_lz4" not in connection.info:
        connection.info["has_lz4"] = connection.exec_driver_sql(
            "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'"
        ).scalar()
    if connection.info["has_lz4"]:
        connection.exec_driver_sql("SET LOCAL default_toast_compression = lz4")


def matching(table: sa.Table, keys: Collection[Key]) -> Iterator[Condition]:
    """Conditions that together select these keys, each of which an index can answer."""
    by_service: dict[str, list[str]] = {}
    for service, event_id in keys:
        by_service.setdefault(service, []).append(event_id)
    for service, ids in sorted(by_service.items()):
        for start in range(0, len(ids), _KEYS_PER_QUERY):
            chunk = ids[start : start + _KEYS_PER_QUERY]
            # Drivers keep a prepared statement for each length, so only powers of two occur.
            chunk += chunk[-1:] * (2 ** (len(chunk) - 1).bit_length() - len(chunk))
            yield (table.c.service == service) & is_among(table.c.event_id, chunk)


def among(column: sa.ColumnElement[str], ids: Collection[str]) -> Iterator[Condition]:
    """Conditions that together select these ids, in an order that replicas share."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), _IDS_PER_QUERY):
        yield is_among(column, ordered[start : start + _IDS_PER_QUERY])


def in_scope(service: sa.ColumnElement[str], scope: Scope) -> list[Condition]:
    """The condition that keeps a query to these services, or none for all."""
    return [] if scope is None else [service.in_(sorted(scope))]


def select_in_parts(connection: sa.Connection, query: Any, parts: Iterable[Condition]) -> list[Any]:
    """The rows of a query under each condition of `matching` or `among`."""
    return [row for part in parts for row in connection.execute(query.where(part))]


def select_keys(
    connection: sa.Connection, table: sa.Table, keys: Collection[Key], condition: Condition
) -> set[Key]:
    """Those of the keys that have a row which meets the condition."""
    query = sa.select(table.c.service, table.c.event_id).where(condition)
    return {tuple(row) for row in select_in_parts(connection, query, matching(table, keys))}


def delete_keys(connection: sa.Connection, table: sa.Table, keys: Collection[Key]) -> None:
    for condition in matching(table, keys):
        connection.execute(table.delete().where(condition))


def lock(connection: sa.Connection, name: str, shared: bool = False) -> None:
    """Wait for a lock that lasts until the transaction ends. An SQLite writer is alone already."""
    if not is_sqlite(connection):
        take = sa.func.pg_advisory_xact_lock_shared if shared else sa.func.pg_advisory_xact_lock
        connection.execute(sa.select(take(_lock_number(name))))


def try_lock(connection: sa.Connection, name: str) -> bool:
    """Take the lock without waiting. False if another replica holds it."""
    if is_sqlite(connection):
        return True
    return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_lock_number(name)))))


def _lock_number(name: str) -> sa.ColumnElement[int]:
    digest = blake2b(f"rag-monitor {name}".encode(), digest_size=8).digest()
    return sa.literal(int.from_bytes(digest, signed=True), sa.BigInteger)
