"""The CPU that a request costs as an OTLP trace, against the same request as a JSON event.

python -m benchmarks.traces
"""

import asyncio
import gc
import json
import statistics
import tempfile
import time

from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.pipeline.runtime import Runtime
from monitor.settings import Settings
from monitor.sources.batch_room import BatchRoom
from monitor.sources.otlp import ExportReceiver
from tests.support.events import CONTEXT, exchange
from tests.support.scrape import Scrape
from tests.support.spans import rag_trace, span, to_protobuf

REQUESTS, A_BATCH, ROUNDS = 2000, 100, 3
TEXT = CONTEXT * 50  # About 3 KB.


def other_trace(trace):
    """A web request with two database calls."""
    query = {"db.system": "postgresql", "db.query.text": "SELECT 1"}
    children = [span(number, 1, 1, 2, query, trace=trace) for number in (2, 3)]
    return [*children, span(1, 0, 0, 9, {"http.route": "/cart"}, trace=trace)]


async def measure(folder, name, build):
    settings = Settings(store=f"{folder}/{name}.db", role="ingest")
    now = time.time()
    runtime = Runtime.create(settings, None, lambda: now)
    runtime.database.open()
    ingest, joiner = runtime.ingest, TraceJoiner(runtime, settings)
    receiver = ExportReceiver(ingest, joiner, BatchRoom())
    ids = [f"{number + 1:032x}" for number in range(REQUESTS)]
    batches = [ids[start : start + A_BATCH] for start in range(0, REQUESTS, A_BATCH)]
    if build is None:
        bodies = [[json.dumps(exchange(id, contexts=[TEXT])).encode() for id in b] for b in batches]
    else:
        bodies = [to_protobuf([span for id in b for span in build(id)], now) for b in batches]

    started = time.process_time()
    for body in bodies:
        if build is None:
            await ingest.submit([ingest.decode(ingest.decoder.parse(line), "") for line in body])
        else:
            await receiver.store(body, False, False, None)
    now += settings.trace_timeout + 1
    while await joiner.assemble():
        pass
    seconds = time.process_time() - started

    scrape = Scrape.of(runtime.registry)
    ended = scrape.total("rag_requests_total") + scrape.total("rag_traces_total", result="not_rag")
    assert ended == REQUESTS
    runtime.database.close()
    return seconds / REQUESTS


async def main():
    gc.set_threshold(100_000, 10, 10)  # As `serve` does.
    kinds = {"event": None, "RAG trace": lambda id: rag_trace(TEXT, trace=id), "other": other_trace}
    with tempfile.TemporaryDirectory() as folder:
        rounds = {name: [] for name in kinds}
        for number in range(ROUNDS):
            for name, build in kinds.items():
                rounds[name].append(await measure(folder, f"{name}-{number}", build))
    costs = {name: statistics.median(own) for name, own in rounds.items()}
    for name, cost in costs.items():
        print(
            f"{name:10} {cost * 1e6:6.0f} µs a request, {cost / costs['event']:.1f} times an event"
        )


if __name__ == "__main__":
    asyncio.run(main())
