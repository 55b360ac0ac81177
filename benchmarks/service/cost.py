"""The CPU that an event costs from its bytes to the commit. A busy machine changes it little.

python -m benchmarks.service.cost [--postgres]
"""

import argparse
import gc
import json
import statistics
import tempfile
import time
from contextlib import ExitStack

from benchmarks.service.load import Events
from monitor.pipeline.runtime import Runtime
from monitor.settings import Settings
from monitor.store.erasure import Subject, erase
from tests.servers.postgres import Postgres

BATCH, ROUNDS = 3000, 3


def store_batch(runtime, lines):
    ingest = runtime.ingest
    events = [ingest.decode(ingest.decoder.parse(line), "") for line in lines]
    ingest._after_commit(runtime.database.write_now(ingest._writer.write, events, (), time.time()))


def parse_batch(lines):
    for line in lines:
        json.loads(line)


def microseconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return (time.process_time() - started) / BATCH * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="also measure PostgreSQL")
    with_postgres = parser.parse_args().postgres
    gc.set_threshold(100_000, 10, 10)  # As `serve` does.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = {name: f"{folder}/{name}" for name in ("SQLite", "SQLite, after an erasure")}
        if with_postgres:
            stores["PostgreSQL"] = stack.enter_context(Postgres()).create_database()
        runtimes = {}
        for name, store in stores.items():
            runtime = runtimes[name] = Runtime.create(Settings(store=store, role="ingest"), None)
            runtime.database.open()
            stack.callback(runtime.database.close)
            if "erasure" in name:
                runtime.database.write_now(erase, Subject("user_id", "4711"), time.time())
        events, costs = Events(), {name: [] for name in ("json.loads alone", *stores)}
        for _ in range(ROUNDS):
            lines = list(events.encoded(BATCH))
            costs["json.loads alone"].append(microseconds(parse_batch, lines))
            for name, runtime in runtimes.items():
                costs[name].append(microseconds(store_batch, runtime, lines))
    for name, own in costs.items():
        print(f"{name:26} {statistics.median(own):4.0f} µs an event")


if __name__ == "__main__":
    main()
