"""Every fault, again and again under load, with an audit of the store after each.

python -m benchmarks.service.faults [--rounds N] [--rate N]     (as root, for the full disks)
"""

import argparse
import signal
import statistics
from contextlib import ExitStack

from benchmarks.service.load import scratch_broker
from tests.faults import scenarios
from tests.faults.cluster import Cluster
from tests.servers.postgres import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rate", type=int, default=300, help="exchanges a second")
    options = parser.parse_args()

    with scratch_broker() as (broker, folder), ExitStack() as stack:
        postgres = stack.enter_context(Postgres({"fsync": "on"}))
        disk = stack.enter_context(scenarios.small_disk(folder / "disk", 512))
        postgres_disk = stack.enter_context(scenarios.small_disk(postgres.directory / "disk", 512))
        on_small_disk = stack.enter_context(scenarios.database_on_disk(postgres, postgres_disk))
        new = postgres.create_database
        cases = [
            ("SIGKILL, twice", "SQLite", folder / "kill.db", 1, scenarios.kill_replica),
            ("SIGKILL, twice", "PostgreSQL", new(), 2, scenarios.kill_replica),
            ("A replica joins and leaves", "PostgreSQL", new(), 2, scenarios.join_and_leave),
            ("The broker restarts", "PostgreSQL", new(), 2, scenarios.restart_broker),
            ("The database crashes", "PostgreSQL", new(), 2, scenarios.database_outage(postgres)),
            ("The disk fills", "SQLite", disk / "full.db", 1, scenarios.fill_disk(disk)),
            ("The disk fills", "PostgreSQL", on_small_disk, 1, scenarios.fill_disk(postgres_disk)),
            ("The scorer dies", "PostgreSQL", new(), 1, scenarios.signal_scorer(signal.SIGKILL)),
            ("The scorer hangs", "PostgreSQL", new(), 1, scenarios.signal_scorer(signal.SIGSTOP)),
            (
                "An answer always crashes the scorer",
                "PostgreSQL",
                new(),
                2,
                scenarios.poison_answer,
            ),
        ]
        print("| Fault | Store | Replicas | Events | Sampled | Median seconds to catch up |")
        print("|---|---|---|---|---|---|")
        for number, (name, kind, store, replicas, fault) in enumerate(cases):
            with Cluster(broker, str(store), folder / str(number), options.rate) as cluster:
                recoveries = scenarios.run(cluster, ["all"] * replicas, fault, options.rounds)
                counts = f"{cluster.load.events:,} | {len(cluster.audit()):,}"
            seconds = statistics.median(recoveries)
            print(f"| {name} | {kind} | {replicas} | {counts} | {seconds:.0f} |", flush=True)
    print("\nEvery event was stored once, and every sampled answer had one outcome.")


if __name__ == "__main__":
    main()
