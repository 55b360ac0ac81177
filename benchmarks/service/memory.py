"""Peak memory of an ingest process under its heaviest legal inputs, and under a cap. Linux only.

python -m benchmarks.service.memory [--seconds N] [--cap MIB] [--only TEXT]

Each case starts a new process on SQLite. Senders repeat their request until the time is up.
"""

import argparse
import asyncio
import io
import json
import re
import resource
import time
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import aiohttp
import fastavro
import grpc

from benchmarks.service.load import produce, scratch_broker
from tests.servers.process import HOST, free_port
from tests.servers.schema_registry import SchemaRegistry
from tests.support.events import CONTEXT
from tests.support.service import ServiceProcess
from tests.support.spans import rag_trace, to_json, to_protobuf

TARGET = 600  # MiB
BODY = 31 * 2**20
TEXT = (CONTEXT * 1000)[:40_000]
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
AVRO = {
    "type": "record",
    "name": "Answer",
    "fields": [
        {"name": "answer", "type": "string"},
        {"name": "contexts", "type": {"type": "array", "items": "string"}},
    ],
}


class CappedService(ServiceProcess):
    """RLIMIT_DATA counts all memory that was asked for, used or not, so it is over the resident."""

    cap = 0

    def process_options(self):
        limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (self.cap, self.cap))
        return super().process_options() | {"preexec_fn": limit}

    def peak(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024


def event(**fields):
    """It has no id, so each copy is a new one."""
    return json.dumps({"answer": "Yes.", **fields}, separators=(",", ":")).encode()


def array(item):
    return b"[%b]" % b",".join([item] * (BODY // (len(item) + 1)))


@cache
def export(encode):
    spans = [one for n in range(1, 761) for one in rag_trace(TEXT, trace=f"{n:032x}")]
    return encode(spans, time.time())


def avro_record():
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, AVRO, {"answer": "Yes.", "contexts": ["ab"] * 1000})
    return b"\0" + (1).to_bytes(4) + stream.getvalue()


async def post(service, replies, path, body, kind="application/json"):
    async with aiohttp.ClientSession(service.url, headers={"Content-Type": kind}) as client:
        while True:
            async with client.post(path, data=io.BytesIO(body)) as reply:
                replies[reply.status] += 1
                await reply.read()
            await asyncio.sleep(float(reply.headers.get("Retry-After", 0)))


async def call(service, replies, body):
    async with grpc.aio.insecure_channel(f"{HOST}:{service.settings['grpc_port']}") as channel:
        while True:
            try:
                await channel.unary_unary(EXPORT)(body)
                replies["OK"] += 1
            except grpc.aio.AioRpcError as error:
                replies[error.code().name] += 1
                await asyncio.sleep(2)


def posts(count, body, path="/v1/events", **options):
    return [partial(post, path=path, body=body, **options)] * count


def cases(broker, registry):
    """Each gives its senders and settings, when it is called."""

    def backlog(value, count, **settings):
        topic = broker.create_topic(partitions=8)
        produce(broker, topic, [value] * count, compression="zstd")
        return {"kafka": broker.address, "topic": [topic], "group": topic, **settings}

    def over_grpc(count):
        return [partial(call, body=export(to_protobuf))] * count

    large, wide = event(contexts=[TEXT]), event(contexts=[TEXT + "😀"])
    tiny, empty = event(contexts=["ab"] * 1000), event(more=[[[[]]]] * 124_000)
    traces = {"path": "/v1/traces", "kind": "application/x-protobuf"}
    return {
        "Kafka, zstd: 6,000 events of 40 KB": lambda: ([], backlog(large, 6000)),
        "Kafka, Avro: 1,000 contexts an event": lambda: (
            [],
            backlog(avro_record(), 6000, schema_registry_url=registry.url),
        ),
        "16 bodies of 31 MiB": lambda: (posts(16, array(large)), {}),
        "8 bodies of 31 MiB, 1,000 contexts an event": lambda: (posts(8, array(tiny)), {}),
        "64 bodies of 50,000 tiny events": lambda: (posts(64, (event() + b"\n") * 50_000), {}),
        "16 OTLP exports of 31 MiB, half in JSON": lambda: (
            posts(8, export(to_protobuf), **traces) + posts(8, export(to_json), "/v1/traces"),
            {},
        ),
        "16 such exports over gRPC": lambda: (over_grpc(16), {"grpc_port": free_port()}),
        "All ways at once, with emoji and 500,000 values an event": lambda: (
            posts(4, array(wide)) + posts(4, array(empty)) + over_grpc(4),
            backlog(wide, 3000, grpc_port=free_port()),
        ),
    }


async def measure(folder, senders, settings, seconds):
    replies = Counter()
    service = CappedService(folder, role="ingest", **settings)
    await asyncio.to_thread(service.start)
    try:
        tasks = [asyncio.create_task(send(service, replies)) for send in senders]
        # By the service's own CPU time, so that a busy machine gives the same work.
        started, deadline = None, time.monotonic() + 20 * seconds
        while time.monotonic() < deadline:
            scrape = await asyncio.to_thread(service.scrape)
            used = scrape.total("process_cpu_seconds_total")
            started = started or used
            stored = scrape.total("rag_events_total") + scrape.total("rag_spans_total")
            if used - started > seconds or (not senders and stored >= 6000):
                break
            await asyncio.sleep(1)
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        assert "MemoryError" not in service.log(), "it reached the cap"
        return service.peak(), int(stored), replies
    finally:
        service.stop(9)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of the service's CPU, a case")
    parser.add_argument("--cap", type=int, default=1024, help="MiB; the chart's limit by default")
    parser.add_argument("--only", default="", help="run the cases whose name matches this")
    options = parser.parse_args()
    CappedService.cap = options.cap * 2**20
    print("| Input | Peak, MiB | Events or spans stored | Replies |\n|---|---|---|---|")
    peaks = []
    with scratch_broker() as (broker, folder):
        async with SchemaRegistry() as registry:
            registry.add("answers", {"schema": json.dumps(AVRO)})
            for number, (name, prepare) in enumerate(cases(broker, registry).items()):
                if re.search(options.only, name):
                    place = folder / str(number)
                    peak, stored, replies = await measure(place, *prepare(), options.seconds)
                    print(f"| {name} | {peak} | {stored:,} | {dict(replies)} |", flush=True)
                    peaks.append(peak)
    assert max(peaks) < TARGET, f"over {TARGET} MiB"


if __name__ == "__main__":
    asyncio.run(main())
