"""A group that has lost its place resumes at the oldest record, and says so. Real Kafka."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError
from confluent_kafka.admin import AdminClient, NewPartitions
from structlog.testing import capture_logs

from monitor.service import Service
from monitor.settings import Settings
from monitor.sources.kafka import source, topic_ids
from monitor.sources.kafka.positions import Move, find_gap
from monitor.store.events.partitions import Topic
from tests.servers.process import wait_for
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches
from tests.support.scripted import ScriptedScorer


class Reader:
    def __init__(self, kafka, store):
        self.kafka, self.topic, self._store = kafka, kafka.create_topic(), store

    def produce(self, prefix, count, partition=0):
        values = [json.dumps(exchange(f"{prefix}-{n}")).encode() for n in range(count)]
        self.kafka.produce(self.topic, values, partition=partition)

    @asynccontextmanager
    async def serving(self, start_from="latest"):
        topics = {"kafka": self.kafka.address, "topic": [self.topic], "group": self.topic}
        settings = Settings(
            **topics, store=self._store, port=0, role="ingest", start_from=start_from
        )
        async with Service(settings, ScriptedScorer) as service:
            await metric_reaches(service, "rag_kafka_up", 1)
            yield service

    async def read_some(self, service):
        self.produce("first", 10)
        scrape = await metric_reaches(service, "rag_events_total", 10)
        assert len(scrape.matching("rag_kafka_gaps_total")) == 4
        assert scrape.total("rag_kafka_gaps_total") == 0
        await asyncio.to_thread(
            wait_for, lambda: self.kafka.committed(self.topic, self.topic) >= 10, "the commit"
        )


@pytest.fixture
def reader(apache_kafka, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_PROBE_INTERVAL", 0.3)
    monkeypatch.setattr(source, "_RETRY_SECONDS", 0.1)
    return Reader(apache_kafka, str(tmp_path / "monitor.db"))


@pytest.mark.parametrize("start_from", ["earliest", "latest"])
async def test_what_is_left_after_retention_is_read_and_the_rest_counted(reader, start_from):
    async with reader.serving(start_from) as service:
        await reader.read_some(service)
    reader.produce("later", 130)
    reader.kafka.delete_records(reader.topic, before=50)

    with capture_logs() as logs:
        async with reader.serving(start_from) as service:
            scrape = await metric_reaches(service, "rag_events_total", 90)

    assert scrape.total("rag_events_total") == 90
    assert scrape.total("rag_kafka_gaps_total", reason="deleted") == 1
    assert scrape.total("rag_kafka_missed_records_total") == 40
    assert scrape.total("rag_kafka_last_gap_timestamp_seconds", topic=reader.topic) > 0
    [error] = [entry["event"] for entry in logs if entry["log_level"] == "error"]
    assert "deleted 40 records before they were read" in error


async def test_latest_skips_only_what_came_before_the_group(reader):
    reader.produce("old", 5)
    async with reader.serving() as service:
        await reader.read_some(service)
    admin = AdminClient(reader.kafka.client_settings())
    admin.create_partitions([NewPartitions(reader.topic, 2)])[reader.topic].result(60)
    reader.kafka.wait_for_partitions(reader.topic, 2)
    reader.produce("added", 7, partition=1)

    async with reader.serving() as service:
        scrape = await metric_reaches(service, "rag_events_total", 7)
    assert (scrape.total("rag_events_total"), scrape.total("rag_kafka_gaps_total")) == (7, 0)


async def test_a_topic_made_again_is_read_whole_though_it_is_past_the_old_offset(reader):
    async with reader.serving() as service:
        await reader.read_some(service)
        # The event loop stands still meanwhile, so the consumer never sees a short topic.
        reader.kafka.recreate_topic(reader.topic)
        reader.produce("second", 25)
        await metric_reaches(service, "rag_events_total", 35)
        scrape = await metric_reaches(service, "rag_kafka_gaps_total", 1, reason="recreated")
        assert scrape.total("rag_kafka_gaps_total") == 1

    reader.kafka.recreate_topic(reader.topic, partitions=2)
    reader.produce("third", 40)
    reader.produce("fourth", 3, partition=1)
    async with reader.serving() as service:
        scrape = await metric_reaches(service, "rag_events_total", 43)
    assert scrape.total("rag_kafka_gaps_total", reason="recreated") == 1


async def test_a_broker_without_topic_ids_still_loses_nothing_of_a_new_topic(reader, monkeypatch):
    monkeypatch.setattr(topic_ids._MetadataRequest, "_CLASSES", (topic_ids.MetadataRequest_v4,))
    async with reader.serving() as service:
        await reader.read_some(service)
        reader.kafka.recreate_topic(reader.topic)
        reader.produce("second", 4)
        scrape = await metric_reaches(service, "rag_events_total", 14)
    assert scrape.total("rag_kafka_gaps_total") == 1


async def test_a_replica_that_cannot_reach_the_store_hands_over_its_partitions(reader, monkeypatch):
    monkeypatch.setattr(source, "_STORE_AWAY_SECONDS", 1.0)
    async with reader.serving() as first, reader.serving() as second:
        for cut_off, other, prefix in ((first, second, "a"), (second, first, "b")):
            cut_off.runtime.database.is_open = False
            reader.produce(prefix, 5)
            await metric_reaches(other, "rag_events_total", 5)
            await metric_reaches(cut_off, "rag_kafka_up", 1)
            cut_off.runtime.database.is_open = True


async def test_a_broker_that_goes_while_a_replica_rejoins_is_reported(reader, monkeypatch):
    monkeypatch.setattr(source, "_STORE_AWAY_SECONDS", 1.0)
    monkeypatch.setattr(source, "_STALL_SECONDS", 3600.0)
    has_left, has_subscribed = asyncio.Event(), asyncio.Event()
    wait_for_store, subscribe = source.KafkaSource._wait_for_store, AIOKafkaConsumer.subscribe

    async def leave(self):
        has_left.set()
        await wait_for_store(self)

    async def no_answer(_consumer):
        raise KafkaError("no broker answers")

    def subscribe_and_lose_the_broker(consumer, topics, listener):
        subscribe(consumer, topics)  # Without the listener, it never hears that it has joined.
        monkeypatch.setattr(AIOKafkaConsumer, "topics", no_answer)
        has_subscribed.set()

    monkeypatch.setattr(source.KafkaSource, "_wait_for_store", leave)
    async with reader.serving() as service:
        await metric_reaches(service, "rag_kafka_up", 1)
        service.runtime.database.is_open = False
        await has_left.wait()
        monkeypatch.setattr(AIOKafkaConsumer, "subscribe", subscribe_and_lose_the_broker)
        service.runtime.database.is_open = True
        await has_subscribed.wait()
        state = service.runtime.states["kafka"]
        await asyncio.to_thread(wait_for, lambda: state() == "down", "the outage to show")


@pytest.mark.parametrize(
    ("position", "is_refused", "read_as", "move"),
    [
        (None, False, None, None),
        (None, False, "a", Move(5, "offset_lost")),
        (5, False, "a", None),
        (5, False, None, None),  # The group began under a version that kept no ids.
        (2, False, None, Move(5, "deleted", missed=3)),
        (99, True, "a", Move(5, "truncated")),
        (7, False, "b", Move(5, "recreated", missed=5)),
    ],
)
def test_each_way_of_losing_the_place_is_named(position, is_refused, read_as, move):
    assert find_gap(position, is_refused, 5, read_as and Topic(read_as, 1), Topic("a", 1)) == move
