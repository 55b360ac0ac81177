"""Records a store of this version: python -m tests.packaging.record_store

It writes stores/VERSION.sql, with rows in every table, and beside it the settings and what the
service said of that store. It starts Apache Kafka. Run it once for a release that changes a stored
format. The files of a released version are never changed.
"""

import asyncio
import json
import socket
import sqlite3
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

import aiohttp
import sqlalchemy as sa

from monitor import __version__
from monitor.service import Service
from monitor.settings import Settings
from tests.packaging import other_services
from tests.servers.kafka import ApacheKafka
from tests.support import spans
from tests.support.events import exchange, request, response, vote
from tests.support.fixtures import Clock, metric_reaches

STORES = Path(__file__).with_name("stores")
START = 1_790_000_000.0
HEALTHY, BAD = 80, 30
UNFAITHFUL = "The kettle has a ten-year warranty."

_SETTINGS = {
    "port": 0,
    "external_url": "http://localhost:9724",  # Links would otherwise have a new port each time.
    "sample_rate": 1,
    "drift_baseline_scores": 60,
    "drift_provisional_days": 0,
    "drift_persistence_seconds": 0,
}
_STORED_GAUGES = (
    *("rag_drift_baseline", "rag_drift_current", "rag_drift_active", "rag_drift_incident_info"),
    *("rag_audit_", "rag_traces_waiting", "rag_event_skew_seconds"),
)
_LEFT_FOR_DRIFT = sa.text(
    " UNION ".join(
        f"SELECT 1 FROM {table} WHERE drift_pending"
        for table in ("evaluations", "votes", "endings")
    )
)
_ANSWERS = ("v1-0", "v2-0", "joined", "half", "erased")


@asynccontextmanager
async def serving(store, clock, **settings):
    """The whole service on a clock that stands still, so that nothing in an old store expires."""
    async with AsyncExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        judge = {"judge_url": f"http://127.0.0.1:{silent.getsockname()[1]}", "judge_model": "none"}
        settings = Settings(store=store, **_SETTINGS | judge | settings)
        service = Service(settings, other_services.SentenceScorer, clock)
        await stack.enter_async_context(service)
        session = await stack.enter_async_context(aiohttp.ClientSession(service.url))
        await metric_reaches(service, "rag_store_up", 1)

        async def call(path, body=None, token=other_services.OPERATOR_TOKEN):
            method = "GET" if body is None else "POST"
            headers = {"Authorization": f"Bearer {token}"}
            async with session.request(method, path, json=body, headers=headers) as reply:
                assert reply.ok, f"{path}: {await reply.text()}"
                return await (reply.json() if "json" in reply.content_type else reply.text())

        yield service, call


def release(prompt, count, **fields):
    timing = {"total": 900, "retrieval": 100}
    return [
        exchange(f"{prompt}-{n}", labels={"prompt": prompt}, latency_ms=timing, **fields)
        for n in range(count)
    ]


def trace():
    """Its first span is left waiting in the store."""
    return [json.loads(spans.to_json([span], START + 600)) for span in spans.rag_trace()]


def count_rows(connection):
    names = sa.inspect(connection).get_table_names()
    return {name: connection.scalar(sa.text(f"SELECT count(*) FROM {name}")) for name in names}


async def _fill_shop(service, call, clock):
    others = [
        *(request("joined"), response("joined"), request("half")),
        exchange("erased", user_id="u-1", query="Is Erasmus Quill's kettle covered?"),
        *(vote("v1-0", "up"), {"id": "broken", "type": "nonsense"}),
    ]
    await call("/v1/events", others + release("v1", HEALTHY))
    await metric_reaches(service, "rag_evaluations_total", HEALTHY + 2)
    await metric_reaches(service, "rag_drift_baseline", 0.5, signal="faithfulness")

    clock.now += 600
    await call("/v1/events", release("v2", BAD, answer=UNFAITHFUL))
    await call("/v1/feedback", vote("v2-0", "down", comment="It is two years. Très fâché ☹"))
    await metric_reaches(service, "rag_evaluations_total", HEALTHY + 2 + BAD)
    await metric_reaches(service, "rag_drift_active", 1, signal="faithfulness")

    label = {"faithful": False, "reference": "Two years.", "note": "It's wrong", "author": "test"}
    await call("/api/v1/answers/shop/v2-0/label", label)
    await call("/api/v1/erasures", {"user_id": "u-1"})
    clock.now += 1
    audit = await call("/api/v1/audits", {"service": "shop", "author": "test"})
    for _ in range(20):
        draw = await call(f"/api/v1/audits/{audit['id']}/next", {"author": "test"})
        verdict = {"faithful": draw["answer"] != UNFAITHFUL, "author": "test"}
        await call(f"/api/v1/audits/{audit['id']}/{draw['position']}", verdict)


async def _settle(service):
    while await service.runtime.database.read(lambda store: store.scalar(_LEFT_FOR_DRIFT)):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    await asyncio.sleep(3)  # The gauges, and the documents of votes, follow within two seconds.


async def _describe(service, call):
    paths = [
        *(f"/api/v1/{name}" for name in ("services", "baselines/shop", "audits", "rejects")),
        *(f"/api/v1/answers/shop/{name}" for name in _ANSWERS),
        *(
            f"/api/v1/incidents/{one['id']}"
            for one in (await call("/api/v1/incidents"))["incidents"]
        ),
    ]
    replies = {}
    for path, parts in (dict.fromkeys(paths) | other_services.ROUTES).items():
        reply = await call(path)
        replies[path] = {part: reply[part] for part in parts or reply}
    await metric_reaches(service, "rag_audit_labels", 20)
    scrape = await metric_reaches(service, "rag_traces_waiting", 1)
    gauges = [sample for sample in scrape.samples if sample.name.startswith(_STORED_GAUGES)]
    return {
        "api": replies,
        "metrics": [[sample.name, sample.labels, sample.value] for sample in gauges],
    }


async def record(path, broker):
    clock, topic = Clock(START), broker.create_topic("rag-events")
    settings = other_services.SETTINGS
    with closing(sqlite3.connect(path)) as database:
        async with serving(str(path), clock, kafka=broker.address, **settings) as (service, call):
            await _fill_shop(service, call, clock)
            await other_services.fill_desk(service, call, clock, partial(broker.produce, topic))
            await other_services.fill_with_trouble(service, call, clock)
            await call("/v1/traces", trace()[0])
            # An open reader leaves this erasure unfinished.
            database.executescript("BEGIN; SELECT count(*) FROM texts;")
            await call("/api/v1/erasures", {"user_id": "caller-7"}, other_services.DESK_TOKEN)
            await _settle(service)
            said = {"time": clock.now, "settings": settings, **await _describe(service, call)}
        database.rollback()
        dump = "\n".join(database.iterdump()) + "\n"
    with sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool).connect() as connection:
        empty = [name for name, count in count_rows(connection).items() if not count]
    assert not empty, f"Nothing was recorded in {empty}. Fill them in other_services.py."
    (STORES / f"{__version__}.sql").write_text(dump, "utf-8")
    (STORES / f"{__version__}.json").write_text(json.dumps(said, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ApacheKafka(Path(folder, "kafka")) as kafka:
        asyncio.run(record(Path(folder, "monitor.db"), kafka))
