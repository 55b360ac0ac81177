"""Durable ingest against a bare consumer that only parses the JSON.

python -m benchmarks.service.ingest [--events N] [--postgres] [--cut-off SHARE] [--profile FOLDER]
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import orjson
from aiokafka import AIOKafkaConsumer

from benchmarks.service.load import Events, produce, scratch_broker
from monitor.store.database import Database
from monitor.store.erasure import Subject, erase
from tests.servers.postgres import Postgres
from tests.support.service import ServiceProcess


async def bare_loop(broker, topic, count, parse):
    """Events a second, and CPU seconds an event, from the first batch on."""
    options = {"auto_offset_reset": "earliest", "max_partition_fetch_bytes": 4 * 2**20}
    async with AIOKafkaConsumer(topic, bootstrap_servers=broker.address, **options) as consumer:
        left, start = count, None
        while left:
            for records in (await consumer.getmany(timeout_ms=1000, max_records=1000)).values():
                for record in records:
                    parse(record.value)
                left -= len(records)
                start = start or (left, time.perf_counter(), time.process_time())
        timed, wall, cpu = start
        return timed / (time.perf_counter() - wall), (time.process_time() - cpu) / timed


def progress(service, count):
    """Yields the events stored, the time and a scrape, until all are stored."""
    deadline, stored = time.monotonic() + 1800, 0
    while stored < count:
        assert time.monotonic() < deadline, "ingest did not finish"
        time.sleep(0.2)
        scrape = service.scrape()
        if stored := scrape.total("rag_events_total"):
            yield stored, scrape.total("rag_last_event_timestamp_seconds"), scrape


def ingest_service(broker, topic, folder, **settings):
    name = uuid.uuid4().hex
    flags = ["--kafka", broker.address, "--topic", topic, "--group", name]
    return ServiceProcess(folder / name, *flags, **{"role": "ingest"} | settings)


def erase_someone(store):
    database = Database(str(store))
    database.open()
    database.write_now(erase, Subject("user_id", "4711"), time.time())
    database.close()


def durable_ingest(service, count, profile):
    with service:
        if profile:
            record = ["py-spy", "record", "--format=raw", "--nonblocking", f"--output={profile}"]
            profiler = subprocess.Popen([*record, f"--pid={service.process.pid}"])
        first, *_, last = progress(service, count)
    if profile:
        profiler.wait()
    events = last[0] - first[0]
    cpu = [point[2].total("process_cpu_seconds_total") for point in (first, last)]
    return events / (last[1] - first[1]), (cpu[1] - cpu[0]) / events


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=60_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--postgres", action="store_true", help="also measure PostgreSQL")
    parser.add_argument("--profile", type=Path, help="write py-spy's stacks to this folder")
    parser.add_argument("--cut-off", type=float, default=0.03, help="share of cut-off answers")
    parser.add_argument("--only", default="", help="measure the cases with this in their name")
    options = parser.parse_args()
    count = options.events

    with scratch_broker() as (broker, folder), ExitStack() as stack:
        topic = broker.create_topic(partitions=4)
        size = produce(broker, topic, Events(cut_off=options.cut_off).encoded(count))

        def bare(parse):
            return lambda: asyncio.run(bare_loop(broker, topic, count, parse))

        def ours(window, database=None, erases=False):
            def run():
                store = {"store": database.create_database()} if database else {}
                name = f"{'postgres' if database else 'sqlite'}-window-{window}.txt"
                service = ingest_service(broker, topic, folder, feedback_window=window, **store)
                if erases:
                    erase_someone(service.settings["store"])
                return durable_ingest(service, count, options.profile and options.profile / name)

            return run

        cases = {
            "bare loop, json": bare(json.loads),
            "bare loop, orjson": bare(orjson.loads),
            "SQLite, window off": ours("0"),
            "SQLite, window on": ours("1h"),
            "SQLite, window on, after an erasure": ours("1h", erases=True),
        }
        if options.postgres:
            postgres = stack.enter_context(Postgres({"fsync": "on", "shared_buffers": "256MB"}))
            cases["PostgreSQL, window off"] = ours("0", postgres)
            cases["PostgreSQL, window on"] = ours("1h", postgres)
        cases = {name: run for name, run in cases.items() if "bare" in name or options.only in name}
        bare(orjson.loads)()  # Warms the broker up.
        rounds = [{name: run() for name, run in cases.items()} for _ in range(options.rounds)]

    rate = {name: statistics.median(one[name][0] for one in rounds) for name in cases}
    cpu = {name: statistics.median(one[name][1] for one in rounds) for name in cases}
    print(f"{count:,} events of {size / count:,.0f} bytes; medians of {options.rounds} rounds\n")
    print("| Consumer | Events a second | Of the json loop | Of the orjson loop ", end="")
    print("| CPU µs an event | Of the json loop, by CPU |")
    print("|---|---|---|---|---|---|")
    for name in cases:
        ratios = " | ".join(
            f"{rate[name] / rate[f'bare loop, {parser}']:.2f}" for parser in ("json", "orjson")
        )
        by_cpu = f"{cpu[name] * 1e6:.0f} | {cpu['bare loop, json'] / cpu[name]:.2f}"
        print(f"| {name} | {rate[name]:,.0f} | {ratios} | {by_cpu} |")


if __name__ == "__main__":
    main()
