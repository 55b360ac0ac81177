"""The faults. Each returns when it is over; the service must then recover by itself."""

import errno
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.servers.process import wait_for
from tests.support.scripted import CRASH


class NoSmallDiskError(Exception):
    pass


def run(cluster, roles, fault, rounds=1):
    """Put the cluster through the fault under load. Gives the seconds that each recovery took."""
    for replica in [cluster.add_replica(role) for role in roles]:
        replica.start()
    with cluster.load:
        time.sleep(1)
        cluster.catch_up()
        recoveries = []
        for round in range(rounds):
            fault(cluster, random.Random(round))
            recoveries.append(cluster.catch_up())
        time.sleep(1)
    cluster.audit()
    for replica in cluster.takers:
        wait_for(replica.is_ready, "a replica to be ready")
    return recoveries


def kill_replica(cluster, draw):
    for _ in range(2):
        time.sleep(draw.uniform(0, 1))
        replica = draw.choice(cluster.takers)
        replica.stop(signal.SIGKILL)
        replica.start()


def join_and_leave(cluster, draw):
    guest = cluster.add_replica().start()
    wait_for(lambda: guest.scrape().matching("rag_kafka_consumer_lag"), "its share of partitions")
    time.sleep(draw.uniform(0, 1))
    guest.stop()
    cluster.takers.remove(guest)


def restart_broker(cluster, _draw):
    cluster.broker.stop()
    replica = cluster.takers[0]
    wait_for(lambda: replica.scrape().total("rag_kafka_up") == 0, "the outage to show")
    assert replica.answers("/healthz")
    cluster.broker.start()


def database_outage(postgres):
    def fault(cluster, _draw):
        postgres.stop(signal.SIGQUIT)  # No checkpoint and no goodbye, as in a crash.
        _wait_for_refusal(cluster.takers[0])
        postgres.start()

    return fault


def fill_disk(disk):
    def fault(cluster, _draw):
        ballast = disk / "ballast"
        with ballast.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(2**16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        _wait_for_refusal(cluster.takers[0])
        time.sleep(2)
        ballast.unlink()

    return fault


def _wait_for_refusal(replica):
    wait_for(lambda: replica.scrape().total("rag_store_up") == 0, "the outage to show")
    assert replica.answers("/healthz")
    assert replica.fetch("/readyz")[0] == 503


def signal_scorer(number):
    """SIGKILL for a scorer that dies, SIGSTOP for one that hangs."""

    def fault(cluster, _draw):
        replica = cluster.takers[0]
        restarts = replica.wait_for_metric("rag_scorer_up", 1).total("rag_scorer_restarts_total")
        pid = replica.process.pid
        [scorer] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        os.kill(int(scorer), number)
        replica.wait_for_metric("rag_scorer_restarts_total", restarts + 1)

    return fault


def poison_answer(cluster, _draw):
    id = cluster.sampled_id(f"poison-{len(cluster.load.exchanges)}")
    cluster.load.send_answer(id, CRASH)
    wait_for(lambda: id in cluster.load.exchanges, "the answer to be sent")


@contextmanager
def small_disk(path, megabytes):
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", path]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        raise NoSmallDiskError("A disk that can be filled needs root on Linux, to mount a tmpfs")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


@contextmanager
def database_on_disk(postgres, disk):
    """The URL of a database whose tables are on this disk."""
    folder, owner = disk / "tables", postgres.directory.stat()
    folder.mkdir(mode=0o700)
    os.chown(folder, owner.st_uid, owner.st_gid)

    def execute(statement):
        with psycopg.connect(postgres.url(), autocommit=True) as connection:
            connection.execute(statement)

    execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
    execute("CREATE DATABASE on_small_disk TABLESPACE small")
    try:
        yield postgres.url("on_small_disk")
    finally:
        execute("DROP DATABASE on_small_disk WITH (FORCE)")
        execute("DROP TABLESPACE small")
