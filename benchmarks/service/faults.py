"""Every fault, again and again under load, with an audit of the store after each.

python -m benchmarks.service.faults [--rounds N] [--rate N] [--only PATTERN]

Run it as root, for the full disks.
"""

import argparse
import re
import signal
import statistics
from contextlib import ExitStack

from benchmarks.service.load import scratch_broker
from tests.faults import blind_spots, fairness, scenarios, stalls
from tests.faults.cluster import Cluster
from tests.servers.postgres import PgBouncer, Postgres
from tests.servers.relay import Relay


def _stalls(postgres, stack, folder):
    pooler, relay = map(stack.enter_context, (PgBouncer(postgres), Relay(postgres.port)))
    direct, pooled, frozen, relayed, erased = (postgres.create_database() for _ in range(5))
    by_pooler = pooled.replace(postgres.address, pooler.address)
    by_relay = relayed.replace(postgres.address, relay.address)
    freezes, erasure = "A replica freezes in a transaction", "An erasure beside an open reader"
    return [
        (freezes, "PostgreSQL", direct, 2, stalls.freeze_replica(direct)),
        (freezes, "PgBouncer", by_pooler, 2, stalls.freeze_replica(pooled)),
        ("The database freezes", "PostgreSQL", frozen, 2, stalls.freeze_database(postgres)),
        ("The network falls silent", "PostgreSQL", by_relay, 2, stalls.silence_network(relay)),
        (erasure, "SQLite", folder / "erase.db", 1, stalls.erase_beside_reader),
        (erasure, "PostgreSQL", erased, 2, stalls.erase_beside_reader),
    ]


def _blind_spots(postgres):
    faults = {
        "Retention deletes unread records": blind_spots.delete_unread_records,
        "The topic is created again": blind_spots.recreate_topic,
        "A producer's clock is two hours slow": blind_spots.slow_clock,
    }
    new = postgres.create_database
    return [(name, "PostgreSQL", new(), 2, fault) for name, fault in faults.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rate", type=int, default=300, help="exchanges a second")
    parser.add_argument("--only", default="", help="the faults whose names match this")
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
            *_stalls(postgres, stack, folder),
            ("An answer always times out", "PostgreSQL", new(), 1, fairness.hanging_answer),
            ("Another service floods", "PostgreSQL", new(), 2, fairness.flood),
            *_blind_spots(postgres),
        ]
        cases = [case for case in cases if re.search(options.only, case[0])]
        print("| Fault | Store | Replicas | Events | Sampled | Seconds to catch up | Worst |")
        print("|---|---|---|---|---|---|---|")
        for number, (name, kind, store, replicas, fault) in enumerate(cases):
            settings = fairness.FLOOD_SETTINGS if fault is fairness.flood else {}
            with Cluster(
                broker, str(store), folder / str(number), options.rate, **settings
            ) as cluster:
                recoveries = scenarios.run(cluster, ["all"] * replicas, fault, options.rounds)
                counts = f"{cluster.load.events:,} | {len(cluster.audit()):,}"
            seconds = statistics.median(recoveries)
            worst = ", ".join(f"{max(one):.1f} {what}" for what, one in cluster.figures.items())
            row = f"| {name} | {kind} | {replicas} | {counts} | {seconds:.0f} | {worst} |"
            print(row, flush=True)
    print("\nEvery event was stored once, and every sampled answer had one outcome.")


if __name__ == "__main__":
    main()
