"""No wait on the store is without end, and no honest work is cut short. The limits are scaled down.

To the server, a replica behind a silent relay is a frozen one. tests/faults has a real SIGSTOP.
"""

import asyncio
import sqlite3
import threading
import time
from contextlib import ExitStack, closing, suppress

import psycopg
import pytest
import sqlalchemy as sa

from monitor.store import database as database_module
from monitor.store import engines, postgres_connection, waits
from monitor.store.database import Database, StoreUnavailableError
from monitor.store.dialects import add_to_totals
from monitor.store.schema.tables import traffic
from tests.servers.process import wait_for
from tests.servers.relay import Relay


@pytest.fixture
def opened():
    with ExitStack() as stack:

        def open_database(url):
            database = stack.enter_context(closing(Database(url)))
            database.open()
            return database

        yield open_database


@pytest.fixture(params=["direct", "pooled"])
def server(request, postgres):
    return postgres if request.param == "direct" else request.getfixturevalue("pgbouncer")


def _count(connection):
    add_to_totals(connection, traffic, {("shop", 0, "requests"): (1,)})


def _total(database):
    return database.read_now(lambda connection: connection.scalar(sa.select(traffic.c.count)))


def _between_statements(connection, relay):
    relay.is_silent = True


def _within_a_pipeline(connection, relay):
    driver = waits.driver_of(connection)
    with driver.pipeline():
        driver.execute("SELECT 1").fetchall()
        relay.is_silent = True


def _within_a_reply(connection, relay):
    threading.Timer(0.2, setattr, [relay, "is_silent", True]).start()
    connection.exec_driver_sql(
        "SELECT repeat('x', 100000) FROM generate_series(1, 600), pg_sleep(0.5)"
    )


@pytest.mark.parametrize("freeze", [_between_statements, _within_a_pipeline, _within_a_reply])
async def test_a_frozen_replica_loses_its_locks_and_stores_nothing_when_it_thaws(
    opened, postgres, postgres_url, server, freeze, monkeypatch
):
    url = postgres_url.replace(postgres.address, server.address)
    healthy = opened(url)
    with Relay(server.port) as relay:
        frozen = opened(url.replace(server.address, relay.address))

        def count_and_freeze(connection):
            _count(connection)
            freeze(connection, relay)

        monkeypatch.setattr(waits, "FROZEN_SECONDS", 1.0)
        stuck = asyncio.create_task(frozen.write(count_and_freeze))
        await asyncio.to_thread(wait_for, lambda: relay.is_silent, "the freeze")
        storing = asyncio.create_task(healthy.write(_count))
        while not storing.done():
            with suppress(StoreUnavailableError):
                await healthy.read(waits.end_frozen_transactions)
            await asyncio.sleep(0.1)
        await storing
        monkeypatch.undo()

        relay.is_silent = False
        with pytest.raises(StoreUnavailableError):
            await stuck
        assert _total(healthy) == 1
        await frozen.write(_count)
    assert _total(healthy) == 2


async def test_slow_work_and_other_peoples_sessions_are_left_alone(
    opened, postgres, postgres_url, server, monkeypatch
):
    database = opened(postgres_url.replace(postgres.address, server.address))
    monkeypatch.setattr(postgres_connection, "_HEARTBEAT_SECONDS", 0.1)
    await asyncio.sleep(1)  # For the heartbeat to take up its new pace.
    monkeypatch.setattr(waits, "FROZEN_SECONDS", 1.5)
    monkeypatch.setattr(waits, "WRITE_SECONDS", 0.5)

    def slow(connection):
        _count(connection)
        time.sleep(2)
        waits.allow_long_statements(connection)
        connection.exec_driver_sql("SELECT pg_sleep(0.7)")

    def slow_export(connection):
        query = sa.text("SELECT generate_series(1, 10)").execution_options(yield_per=5)
        return len([time.sleep(2 if n == 1 else 0) for n in connection.scalars(query)])

    with psycopg.connect(postgres_url) as theirs:
        theirs.execute("SELECT 1")
        working = asyncio.gather(database.write(slow), database.read(slow_export))
        while not working.done():
            assert await database.read(waits.end_frozen_transactions) == 0
            await asyncio.sleep(0.2)
        theirs.execute("SELECT 1")
    assert (await working, _total(database)) == ([None, 10], 1)
    with pytest.raises(StoreUnavailableError, match="statement timeout"):
        await database.write(lambda connection: connection.exec_driver_sql("SELECT pg_sleep(5)"))


async def test_a_silent_server_fails_all_who_wait_for_it_in_one_timeout(
    opened, postgres, postgres_url, monkeypatch
):
    monkeypatch.setattr(database_module, "_HUNG_SECONDS", 0.3)
    with Relay(postgres.port) as relay:
        database = opened(postgres_url.replace(postgres.address, relay.address))
        monkeypatch.setattr(waits, "WRITE_SECONDS", 1.0)
        monkeypatch.setattr(waits, "_GRACE_SECONDS", 0.5)
        all_begun, tries = threading.Barrier(3), []

        def count_into_silence(connection):
            tries.append(all_begun.wait(30))
            relay.is_silent = True
            _count(connection)

        writes = [asyncio.create_task(database.write(count_into_silence)) for _ in range(20)]
        await asyncio.to_thread(wait_for, lambda: database.is_hung, "the hang to show")
        assert not database.is_up
        failures = await asyncio.gather(*writes, return_exceptions=True)
        assert all("no answer for 1.5 seconds" in str(failure) for failure in failures)
        assert len(tries) == 3

        relay.is_silent = False
        await database.write(_count)
        assert _total(database) == 1


async def test_a_lock_that_is_never_released_is_an_outage(opened, store, monkeypatch):
    monkeypatch.setattr(database_module, "_HUNG_SECONDS", 0.1)
    monkeypatch.setattr(engines, "_BUSY_SECONDS", 0.6)
    database = opened(store)
    monkeypatch.setattr(waits, "LOCK_SECONDS", 0.3)
    with closing(sqlite3.connect(store) if database.is_sqlite else psycopg.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE" if database.is_sqlite else "LOCK traffic")
        with pytest.raises(StoreUnavailableError, match="lock"):
            await database.write(_count)
    assert not database.is_up
    await database.write(_count)
