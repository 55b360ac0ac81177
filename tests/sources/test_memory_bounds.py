"""What bounds memory on each way in. benchmarks/service/memory.py measures it."""

import asyncio
import io
import json
import time

import grpc
import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import RecordTooLargeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from monitor.client import Monitor
from monitor.events.bounds.sizes import event_size
from monitor.remote.senders import HttpSender, Outgoing
from monitor.sources.kafka.polling import Poller
from monitor.store.database import StoreUnavailableError
from tests.servers.process import wait_for
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches
from tests.support.scrape import Scrape
from tests.support.spans import rag_trace, to_json, to_protobuf

BATCH = 300_000
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture
def small_batches(monkeypatch):
    for module in ("http_bodies", "exports", "batch_room", "kafka.batches", "kafka.polling"):
        monkeypatch.setattr(f"monitor.sources.{module}.BATCH_SIZE", BATCH)


def _watch_batches(service, fail_at=None):
    """The batches that ingest is given from now on."""
    ingest, batches = service.runtime.ingest, []
    submit = ingest.submit

    async def watched(items, rejects=()):
        batches.append(list(items))
        if len(batches) == fail_at:
            raise StoreUnavailableError("away")
        return await submit(items, rejects)

    ingest.submit = watched
    return batches


def _total(service, name):
    return Scrape.of(service.runtime.registry).total(name)


@pytest.mark.parametrize("form", ["array", "lines", "utf-16"])
async def test_a_large_body_is_stored_in_batches_by_decoded_size(new_service, small_batches, form):
    service, client = await new_service(role="ingest", sample_rate=0)
    batches = _watch_batches(service)
    events = [exchange(n, contexts=["[a]"] * 1000) for n in range(40)]
    events[17] = 7
    text = "\r\n\n".join(map(json.dumps, events)) if form == "lines" else json.dumps(events)
    body = text.encode("utf-16" if form == "utf-16" else "utf-8")
    result = await (await client.post("/v1/events", data=body)).json()
    assert (result["accepted"], [one["index"] for one in result["rejected"]]) == (39, [17])
    assert len(batches) >= 20
    assert max(sum(map(event_size, batch)) for batch in batches) < 2 * BATCH


async def test_a_body_that_was_stored_in_part_counts_once_when_sent_again(
    new_service, small_batches
):
    service, client = await new_service(role="ingest", sample_rate=0)
    _watch_batches(service, fail_at=2)
    body = json.dumps([{"answer": "No id. " * 2000}] * 50)
    assert (await client.post("/v1/events", data=body)).status == 503
    assert 0 < _total(service, "rag_events_total") < 50
    assert (await client.post("/v1/events", data=body)).status == 202
    assert _total(service, "rag_events_total") == 50


async def test_too_many_values_or_events_are_refused_before_they_are_parsed(new_service):
    _, client = await new_service(role="ingest")
    body = json.dumps([exchange(1, extra=[[]] * 300_000), exchange(2)]).encode()
    result = await (await client.post("/v1/events", data=io.BytesIO(body))).json()
    assert result["accepted"] == 1 and "500,000 values" in result["rejected"][0]["reason"]
    assert (await client.post("/v1/events", data=b'{"a":1}\n' * 50_001)).status == 413


async def _stall(client, size):
    async def body():
        yield b" " * size
        await asyncio.Event().wait()

    async with client.post("/v1/events", data=body()) as reply:
        return reply.status


async def test_stalled_large_bodies_leave_room_for_small_ones_and_lose_theirs(
    new_service, monkeypatch
):
    monkeypatch.setattr("monitor.sources.http._ROOM_FOR_A_BODY", 0)
    monkeypatch.setattr("monitor.sources.http._SILENT_SECONDS", 2)
    service, client = await new_service(role="ingest", grpc_port=0, max_body_size=2 * 2**20)
    stalled = [asyncio.create_task(_stall(client, 2_000_000)) for _ in range(3)]
    bodies = service._wiring.grpc._bodies
    await asyncio.to_thread(wait_for, lambda: bodies._held >= 6_000_000, "the three bodies")
    large = json.dumps(exchange(1)).encode() + b" " * 1_500_000
    refusal = await client.post("/v1/events", data=io.BytesIO(large))
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "2")
    assert (await client.post("/v1/events", json=exchange(2))).status == 202

    async with HttpSender(service.url, service.settings) as replay:
        assert await replay.send([Outgoing("1", large)]) == {}
    assert await asyncio.gather(*stalled) == [408] * 3
    assert _total(service, "rag_events_total") == 2


async def test_the_client_sends_again_what_had_to_wait(new_service, monkeypatch):
    service, _ = await new_service(role="ingest")
    async with Monitor(service.url) as monitor:
        with monkeypatch.context() as patch:
            patch.setattr("monitor.sources.http.BODIES_IN_MEMORY", 0)
            monitor.record("Why?", "Because.")
            assert not await monitor.aflush(0.5)
        assert await monitor.aflush(30)
        assert (monitor.stats.sent, _total(service, "rag_events_total")) == (1, 1)


@pytest.mark.parametrize("encode", [to_protobuf, to_json])
async def test_a_large_export_is_stored_in_batches_without_its_one_huge_span(
    new_service, small_batches, encode
):
    service, client = await new_service(role="ingest", max_event_size=200_000)
    batches = _watch_batches(service)
    spans = [one for n in range(1, 41) for one in rag_trace("word " * 4000, trace=f"{n:032x}")]
    spans[2]["attributes"]["padding"] = "x" * 450_000
    kind = "application/json" if encode is to_json else "application/x-protobuf"
    body = io.BytesIO(encode(spans, time.time()))
    reply = await client.post("/v1/traces", data=body, headers={"Content-Type": kind})
    assert reply.status == 200 and b"max_event_size" in await reply.read()
    assert _total(service, "rag_spans_total") == 119
    assert max(map(len, batches)) < 60


async def test_a_span_of_countless_empty_parts_is_refused_alone(new_service):
    _, client = await new_service(role="ingest")
    request = ExportTraceServiceRequest.FromString(to_protobuf(rag_trace(), time.time()))
    request.resource_spans[0].scope_spans[0].spans[0].MergeFromString(b"\x5a\0" * 260_000)
    headers = {"Content-Type": "application/x-protobuf"}
    reply = await client.post("/v1/traces", data=request.SerializeToString(), headers=headers)
    partial = ExportTraceServiceResponse.FromString(await reply.read()).partial_success
    assert partial.rejected_spans == 1 and "250,000 messages" in partial.error_message


async def test_silent_grpc_calls_give_way_to_one_that_waits(new_service, monkeypatch):
    monkeypatch.setattr("monitor.sources.otlp_grpc._TURN_SECONDS", 0.2)
    service, _ = await new_service(role="ingest", grpc_port=0)
    async with grpc.aio.insecure_channel(service.grpc_url.removeprefix("http://")) as channel:
        silent = [channel.stream_unary(EXPORT)() for _ in range(3)]
        await asyncio.sleep(0.1)
        await channel.unary_unary(EXPORT)(to_protobuf(rag_trace(), time.time()), timeout=20)
        assert await silent[0].code() == grpc.StatusCode.UNAVAILABLE
    assert _total(service, "rag_spans_total") == 3


async def test_a_kafka_backlog_is_stored_in_batches_by_decoded_size(
    kafka, new_service, small_batches, monkeypatch
):
    monkeypatch.setattr("monitor.sources.kafka.batches._RECORDS_PER_TURN", 1)
    topic, traces = kafka.create_topic(), kafka.create_topic()
    kafka.produce(
        topic, [json.dumps(exchange(n, contexts=["a"] * 999)).encode() for n in range(30)]
    )
    spans = [one for n in range(1, 41) for one in rag_trace("word " * 4000, trace=f"{n:032x}")]
    kafka.produce(traces, [to_protobuf(spans, time.time())])
    service, _ = await new_service(
        kafka=kafka.address, topic=[topic], trace_topic=[traces], group=topic, role="ingest"
    )
    batches = _watch_batches(service)
    await metric_reaches(service, "rag_events_total", 30)
    await metric_reaches(service, "rag_spans_total", 120)
    assert len(batches) > 15 and max(map(len, batches)) < 60


async def test_a_poll_ends_at_its_size_and_an_error_waits_for_the_records_before_it(
    kafka, small_batches
):
    topic = kafka.create_topic(partitions=1)
    kafka.produce(topic, [bytes(10_000)] * 80)
    options = {"bootstrap_servers": kafka.address, "auto_offset_reset": "earliest"}
    async with AIOKafkaConsumer(topic, **options) as consumer:
        assert consumer._fetcher._prefetch_backoff > 0  # The poller sets it by this name.
        poller, getmany = Poller(consumer, 6000), consumer.getmany

        async def poll():
            while not (fetched := await poller.poll()):
                pass
            return [record.offset for records in fetched.values() for record in records]

        async def fail_after_the_first(**options):
            if not options["timeout_ms"]:
                raise RecordTooLargeError
            return await getmany(**options)

        first = await poll()
        consumer.getmany = fail_after_the_first
        second = await poll()
        assert len(first) <= 32 and first + second == list(range(len(first + second)))
        with pytest.raises(RecordTooLargeError):
            await poller.poll()
