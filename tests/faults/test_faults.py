"""Each fault once, under a light load. benchmarks.service.faults repeats them under more."""

import signal
from contextlib import ExitStack

import pytest

from tests.faults import scenarios, stalls
from tests.faults.cluster import Cluster
from tests.servers.process import wait_for


@pytest.fixture
def new_cluster(apache_kafka, tmp_path):
    return lambda store: Cluster(apache_kafka, str(store), tmp_path, rate=100)


def _in_turn(*faults):
    def fault(cluster, draw):
        for one in faults:
            one(cluster, draw)
            cluster.catch_up()

    return fault


def _small_disk(stack, path):
    try:
        return stack.enter_context(scenarios.small_disk(path, megabytes=256))
    except scenarios.NoSmallDiskError as reason:
        pytest.skip(str(reason))


def test_one_replica_on_sqlite_outlasts_kills_and_a_failing_scorer(new_cluster, tmp_path):
    faults = _in_turn(
        scenarios.signal_scorer(signal.SIGKILL),
        scenarios.signal_scorer(signal.SIGSTOP),
        scenarios.poison_answer,
        scenarios.kill_replica,
    )
    with new_cluster(tmp_path / "monitor.db") as cluster:
        scenarios.run(cluster, ["all"], faults)


def test_replicas_on_postgresql_outlast_kills_and_outages(new_cluster, postgres, postgres_url):
    faults = _in_turn(
        stalls.freeze_replica(postgres_url),
        scenarios.join_and_leave,
        scenarios.database_outage(postgres),
        scenarios.restart_broker,
        scenarios.kill_replica,
    )
    with new_cluster(postgres_url) as cluster:
        scenarios.run(cluster, ["all", "all"], faults)


def test_a_full_disk_under_sqlite_loses_nothing(new_cluster, tmp_path):
    with ExitStack() as stack:
        disk = _small_disk(stack, tmp_path / "disk")
        cluster = stack.enter_context(new_cluster(disk / "monitor.db"))
        scenarios.run(cluster, ["all"], scenarios.fill_disk(disk))


def test_a_full_disk_under_postgresql_loses_nothing(new_cluster, postgres):
    with ExitStack() as stack:
        disk = _small_disk(stack, postgres.directory / "disk")
        url = stack.enter_context(scenarios.database_on_disk(postgres, disk))
        scenarios.run(stack.enter_context(new_cluster(url)), ["all"], scenarios.fill_disk(disk))


def test_counters_sum_over_replicas_and_their_drift_gauges_agree(new_cluster, postgres_url):
    with new_cluster(postgres_url) as cluster:
        scorers = [cluster.add_replica("score") for _ in range(2)]

        def enough_for_a_baseline(cluster, _draw):
            wait_for(lambda: len(cluster.load.exchanges) > 400, "traffic")

        scenarios.run(cluster, ["ingest", "ingest"], enough_for_a_baseline)
        replicas, outcomes = [*cluster.takers, *scorers], cluster.audit()

        def total(name, among=replicas):
            return sum(replica.scrape().total(name) for replica in among)

        def baselines():
            scrapes = [replica.scrape() for replica in replicas]
            return [scrape.total("rag_drift_baseline", signal="faithfulness") for scrape in scrapes]

        wait_for(lambda: baselines() == [1] * 4, "every replica to export the baseline")
        assert total("rag_events_total") == cluster.load.events
        assert total("rag_evaluations_total", scorers) == len(outcomes)
        assert total("rag_evaluations_total", cluster.takers) == 0
