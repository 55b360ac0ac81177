"""Transactions on the store, from the event loop or from a command."""

import asyncio
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa

from monitor.errors import UserError
from monitor.store import waits
from monitor.store.engines import WRITES, create_engine, create_sqlite_writer, empty_sqlite_log
from monitor.store.failures import (
    DATABASE_ERRORS,
    LOCK_TIMEOUT,
    STATEMENT_TIMEOUT,
    FailureKind,
    classify,
    describe,
    sqlstate,
)
from monitor.store.migrations import current_schema, known_schemas, upgrade
from monitor.store.occupancy import is_postgres_in_use, is_sqlite_in_use

# For annotations outside the store, where nothing imports SQLAlchemy.
Connection = sa.Connection
RowMapping = sa.RowMapping

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sa.Connection, P], T]

_CONFLICTS = (FailureKind.CONTENTION, FailureKind.DUPLICATE)
_CONFLICT_TRIES = 8
_REFUSED = "The store cannot hold one of the values."
_DOWN_SECONDS = 7.0  # Longer than a failed connection and the pause before the next try.
_HUNG_SECONDS = 5.0
_QUEUED_SECONDS = 1.0


class StoreUnavailableError(UserError):
    """The store cannot be used now. The transaction may have committed, so retry it whole."""


class ValueRefusedError(UserError):
    """The database cannot hold one of the values, so the same transaction will never succeed."""


@dataclass(eq=False)
class _Transaction:
    writes: bool
    beginning_since: float | None
    driver: Any = None  # On PostgreSQL, its `BoundedConnection`.

    def is_hung(self, now: float) -> bool:
        """Whether it has long waited for what should be quick: to begin, or for a plain write."""
        since, driver = self.beginning_since, self.driver
        if since is None and self.writes and driver and driver.patience < waits.LONG_SECONDS:
            since = driver.silent_since
        return since is not None and now - since > _HUNG_SECONDS


class Database:
    """Runs query functions, each in one transaction, on SQLite and PostgreSQL alike.

    A function that loses a race with another replica is run again, so it must change nothing
    but the database. When `write` returns, the change is durable. An error other than the two
    above is a bug of ours, and comes out as it was raised. Every wait is bounded (`waits`), by
    much longer limits in `write_now` and `read_now`, which are for commands.
    """

    def __init__(self, location: str) -> None:
        self.engine = create_engine(location)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._write_engine = create_sqlite_writer(location) if self.is_sqlite else self.engine
        self.is_open = False
        self.last_failure: str | None = None
        self._down_until = 0.0
        self._failed_at = {True: 0.0, False: 0.0}  # By whether it was a write.
        self._running: set[_Transaction] = set()
        self._writers = ThreadPoolExecutor(1 if self.is_sqlite else 3, "store-write")
        self._readers = ThreadPoolExecutor(4, "store-read")

    @classmethod
    def open_existing(cls, location: str, advice: str = "Name yours with --store.") -> Self:
        """Open a store without creating it, so that a command reports a mistyped path."""
        database = cls(location)
        if database.is_sqlite and not Path(database.name).exists():
            raise UserError(f"There is no store at {database.name}. {advice}")
        database.open_for_command()
        return database

    @property
    def is_up(self) -> bool:
        """Whether it is open, answers, and had no outage lately. A full disk takes some writes."""
        return self.is_open and time.monotonic() >= self._down_until and not self.is_hung

    @property
    def is_hung(self) -> bool:
        now = time.monotonic()
        return any(transaction.is_hung(now) for transaction in list(self._running))

    @property
    def name(self) -> str:
        """The store's path or URL, without its password."""
        url = self.engine.url
        if self.is_sqlite:
            return str(url.database)
        return f"postgresql://{url.host or ''}:{url.port or 5432}/{url.database or ''}"

    def open(self) -> None:
        """Create or migrate the schema. Blocks."""
        if self.is_sqlite:
            _create_private_file(Path(self.name))
        try:
            if not self.is_sqlite:  # One could hold up the migration.
                self._run(waits.end_frozen_transactions, False, waits.WRITE_SECONDS)
            self._run(upgrade, True, waits.WRITE_SECONDS)
        except DATABASE_ERRORS as error:  # Such as another application's tables in the way.
            raise StoreUnavailableError(describe(error, self.name)) from None
        self.is_open = True

    def open_for_command(self) -> None:
        """Like `open`, but never migrates the store under a running older version."""
        if self._is_used_by_older_version():
            self.close()
            raise UserError(
                f"An older rag-monitor is using the store {self.name}, and this command would "
                "migrate it. Use that version's command, or --url where there is one. To upgrade, "
                "back the store up, stop the older version, and start `rag-monitor serve`."
            )
        self.open()

    def _is_used_by_older_version(self) -> bool:
        if self.is_sqlite and not Path(self.name).is_file():
            return False
        try:
            if self._run(current_schema, False, waits.READ_SECONDS) not in known_schemas()[1:]:
                return False
            if not self.is_sqlite:
                return self._run(is_postgres_in_use, False, waits.READ_SECONDS)
            self.engine.dispose()  # Or our own connection would count.
            return is_sqlite_in_use(self.name)
        except DATABASE_ERRORS as error:
            raise StoreUnavailableError(describe(error, self.name)) from None

    def close(self) -> None:
        for transaction in list(self._running):
            if driver := transaction.driver:
                driver.patience = 1.0  # A silent server must not hold up the exit.
        self._writers.shutdown(cancel_futures=True)
        self._readers.shutdown(cancel_futures=True)
        self.engine.dispose()
        self._write_engine.dispose()

    async def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._submit(lambda connection: query(connection, *args, **kwargs), True)

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._submit(lambda connection: query(connection, *args, **kwargs), False)

    def write_now(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self._check_open()
        return self._run(lambda link: query(link, *args, **kwargs), True, waits.LONG_SECONDS)

    def read_now(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self._check_open()
        return self._run(lambda link: query(link, *args, **kwargs), False, waits.LONG_SECONDS)

    async def empty_log(self) -> bool:
        """Empty SQLite's write-ahead log, which holds old pages. False if a reader needs it."""
        work = partial(empty_sqlite_log, self._write_engine)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._writers, work)
        except DATABASE_ERRORS as error:
            raise StoreUnavailableError(describe(error, self.name)) from None

    async def _submit(self, work: Callable[[sa.Connection], T], writes: bool) -> T:
        self._check_open()
        queued_at = time.monotonic()

        def run() -> T:
            # Or each of those in line would wait out the same timeout in turn.
            if self._failed_at[writes] > queued_at + _QUEUED_SECONDS:
                raise StoreUnavailableError(self.last_failure)
            return self._run(work, writes, waits.WRITE_SECONDS if writes else waits.READ_SECONDS)

        threads = self._writers if writes else self._readers
        return await asyncio.get_running_loop().run_in_executor(threads, run)

    def _check_open(self) -> None:
        if not self.is_open:
            raise StoreUnavailableError(f"The store {self.name} is not open yet.")

    def _run(self, work: Callable[[sa.Connection], T], writes: bool, seconds: float) -> T:
        tries = 0
        while True:
            try:
                return self._transact(work, writes, seconds)
            except UnicodeEncodeError as error:  # A lone surrogate, which UTF-8 cannot hold.
                raise ValueRefusedError(_REFUSED) from error
            except DATABASE_ERRORS as error:
                kind, tries = classify(error), tries + 1
                if kind in _CONFLICTS and tries < _CONFLICT_TRIES:
                    time.sleep(random.uniform(0, 0.02 * tries))
                    continue
                if kind is FailureKind.BAD_VALUE:
                    raise ValueRefusedError(_REFUSED) from error
                if kind in (FailureKind.BUG, FailureKind.DUPLICATE):
                    raise
                self.last_failure = describe(error, self.name)
                is_slow_read = not writes and sqlstate(error) == STATEMENT_TIMEOUT
                if kind is FailureKind.OUTAGE and not is_slow_read:
                    self._down_until = time.monotonic() + _DOWN_SECONDS
                    if sqlstate(error) == LOCK_TIMEOUT and tries == 1:
                        continue  # A second wait outlasts the lock of a frozen replica.
                    self._failed_at[writes] = time.monotonic()
                raise StoreUnavailableError(self.last_failure) from None

    def _transact(self, work: Callable[[sa.Connection], T], writes: bool, seconds: float) -> T:
        transaction = _Transaction(writes, time.monotonic())
        self._running.add(transaction)
        try:
            with (self._write_engine if writes else self.engine).connect() as connection:
                connection.execution_options(**{WRITES: writes})
                transaction.driver = None if self.is_sqlite else waits.driver_of(connection)
                with connection.begin():
                    waits.bound_waits(connection, seconds, writes)
                    transaction.beginning_since = None
                    return work(connection)
        finally:
            self._running.remove(transaction)


def _create_private_file(path: Path) -> None:
    """Create the store's file for its owner alone, since it holds users' text."""
    if path.is_dir():
        raise UserError(f"The store {path} is a folder. Give --store the path of a file in it.")
    # Closing a descriptor of a file that is in use would drop this process's SQLite locks.
    if path.exists():
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise UserError(
            f"Cannot create the store {path}: {error.strerror}. Give --store a writable path."
        ) from None
