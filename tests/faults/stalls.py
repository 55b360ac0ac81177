"""Faults in which one party stops without a word. Each notes in `cluster.figures` what it timed."""

import json
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg

from tests.servers.process import wait_for
from tests.support.events import exchange

_FREEZES = 5
_WAITING = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND application_name = %s
"""


def _post(cluster, replica, prefix):
    """The status of one new event. The load sends it again, as its producer would."""
    event = exchange(f"{prefix}-{time.monotonic()}", latency_ms=5)
    cluster.load.send_answer(event["id"], event["answer"])
    return replica.fetch("/v1/events", event)[0]


@contextmanager
def _stopped(pids):
    try:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def freeze_replica(direct_url):
    """SIGSTOP, in a transaction that gets the rows to which every batch adds."""

    def fault(cluster, _draw):
        # The wait that it is caught in may be another transaction's, which holds none of the rows.
        is_held_up = any(freeze_once(cluster) for _ in range(_FREEZES))
        assert is_held_up, "The frozen replica held nothing up, so nothing was tested"

    def freeze_once(cluster):
        frozen, other = cluster.takers
        cluster.takers.remove(frozen)
        with (
            ThreadPoolExecutor() as threads,
            psycopg.connect(direct_url) as holder,
            psycopg.connect(direct_url, autocommit=True) as watcher,
        ):
            with cluster.load.paused():
                cluster.catch_up()
                holder.execute("LOCK traffic IN EXCLUSIVE MODE")
                threads.submit(_post, cluster, frozen, "frozen")
                name = frozen.directory.name
                wait_for(lambda: watcher.execute(_WAITING, [name]).fetchone()[0], "its transaction")
                frozen.process.send_signal(signal.SIGSTOP)
                started = time.monotonic()
                holder.rollback()
            with _stopped([frozen.process.pid]):
                wait_for(lambda: _post(cluster, other, "other") == 202, "the other to store")
                seconds = time.monotonic() - started
                if is_held_up := seconds > 3:
                    cluster.figures["seconds until the other replica stored"].append(seconds)
                    cluster.catch_up()  # With the frozen one's partitions and leases.
        cluster.takers.insert(0, frozen)
        wait_for(lambda: _post(cluster, frozen, "thawed") == 202, "the thawed one to store")
        return is_held_up

    return fault


def freeze_database(postgres):
    def fault(cluster, _draw):
        pid = int((postgres.directory / "data/postmaster.pid").read_text().split()[0])
        with _stopped([pid]):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            with _stopped([int(child) for child in children]):
                _wait_for_refusals(cluster)

    return fault


def silence_network(relay):
    def fault(cluster, _draw):
        relay.is_silent = True
        try:
            _wait_for_refusals(cluster)
        finally:
            relay.is_silent = False

    return fault


def _wait_for_refusals(cluster):
    started, replica = time.monotonic(), cluster.takers[0]
    with ThreadPoolExecutor() as threads:
        status = threads.submit(_post, cluster, replica, "refused")
        for one in cluster.takers:
            wait_for(lambda one=one: not one.is_ready(), "a replica not to be ready")
        cluster.figures["seconds until not ready"].append(time.monotonic() - started)
        assert status.result() == 503
    cluster.figures["seconds until 503"].append(time.monotonic() - started)
    assert replica.answers("/healthz") and not replica.is_ready()


def erase_beside_reader(cluster, _draw):
    """An erasure while a reader, such as a backup, has the store open."""
    replica, user = cluster.takers[0], f"user-{time.monotonic()}"
    theirs = exchange(user, user_id=user, latency_ms=5)
    while cluster.is_sampled(theirs["id"]):  # The audit wants a score for each sampled answer.
        theirs["id"] += "+"
    replica.send(theirs)
    cluster.load.send_answer(theirs["id"], theirs["answer"])
    is_postgres, waits = "://" in cluster.store, []

    def store_one():
        started = time.monotonic()
        assert _post(cluster, replica, "beside") == 202
        waits.append(time.monotonic() - started)

    connect = psycopg.connect if is_postgres else sqlite3.connect
    with closing(connect(cluster.store)) as reader, ThreadPoolExecutor() as threads:
        reader.execute("SELECT 1" if is_postgres else "BEGIN")
        reader.execute("SELECT count(*) FROM texts").fetchall()
        erasing = threads.submit(replica.fetch, "/api/v1/erasures", {"user_id": user})
        wait_for(lambda: store_one() or erasing.done(), "the reply", interval=0.2)
    status, reply = erasing.result()
    assert (status, json.loads(reply)["erased"]) == (202, 1)

    def is_complete():
        store_one()
        return json.loads(replica.fetch("/api/v1/erasures")[1])["complete"]

    wait_for(is_complete, "the erasure to finish", timeout=300, interval=0.2)
    cluster.figures["seconds of the longest wait to store"].append(max(waits))
