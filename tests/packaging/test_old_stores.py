"""Stores that released versions wrote must open, whole, and go on from where they stopped."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from monitor.store.database import Database
from monitor.store.migrations import VERSION_TABLE, upgrade
from monitor.store.rewrites.requests import LOG
from tests.packaging.record_store import (
    BAD,
    STORES,
    UNFAITHFUL,
    count_rows,
    release,
    serving,
    trace,
)
from tests.support import spans
from tests.support.events import CONTEXT, exchange, response, vote
from tests.support.fixtures import Clock, metric_reaches
from tests.support.scrape import Scrape


def restore(dump, store, scratch):
    is_postgres = "://" in store
    with closing(sqlite3.connect(scratch if is_postgres else store)) as database:
        database.executescript(dump.read_text("utf-8"))
    if is_postgres:
        copy_to_postgres(scratch, store)


def copy_to_postgres(path, url):
    """Into the schema of its own time, so that later migrations run on PostgreSQL too."""
    url = sa.make_url(url).set(drivername="postgresql+psycopg")
    engines = [sa.create_engine(each, poolclass=sa.NullPool) for each in (f"sqlite:///{path}", url)]
    with engines[0].connect() as source, engines[1].begin() as target:
        upgrade(target, source.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")))
        schema = sa.MetaData()
        schema.reflect(source, only=lambda name, _: name != VERSION_TABLE)
        for table in schema.sorted_tables:
            for column in table.c:
                if isinstance(column.type, sa.JSON):
                    column.type = sa.JSON(none_as_null=True)
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
            if "id" in table.c and isinstance(table.c.id.type, sa.Integer):
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
        if (rewrites := schema.tables.get("rewrites")) is not None:  # Only SQLite has this row.
            target.execute(rewrites.delete().filter_by(name=LOG))


def assert_holds(now, then, place):
    """Later versions may say more, but nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then, rel=1e-12) if isinstance(then, float) else then), place


@pytest.mark.parametrize("version", sorted(path.stem for path in STORES.glob("*.sql")))
async def test_store_of_a_released_version_is_whole_and_carries_on(version, store, tmp_path):
    said = json.loads((STORES / f"{version}.json").read_bytes())
    restore(STORES / f"{version}.sql", store, tmp_path / "scratch.db")
    check_migration_keeps_every_row(store)
    clock = Clock(said["time"])

    async with serving(store, clock, **said.get("settings", {})) as (service, call):
        for path, reply in said["api"].items():
            assert_holds(await call(path), reply, path)
        for name in ("rag_drift_active", "rag_audit_labels", "rag_traces_waiting"):
            await metric_reaches(service, name, 1)
        scrape = Scrape(await call("/metrics"))
        for name, labels, value in said["metrics"]:
            found = [sample.value for sample in scrape.matching(name, **labels)]
            assert_holds(found, [value], f"{name}{labels}")

        [incident] = (await call("/api/v1/incidents?service=shop"))["incidents"]
        assert (incident["state"], incident["suspect"]["value"]) == ("firing", "v2")
        assert "v2" in await call(f"/incidents/{incident['id']}")
        assert "Très fâché" in await call("/answers/shop/v2-0")

        await check_redelivery_counts_nothing(service, call)
        await check_what_waited_is_joined(service, call, clock)
        await check_erasure_stands(call)
        await check_incident_resolves(call, incident["id"], clock)
        await wait_for_reply(call, "/api/v1/erasures", complete=True)


def check_migration_keeps_every_row(store):
    with closing(Database(store)) as database:
        with database.engine.connect() as connection:
            before = count_rows(connection)
        database.open()
        assert_holds(database.read_now(count_rows), before, "rows")


async def check_redelivery_counts_nothing(service, call):
    await call("/v1/events", [*release("v2", BAD, answer=UNFAITHFUL), vote("v1-0", "up")])
    assert Scrape.of(service.runtime.registry).total("rag_events_total") == 0


async def check_what_waited_is_joined(service, call, clock):
    await call("/v1/events", response("half"))
    for later_spans in trace()[1:]:
        await call("/v1/traces", later_spans)
    clock.now += 60
    await metric_reaches(service, "rag_evaluations_total", 2, outcome="scored")
    for event_id in ("half", spans.TRACE):
        answer = await call(f"/api/v1/answers/shop/{event_id}")
        found = (answer["query"], answer["contexts"][0]["text"], answer["faithfulness"])
        assert found == (spans.QUERY, CONTEXT, 1)


async def check_erasure_stands(call):
    await call("/v1/events", exchange("after-erasure", user_id="u-1"))
    for event_id in ("erased", "after-erasure"):
        assert not (await call(f"/api/v1/answers/shop/{event_id}"))["has_text"]


async def check_incident_resolves(call, incident_id, clock):
    clock.now += 3600
    await call("/v1/events", release("v3", 400))
    await wait_for_reply(call, f"/api/v1/incidents/{incident_id}", state="resolved")


async def wait_for_reply(call, path, **fields):
    async with asyncio.timeout(120):
        while not fields.items() <= (await call(path)).items():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
