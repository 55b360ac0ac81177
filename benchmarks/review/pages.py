"""What each page costs with ten times the events, and what pages do to ingest meanwhile.

python -m benchmarks.review.pages [--postgres] [--events N] [--sample-every N]
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.review.filling import fill
from monitor.demo.traffic import HEALTHY, Traffic
from monitor.settings import Settings
from tests.review.browsing import browse
from tests.servers.postgres import Postgres
from tests.support.fixtures import Pipeline

ROUNDS = 5
READERS = 8
PAGES = {
    "Overview, a day": "/",
    "Overview, a week": "/?since=7d",
    "Incident": "/incidents/{incident}",
    "Answer": "/answers/support-bot/r-0000100",
    "Queue": "/queue?status=open&since=7d",
    "Queue, far in": "/queue?after=0.00002_1",
    "Queue, the last hour": "/queue?service=support-bot&since=1h",
    "Queue, scored well but voted down": "/queue?feedback=disputed",
    "Search, a common word": "/queue?q=refund",
    "Search, no match (one step)": "/queue?q=zeppelin",
}


async def fetch(client, path):
    """Seconds of the clock, and of this process's CPU."""
    started, used = time.perf_counter(), time.process_time()
    reply = await client.get(path)
    assert reply.status == 200, await reply.text()
    await reply.read()
    return time.perf_counter() - started, time.process_time() - used


async def ingest_times(client, traffic):
    times = []
    for _ in range(40):
        events = traffic.events(HEALTHY, 20)
        started = time.perf_counter()
        assert (await client.post("/v1/events", json=events)).status == 202
        times.append(time.perf_counter() - started)
    return f"median {1000 * statistics.median(times):.0f} ms, slowest {1000 * max(times):.0f} ms"


async def keep_reading(client, paths):
    while True:
        for path in paths:
            await fetch(client, path)


async def measure(options):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(Postgres()) if options.postgres else None
        sizes, sites = (options.events // 10, options.events), []
        for size in sizes:
            store = postgres.create_database() if postgres else str(folder / f"{size}.db")
            pipeline = Pipeline(Settings(store=store, role="ingest"), time.time)
            stack.callback(pipeline.database.close)
            incident = fill(pipeline.database, size, options.sample_every, time.time())
            paths = [path.format(incident=incident) for path in PAGES.values()]
            sites.append((await stack.enter_async_context(browse(pipeline)), paths))

        print(f"| Page | ms at {sizes[0]:,} | ms at {sizes[1]:,} | Ratio | Ratio of CPU time |")
        print("|---|---|---|---|---|")
        for index, name in enumerate(PAGES):
            rounds = [
                [await fetch(client, paths[index]) for client, paths in sites]
                for _ in range(ROUNDS)
            ]
            (small, small_cpu), (large, large_cpu) = (
                map(min, zip(*own, strict=True)) for own in zip(*rounds, strict=True)
            )
            print(
                f"| {name} | {1000 * small:.0f} | {1000 * large:.0f} | {large / small:.1f} "
                f"| {large_cpu / small_cpu:.1f} |"
            )

        (client, paths), traffic = sites[1], Traffic(1)
        print(f"\nPosting 20 events: {await ingest_times(client, traffic)}.")
        readers = [asyncio.create_task(keep_reading(client, paths)) for _ in range(READERS)]
        print(f"While {READERS} readers never pause: {await ingest_times(client, traffic)}.")
        for reader in readers:
            reader.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--sample-every", type=int, default=10, help="1 scores every answer")
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
