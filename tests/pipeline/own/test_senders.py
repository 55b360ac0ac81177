"""Own scores by each way that events take to the service."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from monitor.cli.app import build_app
from monitor.client import Monitor
from tests.pipeline.own.declared import OWN, counted, score
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches

EVENTS = [score(judge=4), exchange(scores={"toxicity": 0.5, "tone": 1}), score("r-2", judge=2)]


async def arrived(service):
    await metric_reaches(service, "rag_events_total", 3)
    scrape = await metric_reaches(service, "rag_own_scores_unused_total", 1)
    return counted(scrape, "judge"), counted(scrape, "toxicity")


async def command(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, build_app(), list(map(str, arguments)))


async def test_the_client_sends_them_and_doctor_names_the_undeclared(new_service):
    service, _ = await new_service(**OWN, role="ingest")
    async with Monitor(service.url, service="shop") as monitor:
        with monitor.exchange("How long?") as recorded:
            recorded.answer = "Two years."
            recorded.scores.update(toxicity=0.5, tone=1)
        monitor.score(recorded.id, {"judge": 4})
        monitor.score("r-2", {"judge": 2})
    assert await arrived(service) == ((2, 6), (1, 0.5))
    checkup = await command("doctor", "--no-models", "--store", service.runtime.database.name)
    assert "1 score of `tone` went unused" in " ".join(checkup.stdout.split())


async def test_replay_sends_them(new_service, tmp_path):
    service, _ = await new_service(**OWN, role="ingest")
    (path := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, EVENTS)))
    for _ in range(2):
        assert (await command("replay", path, "--url", service.url)).exit_code == 0
    assert await arrived(service) == ((2, 6), (1, 0.5))


@pytest.mark.servers
async def test_kafka_brings_them(new_service, kafka):
    topic = kafka.create_topic()
    kafka.produce(topic, [json.dumps(event).encode() for event in EVENTS * 2])
    service, _ = await new_service(**OWN, role="ingest", kafka=kafka.address, topic=[topic])
    await metric_reaches(service, "rag_events_duplicate_total", 3)
    assert await arrived(service) == ((2, 6), (1, 0.5))
