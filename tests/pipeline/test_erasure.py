"""Erasure, judged by searching the database's real files."""

import asyncio
import random
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from monitor.pipeline import erasure
from monitor.store import erasure as queries
from monitor.store.drift.states import load_state
from monitor.store.erasure import Subject
from monitor.store.rewrites import postgres as postgres_rewrites
from monitor.store.rewrites import requests
from monitor.store.rewrites import sqlite as sqlite_rewrites
from monitor.store.schema import tables
from tests.pipeline.drift.replicas import QUICK, Replica, broken, healthy
from tests.scoring.fakes import FakeScorer
from tests.store.test_opening import _differences
from tests.support.events import exchange, vote
from tests.support.fixtures import metric_reaches
from tests.support.service import run_command

ZELDA = Subject("user_id", "SECRET-zelda")
on_postgres = pytest.mark.parametrize(
    "store", [pytest.param("postgresql", marks=pytest.mark.servers)], indirect=True
)


@pytest.fixture(autouse=True)
def replies_at_once(monkeypatch):
    monkeypatch.setattr(erasure, "REPLY_SECONDS", 0)


@pytest.fixture
def secrets_in_files(store, request):
    def search():
        if "://" in store:
            with psycopg.connect(store, autocommit=True) as connection:
                connection.execute("CHECKPOINT")
                query = "SELECT oid FROM pg_database WHERE datname = current_database()"
                [oid] = connection.execute(query).fetchone()
            files = (request.getfixturevalue("postgres").directory / f"data/base/{oid}").iterdir()
        else:
            files = [Path(store), Path(f"{store}-wal")]
        found = set()
        for path in files:
            with suppress(FileNotFoundError):
                found.update(re.findall(rb"SECRET-\w{4}", path.read_bytes()))
        return found

    return search


def _events(numbers, draw):
    """Every other exchange is Zelda's. Sizes differ, so that rows move between pages."""
    for n in numbers:
        mark = "SECRET" if n % 2 else "public"
        ids = {"user_id": f"{mark}-zelda", "session_id": f"{mark}-s{n // 10:03}"}
        filler = "word " * draw.randrange(1, 40)
        yield exchange(n, query=f"{mark}-{n:04} {filler}?", **ids)
        if n % 5 == 0:
            yield vote(n, "up", comment=f"{mark}-c{n // 5:03}", **ids)


def _connect(store):
    return closing(psycopg.connect(store) if "://" in store else sqlite3.connect(store))


async def _finish(pipeline):
    while await erasure.take_step(pipeline.database, pipeline.clock()):
        pass
    return await pipeline.database.read(requests.pending)


async def test_it_leaves_no_byte_in_the_files_and_loses_nothing_that_comes_meanwhile(
    new_pipeline, store, secrets_in_files, clock, monkeypatch
):
    monkeypatch.setattr(sqlite_rewrites, "_MAX_ROWS", 300)
    monkeypatch.setattr(postgres_rewrites, "_MAX_ROWS", 150)
    pipeline, draw = new_pipeline(sample_rate=0.5, min_per_hour=0), random.Random(1)
    database = pipeline.database
    await pipeline.send(*_events(range(1200), draw))
    await pipeline.score_all()
    if not database.is_sqlite:
        await database.write(lambda connection: connection.exec_driver_sql("ANALYZE"))
    assert len(secrets_in_files()) > 600

    erased = await erasure.erase(database, ZELDA, clock.now)
    assert (erased.count, erased.pending is None) == (600, False)
    # Another replica goes on with it, while rows are added, changed and deleted.
    other, added = new_pipeline(), 0
    while await erasure.take_step(other.database, clock.now):
        await pipeline.send(exchange(f"new-{added}"), vote(2 * added, "down", comment="Changed"))
        if (added := added + 1) == 5:
            await database.write(queries.erase, Subject("id", "0"), clock.now)

    assert await database.read(requests.pending) is None
    assert secrets_in_files() == set()
    kept = {*map(str, range(2, 1200, 2)), *(f"new-{n}" for n in range(added))}
    assert {row.event_id for row in pipeline.rows(tables.texts)} == kept
    assert len(pipeline.rows(tables.exchanges)) == 1200 + added
    assert sum(row.rating == "down" for row in pipeline.rows(tables.votes)) == added
    assert database.read_now(_differences) == []


async def test_an_open_reader_delays_the_files_but_not_ingest_and_the_reply_says_so(
    new_service, new_pipeline, store, secrets_in_files
):
    pipeline = new_pipeline()
    await pipeline.send(*_events(range(20), random.Random(1)))
    service, client = await new_service(store=store, role="ingest")
    await metric_reaches(service, "rag_store_up", 1)
    with _connect(store) as reader:
        reader.execute("BEGIN" if pipeline.database.is_sqlite else "SELECT 1")
        reader.execute("SELECT count(*) FROM texts").fetchall()
        reply = await client.post("/api/v1/erasures", json={"user_id": ZELDA.value})
        body = await reply.json()
        assert (reply.status, body["erased"], body["complete"]) == (202, 10, False)
        assert "texts" in body["pending"] and "Kafka" in body["out_of_reach"][0]
        assert (await client.post("/v1/events", json=exchange("after"))).status == 202
        assert await _finish(pipeline)
        assert service.runtime.database.is_up and pipeline.database.is_up
        await service.__aexit__(None, None, None)
    assert secrets_in_files()

    _, client = await new_service(store=store, role="ingest")
    async with asyncio.timeout(60):
        while not (await (await client.get("/api/v1/erasures")).json()).get("complete"):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    assert secrets_in_files() == set()


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_drift_keeps_neither_text_nor_ids(new_pipeline, secrets_in_files, clock):
    replica = Replica(new_pipeline(**QUICK), FakeScorer())
    events = [*healthy(), *broken()]
    for n, event in enumerate(events):
        event |= {"user_id": ZELDA.value, "session_id": f"SECRET-s{n:03}"}
        event["query"] += f" SECRET-{n:04}"
    for part in (events[:100], events[100:]):
        await replica.take(part)
    assert replica.gauge("active") == 1

    await erasure.erase(replica.database, ZELDA, clock.now)
    assert await _finish(replica.pipeline) is None
    assert secrets_in_files() == set()
    state = replica.database.read_now(load_state, "shop").state()
    assert "secret" not in repr(state).lower()


async def test_every_table_that_an_erasure_changes_is_rewritten(new_pipeline, clock):
    pipeline, changed = new_pipeline(), set()
    await pipeline.send(*_events(range(6), random.Random(1)))

    def erase(connection):
        def note(_connection, _cursor, statement, *_):
            changed.update(re.findall(r"^(?:UPDATE|DELETE FROM) (\w+)", statement))

        sa.event.listen(connection, "before_cursor_execute", note)
        queries.erase(connection, ZELDA, clock.now)

    await pipeline.database.write(erase)
    assert {"texts"} < changed <= {table.name for table in requests.personal_tables()}


@on_postgres
async def test_postgres_samples_no_column_that_an_erasure_clears(new_pipeline, store, clock):
    pipeline, cleared = new_pipeline(), set()
    await pipeline.send(*_events(range(6), random.Random(1)))
    await pipeline.score_all(FakeScorer())
    with psycopg.connect(store, autocommit=True) as owner:
        owner.execute("ANALYZE")
        has_values = "num_nonnulls(most_common_vals, histogram_bounds) > 0"
        sampled = set(owner.execute(f"SELECT tablename, attname FROM pg_stats WHERE {has_values}"))

    def erase(connection):
        def note(_connection, _cursor, statement, *_):
            for table, changes in re.findall(r"^UPDATE (\w+) SET (.*) WHERE", statement):
                cleared.update((table, column) for column in re.findall(r"(\w+)=", changes))

        sa.event.listen(connection, "before_cursor_execute", note)
        queries.erase(connection, ZELDA, clock.now)

    await pipeline.database.write(erase)
    assert ("evaluations", "query_embedding") in cleared and ("exchanges", "event_id") in sampled
    assert cleared & sampled == set()


@on_postgres
async def test_a_rewritten_table_keeps_its_grants_and_one_with_a_view_waits_for_its_owner(
    new_pipeline, store, secrets_in_files, clock
):
    pipeline = new_pipeline()
    await pipeline.send(*_events(range(6), random.Random(1)))
    with psycopg.connect(store, autocommit=True) as owner:
        owner.execute("GRANT SELECT ON exchanges TO pg_monitor")
        owner.execute("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_monitor")
        owner.execute("CREATE VIEW comments AS SELECT comment FROM votes")
        await erasure.erase(pipeline.database, ZELDA, clock.now)
        pending = await _finish(pipeline)
        assert pending.names == ["votes"]
        assert "Run VACUUM FULL" in erasure.describe_pending(pending)
        may_read = "SELECT has_table_privilege('pg_monitor', %s, 'SELECT')"
        answers = [owner.execute(may_read, [name]).fetchone() for name in ("exchanges", "texts")]
        assert answers == [(True,), (False,)]
        owner.execute("VACUUM FULL votes")
    assert await _finish(pipeline) is None
    assert secrets_in_files() == set()


@on_postgres
async def test_a_column_that_is_added_during_a_rewrite_is_kept(new_pipeline, store, clock):
    pipeline = new_pipeline()
    await pipeline.send(*_events(range(6), random.Random(1)))
    await erasure.erase(pipeline.database, ZELDA, clock.now)
    with psycopg.connect(store, autocommit=True) as owner:
        assert owner.execute("SELECT to_regclass('rag_monitor_copy_of_texts')").fetchone()[0]
        owner.execute("ALTER TABLE texts ADD theirs integer DEFAULT 7")
        await pipeline.send(exchange("after"))
        assert await _finish(pipeline) is None
        assert owner.execute("SELECT sum(theirs) FROM texts").fetchone() == (4 * 7,)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_the_command_says_what_is_gone(new_pipeline, store, secrets_in_files):
    pipeline = new_pipeline()
    await pipeline.send(*_events(range(6), random.Random(1)))
    pipeline.database.close()
    done = run_command("erase", "--user-id", ZELDA.value, "--wait", "--store", store)
    assert done.returncode == 0
    for words in ("3 exchanges", "drift baselines", "Kafka topics", "files hold none"):
        assert words in done.stdout
    assert secrets_in_files() == set()
