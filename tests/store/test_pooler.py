"""PostgreSQL behind PgBouncer in transaction mode."""

import asyncio

import pytest

from monitor.errors import UserError
from monitor.store.database import Database
from monitor.store.review.scores import all_scores
from tests.support.events import exchange, vote
from tests.support.fixtures import metric_reaches


@pytest.fixture
def pooled_url(postgres, postgres_url, pgbouncer):
    return postgres_url.replace(postgres.address, pgbouncer.address)


async def test_two_replicas_serve_every_request_through_it(new_service, pooled_url, pgbouncer):
    service, first = await new_service(store=pooled_url)
    ingest, second = await new_service(store=pooled_url, role="ingest")
    for replica in (service, ingest):
        await metric_reaches(replica, "rag_store_up", 1)

    async def send(client, name):
        bodies = ([exchange(f"{name}-{n}"), vote(f"{name}-{n}", "up")] for n in range(15))
        return [(await client.post("/v1/events", json=body)).status for body in bodies]

    statuses = await asyncio.gather(*map(send, [first, second] * 2, "abcd"))
    assert statuses == [[202] * 15] * 4
    await metric_reaches(service, "rag_evaluations_total", 60, outcome="scored")
    assert (await first.get("/")).status == 200
    streamed = await service.runtime.database.read(
        lambda connection: list(all_scores(connection, "shop", 0, 2**40, ["scored"]))
    )
    assert len(streamed) == 60

    pgbouncer.stop()
    assert (await second.post("/v1/events", json=exchange())).status == 503
    pgbouncer.start()
    assert (await second.post("/v1/events", json=exchange())).status == 202


def _prepares(url):
    engine = Database(url).engine
    with engine.connect() as connection:
        for _ in range(7):
            count = connection.exec_driver_sql(
                "SELECT count(*) FROM pg_prepared_statements"
            ).scalar()
    engine.dispose()
    return count > 0


def test_statements_are_prepared_only_on_a_direct_connection(postgres_url, pooled_url):
    assert _prepares(postgres_url)
    assert not _prepares(pooled_url)
    assert not _prepares(f"{pooled_url}?prepare_threshold=0")
    assert not _prepares(f"{postgres_url}?prepare_threshold=None")
    assert not _prepares(f"{postgres_url}?prepare_threshold=100")
    with pytest.raises(UserError, match="must be a number, or none"):
        Database(f"{postgres_url}?prepare_threshold=never")
