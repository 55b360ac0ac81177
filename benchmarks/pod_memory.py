"""Resident memory of the chart's ingest and scoring pods, run as processes. Linux only.

python -m benchmarks.pod_memory EVENTS.jsonl [--answers N] [--flood N]

The scorer gets the file's longest events, and ingest catches up on a flood in Kafka.
"""

import argparse
import re
from pathlib import Path

from benchmarks.service.load import Events, produce, scratch_broker
from tests.deploy.manifests import POSTGRESQL, render
from tests.deploy.pods import Pod
from tests.servers.postgres import Postgres
from tests.servers.process import wait_for


def family(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def report(title, pod):
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in family(pod.process.pid)]
    for field, name in (("VmRSS", "now"), ("VmHWM", "peak")):
        sizes = [int(re.search(rf"{field}:\s+(\d+)", status)[1]) // 1024 for status in statuses]
        print(f"{title:<20} {name:<5} {sum(sizes):>5} MiB, by process {sizes}", flush=True)


def wait_until(pod, metric, count):
    wait_for(lambda: pod.scrape().total(metric) >= count, metric, timeout=1800, interval=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path)
    parser.add_argument("--answers", type=int, default=40)
    parser.add_argument("--flood", type=int, default=20_000)
    given = parser.parse_args()
    longest = sorted(given.events.read_bytes().splitlines(), key=len)[-given.answers :]

    with scratch_broker() as (broker, folder), Postgres() as postgres:
        topic, secrets = broker.create_topic(), {"db": {"uri": postgres.create_database()}}

        def pod(role, sample_rate):
            own = {"kafka": broker.address, "topic": [topic], "sample_rate": sample_rate}
            objects = render(POSTGRESQL | {"settings": own})
            return Pod(folder / role, objects, f"rag-monitor-{role}", secrets, scripted=False)

        with pod("score", 1) as score, pod("ingest", 1) as ingest:
            wait_until(score, "rag_scorer_up", 1)
            report("ingest, idle", ingest)
            report("score, idle", score)
            produce(broker, topic, longest)
            wait_until(score, "rag_scoring_duration_seconds_count", len(longest))
            report("score, at work", score)
        produce(broker, topic, Events().encoded(given.flood))
        with pod("ingest", 0.1) as ingest:
            wait_until(ingest, "rag_events_total", given.flood)
            report("ingest, catching up", ingest)


if __name__ == "__main__":
    main()
