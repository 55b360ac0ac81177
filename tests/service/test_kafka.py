import asyncio
import json
import uuid

from monitor.store.database import StoreUnavailableError
from tests.servers.process import wait_for
from tests.support.events import exchange, request, response, vote
from tests.support.fixtures import metric_reaches
from tests.support.service import ServiceProcess, run_command


def _encoded(*events):
    return [json.dumps(event).encode() for event in events]


async def _committed(kafka, topic, count):
    await asyncio.to_thread(wait_for, lambda: kafka.committed(topic, topic) == count, "the commit")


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


async def test_no_offset_is_committed_until_the_store_has_the_record(kafka, new_service):
    topic = kafka.create_topic()
    service, _ = await new_service(kafka=kafka.address, topic=[topic], group=topic)
    ingest, tries = service.runtime.ingest, asyncio.Queue()

    async def refuse(events, rejects):
        tries.put_nowait(events)
        raise StoreUnavailableError("away")

    ingest.submit = refuse
    kafka.produce(topic, _encoded(exchange()))
    await tries.get(), await tries.get()
    assert kafka.committed(topic, topic) == 0

    del ingest.submit
    await _committed(kafka, topic, 1)
    await metric_reaches(service, "rag_events_total", 1)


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
