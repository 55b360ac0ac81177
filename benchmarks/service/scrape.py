"""The CPU that /metrics takes with 500 services, and each service's share of release labels.

python -m benchmarks.service.scrape
"""

import asyncio
import gc
import gzip
import random
import tempfile
import time
from collections import Counter

import aiohttp

from monitor.drift.baselines.baseline import Origin
from monitor.drift.status import ServiceStatus, SignalStatus
from monitor.service import Service
from monitor.settings import Settings
from monitor.signals.registry import SIGNALS
from tests.support.events import exchange

SERVICES = 500
# Values of each release label, and stages and kinds of token, that every service sends.
CASES = {"Two releases and three stages a service": (2, 3), "Every label at its limit": (20, 12)}
PROMETHEUS = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}


def events(service, releases, stages, draw):
    for number in range(releases):
        yield exchange(
            number,
            service=service,
            labels=dict.fromkeys(("model", "prompt", "index"), f"2026-11-{number:02}"),
            latency_ms={"total": 900}
            | {f"stage-{n}": draw.lognormvariate(6, 1.5) for n in range(stages)},
            usage={f"kind{n}": draw.randrange(999) for n in range(stages)},
            trace_id=f"{draw.getrandbits(128):032x}",
        )


def drift_status(draw):
    def signal():
        return SignalStatus("frozen", 1, Origin(), draw.random(), 500, draw.random(), 200)

    return ServiceStatus({name: signal() for name in SIGNALS})


async def measure(folder, title, releases, stages):
    service = Service(Settings(store=f"{folder}/{releases}.db", role="ingest", port=0))
    service._workers.clear()  # Their work would be counted as the scrape's.
    ingest, draw = service.runtime.ingest, random.Random(0)
    async with service, aiohttp.ClientSession(service.url, auto_decompress=False) as client:
        names = [f"service-{number:03}" for number in range(SERVICES)]
        sent = [one for name in names for one in events(name, releases, stages, draw)]
        await ingest.submit([ingest.decode(one, "") for one in sent])
        service.drift.gauges.statuses = {name: drift_status(draw) for name in names}
        seconds = []
        for _ in range(3):
            started = time.process_time()
            compressed = await (await client.get("/metrics", headers=PROMETHEUS)).read()
            seconds.append(time.process_time() - started)
    text = gzip.decompress(compressed)
    named = Counter(
        line.split(b'service="')[1][:11]
        for line in text.splitlines()
        if line.startswith(b"rag_release_requests_total{") and b"__overflow__" not in line
    )
    shares = sorted(named[name.encode()] for name in names)
    sizes = f"{text.count(10):,} | {len(text) / 1e6:.0f} ({len(compressed) / 1e6:.1f})"
    cpu = f"{sorted(seconds)[1]:.2f}"
    print(f"| {title} | {sizes} | {cpu} | {shares[0]} to {shares[-1]} |", flush=True)


async def main():
    gc.set_threshold(100_000, 10, 10)  # As `serve` does.
    print("| Case | Lines | MB (gzip) | CPU seconds | Releases a service |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, case in CASES.items():
            await measure(folder, title, *case)


if __name__ == "__main__":
    asyncio.run(main())
