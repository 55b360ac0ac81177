import asyncio
import json
import time
import uuid
from contextlib import suppress

import pytest
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

from monitor.store.database import StoreUnavailableError
from tests.servers.process import wait_for
from tests.support.events import exchange, request, response, vote
from tests.support.fixtures import metric_reaches
from tests.support.scrape import Scrape
from tests.support.service import ServiceProcess, run_command
from tests.support.spans import rag_trace, to_json, to_protobuf


def _encoded(*events):
    return [json.dumps(event).encode() for event in events]


async def _committed(kafka, topic, count):
    def has_reached():
        with suppress(KafkaException):  # A new broker has no coordinator for a moment.
            return kafka.committed(topic, topic) == count

    await asyncio.to_thread(wait_for, has_reached, "the commit")


async def test_bad_records_are_counted_and_never_block_their_partition(kafka, new_service):
    topic = kafka.create_topic()
    bad = [b"{oops", b'{"answer": "\xff"}', b"[1]", None, *_encoded(exchange(answer="a" * 2000))]
    kafka.produce(topic, [*bad, *_encoded({"answer": "No id."}, {"answer": "No id."})], partition=0)
    service, client = await new_service(
        kafka=kafka.address, topic=[topic], group=topic, max_event_size=1000
    )
    await _committed(kafka, topic, 7)

    scrape = await metric_reaches(service, "rag_events_total", 2)
    for reason in ("not_json", "not_utf8", "wrong_shape", "tombstone", "too_large"):
        assert scrape.total("rag_events_rejected_total", reason=reason) == 1
    rejects = (await (await client.get("/api/v1/rejects")).json())["rejects"]
    assert rejects[-1]["position"].startswith(f"{topic}:0:0@")

    # Another group reads the same records into the same store.
    again, _ = await new_service(kafka=kafka.address, topic=[topic], max_event_size=1000)
    scrape = await metric_reaches(again, "rag_events_duplicate_total", 2)
    assert scrape.total("rag_events_total") == scrape.total("rag_events_rejected_total") == 0


async def test_halves_on_two_topics_are_timed_by_their_records(kafka, new_service):
    requests, responses = kafka.create_topic(partitions=2), kafka.create_topic(partitions=3)
    service, _ = await new_service(kafka=kafka.address, topic=[requests, responses], group=requests)
    now = int(service.runtime.clock() * 1000)
    kafka.produce(responses, _encoded(vote(), response()), timestamp=now - 1000)
    await metric_reaches(service, "rag_events_total", 2)
    kafka.produce(requests, _encoded(request()), timestamp=now - 3500)

    scrape = await metric_reaches(service, "rag_evaluations_total", 1, outcome="scored")
    assert scrape.total("rag_request_duration_seconds_sum") == 2.5


@pytest.mark.parametrize("failure", [StoreUnavailableError, ValueError], ids=["outage", "bug"])
async def test_no_offset_is_committed_until_the_store_has_the_record(
    kafka, new_service, monkeypatch, logged_exceptions, failure
):
    if failure is ValueError:
        logged_exceptions.expect("ValueError")
        monkeypatch.setattr("monitor.sources.kafka.source.PAUSE_AFTER_BUG", 1)
    topic = kafka.create_topic()
    service, _ = await new_service(kafka=kafka.address, topic=[topic], group=topic)
    ingest, tries = service.runtime.ingest, asyncio.Queue()

    async def refuse(events, rejects):
        tries.put_nowait(events)
        raise failure("away")

    ingest.submit = refuse
    kafka.produce(topic, _encoded(exchange()))
    await tries.get(), await tries.get()
    kafka.produce(topic, _encoded(exchange("during the outage")))
    await metric_reaches(service, "rag_kafka_consumer_lag", 1)
    assert kafka.committed(topic, topic) == 0

    del ingest.submit
    await _committed(kafka, topic, 2)
    await metric_reaches(service, "rag_events_total", 2)


def test_a_missing_topic_is_named_once_and_replays_into_it_count_once(apache_kafka, tmp_path):
    topic = f"later-{uuid.uuid4().hex}"
    flags = ["--kafka", apache_kafka.address, "--topic", topic]
    rows = [exchange(n) for n in range(290)] + [exchange(None)] * 10
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join(_encoded(*rows)))
    with ServiceProcess(tmp_path, *flags, "--group", topic, scripted=True) as service:
        wait_for(lambda: f"no topic {topic}" in service.log(), "the error")
        assert service.answers("/healthz")
        apache_kafka.create_topic(topic, partitions=3)
        for _ in range(2):
            assert run_command("replay", tmp_path / "rows.jsonl", *flags).returncode == 0
        scrape = service.wait_for_metric("rag_events_duplicate_total", 300)
        service.wait_for_metric("rag_kafka_up", 1)

    assert scrape.total("rag_events_total") == 300
    assert apache_kafka.committed(topic, topic) == 600
    assert [entry["level"] for entry in service.log_entries()].count("error") == 1


def _read(kafka, topic, count):
    consumer = Consumer(kafka.client_settings() | {"group.id": "reader"})
    try:
        consumer.assign([TopicPartition(topic, 0, 0)])
        return consumer.consume(count, 60)
    finally:
        consumer.close()


async def test_every_codec_is_read_and_an_aborted_transaction_never(apache_kafka, new_service):
    topic = apache_kafka.create_topic()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        producer = Producer(apache_kafka.client_settings() | {"compression.type": codec})
        producer.produce(topic, *_encoded(exchange(codec, answer="Squeeze me. " * 200)))
        assert producer.flush(60) == 0
    producer = Producer(apache_kafka.client_settings() | {"transactional.id": topic})
    producer.init_transactions(60)
    for name in ("aborted", "committed", "aborted"):
        producer.begin_transaction()
        producer.produce(topic, *_encoded(exchange(service=name)))
        producer.flush(60)
        (producer.abort_transaction if name == "aborted" else producer.commit_transaction)(60)

    service, _ = await new_service(
        kafka=apache_kafka.address, topic=[topic], group=topic, role="ingest"
    )
    await _committed(apache_kafka, topic, 10)  # Past the last marker, so that no lag is left.
    scrape = await metric_reaches(service, "rag_kafka_up", 1)
    assert scrape.total("rag_events_total", service="shop") == 4
    assert scrape.total("rag_events_total", service="committed") == 1
    assert scrape.total("rag_events_total") == 5


async def test_dead_letters_and_scores_are_written_without_private_text(apache_kafka, new_service):
    kafka = apache_kafka
    topic, scores = kafka.create_topic(), kafka.create_topic()
    dead = kafka.create_topic(config={"max.message.bytes": "20000"})
    kafka.produce(topic, [b"\xff oops", b"ann@example.com", b"x" * 30_000, *_encoded(exchange())])
    await new_service(
        kafka=kafka.address, topic=[topic], group=topic, dead_letter_topic=dead, scores_topic=scores
    )
    await _committed(kafka, topic, 4)

    letters = {
        dict(letter.headers())["rag-monitor-offset"]: (letter.value(), dict(letter.headers()))
        for letter in _read(kafka, dead, 3)
    }
    assert letters[b"0"][0] == b"\xff oops"
    assert letters[b"0"][1]["rag-monitor-reason"] == b"not_utf8"
    assert letters[b"1"][0].startswith(b"[EMAIL_")
    states = [letters[offset][1]["rag-monitor-value"] for offset in (b"0", b"1", b"2")]
    assert states == [b"original", b"redacted", b"omitted"]
    (message,) = await asyncio.to_thread(_read, kafka, scores, 1)
    score = json.loads(message.value())
    assert (message.key(), score["outcome"], score["faithfulness"]) == (b"shop/r-1", "scored", 1)
    assert b"kettle" not in message.value()


async def test_without_keep_text_a_dead_letter_only_points_to_its_record(apache_kafka, new_service):
    topic, dead = apache_kafka.create_topic(), apache_kafka.create_topic()
    apache_kafka.produce(topic, [b"private"], key=b"ann")
    settings = {"topic": [topic], "group": topic, "dead_letter_topic": dead, "role": "ingest"}
    await new_service(kafka=apache_kafka.address, keep_text=False, **settings)
    (letter,) = await asyncio.to_thread(_read, apache_kafka, dead, 1)
    assert (letter.key(), letter.value()) == (None, b"")
    assert dict(letter.headers())["rag-monitor-topic"] == topic.encode()


async def test_a_dead_letter_follows_the_settings_of_its_service(apache_kafka, new_service):
    topic, dead = apache_kafka.create_topic(), apache_kafka.create_topic()
    services = {"legal": {"keep_text": False}, "desk": {"redact_patterns": {"ticket": r"T-\d+"}}}
    named = [b'{"service": "%b", "query": "T-4711' % name for name in (b"legal", b"desk", b"shop")]
    apache_kafka.produce(topic, [*named, b"Anyone's T-4711"])
    settings = {"topic": [topic], "group": topic, "dead_letter_topic": dead, "role": "ingest"}
    await new_service(kafka=apache_kafka.address, services=services, **settings)
    letters = await asyncio.to_thread(_read, apache_kafka, dead, 4)
    legal, desk, shop, anyones = (letter.value() for letter in letters)
    assert (legal, shop, anyones) == (b"", named[2], b"")
    assert b'"query": "[TICKET_' in desk


async def test_a_missing_dead_letter_topic_does_not_block_the_partition(apache_kafka, new_service):
    topic = apache_kafka.create_topic()
    apache_kafka.produce(topic, [b"oops", *_encoded(exchange())])
    settings = {"topic": [topic], "group": topic, "dead_letter_topic": "typo", "role": "ingest"}
    service, _ = await new_service(kafka=apache_kafka.address, **settings)
    await _committed(apache_kafka, topic, 2)
    await metric_reaches(service, "rag_output_records_total", 1, result="dropped")


async def test_a_trace_spread_over_partitions_and_encodings_is_one_request(kafka, new_service):
    topic = kafka.create_topic(partitions=2)
    retriever, call, root = rag_trace()
    kafka.produce(topic, [to_json([root], time.time()), b"\xff not OTLP"], partition=0)
    kafka.produce(topic, [to_protobuf([call, retriever], time.time())] * 2, partition=1)
    service, _ = await new_service(
        kafka=kafka.address, trace_topic=[topic], group=topic, trace_grace=2
    )
    await _committed(kafka, topic, 4)
    await metric_reaches(service, "rag_kafka_up", 1)
    scrape = await metric_reaches(service, "rag_evaluations_total", 1, outcome="scored")
    assert scrape.total("rag_requests_total") == 1
    assert scrape.total("rag_events_rejected_total", reason="unsupported_format") == 1


async def test_only_the_replica_that_holds_a_partition_reports_its_lag(apache_kafka, new_service):
    topic = apache_kafka.create_topic()
    settings = {"kafka": apache_kafka.address, "topic": [topic], "group": topic, "role": "ingest"}
    replicas = []

    def lag_series():
        scrapes = [Scrape.of(replica.runtime.registry) for replica in replicas]
        return sum(len(scrape.matching("rag_kafka_consumer_lag")) for scrape in scrapes)

    for _ in range(2):
        replicas.append((await new_service(**settings))[0])
        await metric_reaches(replicas[-1], "rag_kafka_up", 1)
        await asyncio.to_thread(wait_for, lag_series, "the lag")
        assert lag_series() == 1

    for replica in replicas:
        await replica.__aexit__(None, None, None)
    assert lag_series() == 0
