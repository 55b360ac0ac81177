"""Peak memory of an ingest process under its heaviest legal inputs, and under a cap. Linux only.

python -m benchmarks.service.memory [--seconds N] [--cap MIB] [--only TEXT]

Each case starts a new process on SQLite. Senders repeat their request until the time is up.
Then the store must have exactly what was acknowledged.
"""

import argparse
import asyncio
import gzip
import io
import json
import re
import resource
import time
from collections import Counter
from dataclasses import dataclass, field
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
DEADLINE = 900  # Seconds, a case.
SPANS = 3 * 760  # Of an export.
BODY = 31 * 2**20
TEXT = (CONTEXT * 1000)[:40_000]
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
GZIP = grpc.Compression.Gzip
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
        return super().process_options() | {"preexec_fn": self._limit}

    def _limit(self):
        resource.setrlimit(resource.RLIMIT_DATA, (self.cap, self.cap))
        # It counts each thread's whole stack too, which is 8 MiB by default.
        resource.setrlimit(resource.RLIMIT_STACK, (2**20, 2**20))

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
    spans = [one for n in range(SPANS // 3) for one in rag_trace(TEXT, trace=f"{n + 1:032x}")]
    return encode(spans, time.time())


def avro_record():
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, AVRO, {"answer": "Yes.", "contexts": ["ab"] * 1000})
    return b"\0" + (1).to_bytes(4) + stream.getvalue()


@dataclass
class Tally:
    """What the senders of one case were told. They stop once `is_over` is set."""

    replies: Counter = field(default_factory=Counter)
    events: int = 0
    spans: int = 0
    is_over: bool = False


async def post(service, tally, path, body, kind="application/json", encoding="identity"):
    headers = {"Content-Type": kind, "Content-Encoding": encoding}
    patience = aiohttp.ClientTimeout(total=DEADLINE)
    async with aiohttp.ClientSession(service.url, headers=headers, timeout=patience) as client:
        while not tally.is_over:
            async with client.post(path, data=io.BytesIO(body)) as reply:
                tally.replies[reply.status] += 1
                text = await reply.read()
            assert reply.status in (200, 202, 503), text
            tally.events += json.loads(text)["accepted"] if reply.status == 202 else 0
            tally.spans += SPANS if reply.status == 200 else 0
            await asyncio.sleep(float(reply.headers.get("Retry-After", 0)))


async def call(service, tally, body, compression=None):
    async with grpc.aio.insecure_channel(f"{HOST}:{service.settings['grpc_port']}") as channel:
        while not tally.is_over:
            try:
                await channel.unary_unary(EXPORT)(body, compression=compression)
                tally.replies["OK"] += 1
                tally.spans += SPANS
            except grpc.aio.AioRpcError as error:
                tally.replies[error.code().name] += 1
                await asyncio.sleep(2)


def posts(count, body, path="/v1/events", **options):
    return [partial(post, path=path, body=body, **options)] * count


def cases(broker, registry):
    """Each gives its senders, its settings and the events that wait in Kafka, when it is called."""

    def backlog(value, count, senders=(), **settings):
        topic = broker.create_topic(partitions=8)
        produce(broker, topic, [value] * count, compression="zstd")
        reading = {"kafka": broker.address, "topic": [topic], "group": topic}
        return senders, reading | settings, count

    def sent(senders, **settings):
        return senders, settings, 0

    def over_grpc(count, **options):
        return [partial(call, body=export(to_protobuf), **options)] * count

    large, wide = event(contexts=[TEXT]), event(contexts=[TEXT + "😀"])
    tiny, empty = event(contexts=["ab"] * 1000), event(more=[[[[]]]] * 124_000)
    traces = {"path": "/v1/traces", "kind": "application/x-protobuf"}
    return {
        "Kafka, zstd: 6,000 events of 40 KB": lambda: backlog(large, 6000),
        "Kafka, Avro: 1,000 contexts an event": lambda: backlog(
            avro_record(), 2000, schema_registry_url=registry.url
        ),
        "16 bodies of 31 MiB": lambda: sent(posts(16, array(large))),
        "8 bodies of 31 MiB, 1,000 contexts an event": lambda: sent(posts(8, array(tiny))),
        "64 bodies of 31 MiB, in gzip": lambda: sent(
            posts(64, gzip.compress(array(large)), encoding="gzip")
        ),
        "64 bodies of 50,000 tiny events": lambda: sent(posts(64, (event() + b"\n") * 50_000)),
        "16 OTLP exports of 31 MiB, half in JSON": lambda: sent(
            posts(8, export(to_protobuf), **traces) + posts(8, export(to_json), "/v1/traces")
        ),
        "16 such exports over gRPC": lambda: sent(over_grpc(16), grpc_port=free_port()),
        "32 such exports over gRPC, in gzip": lambda: sent(
            over_grpc(32, compression=GZIP), grpc_port=free_port()
        ),
        "All ways at once, with emoji and 500,000 values an event": lambda: backlog(
            wide,
            3000,
            posts(4, array(wide)) + posts(4, array(empty)) + over_grpc(4, compression=GZIP),
            grpc_port=free_port(),
        ),
    }


async def measure(folder, senders, settings, in_kafka, seconds):
    """The peak, once all that was acknowledged or waited in Kafka has been stored."""
    tally, deadline = Tally(), time.monotonic() + DEADLINE
    service = CappedService(folder, role="ingest", **settings)
    await asyncio.to_thread(service.start)

    async def total(name, **labels):
        assert "MemoryError" not in service.log(), "it reached the cap"
        assert time.monotonic() < deadline, f"it did not finish: {tally}"
        await asyncio.sleep(1)
        return (await asyncio.to_thread(service.scrape)).total(name, **labels)

    try:
        # By the service's own CPU time, so that a busy machine gives the same work.
        enough = await total("process_cpu_seconds_total") + seconds
        async with asyncio.TaskGroup() as group:
            for send in senders:
                group.create_task(send(service, tally))
            while senders and not tally.is_over:
                tally.is_over = await total("process_cpu_seconds_total") > enough
        tally.events += in_kafka
        while (stored := await total("rag_events_total", service="default")) < tally.events:
            pass
        assert (stored, await total("rag_spans_total")) == (tally.events, tally.spans), tally
        return service.peak(), tally
    finally:
        service.stop(9)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of the service's CPU, a case")
    parser.add_argument("--cap", type=int, default=TARGET, help="MiB that it may ask for")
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
                    peak, tally = await measure(place, *prepare(), options.seconds)
                    stored, replies = tally.events + tally.spans, tally.replies
                    print(f"| {name} | {peak} | {stored:,} | {dict(replies)} |", flush=True)
                    peaks.append(peak)
    assert max(peaks) < TARGET, f"over {TARGET} MiB"


if __name__ == "__main__":
    asyncio.run(main())
