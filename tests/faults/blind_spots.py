"""Faults that would pass unseen: a gap in Kafka, and a producer's slow clock."""

import json

from confluent_kafka import OFFSET_END

from monitor.durations import HOUR
from tests.servers.process import wait_for
from tests.support.events import exchange

_DOOMED = 40


def _total(cluster, name, **labels):
    return sum(replica.scrape().total(name, **labels) for replica in cluster.takers)


def _drain(cluster):
    topic = cluster.topic
    wait_for(lambda: cluster.broker.committed(topic, topic) >= cluster.load.records, "the commit")


def delete_unread_records(cluster, _draw):
    """Retention passes the group while it is away. What comes after that must all be stored."""
    load, broker = cluster.load, cluster.broker
    with load.paused():
        _drain(cluster)
        for replica in cluster.takers:
            replica.stop()
        broker.produce(cluster.topic, [json.dumps(exchange("doomed")).encode()] * _DOOMED)
        load.records += _DOOMED
        broker.delete_records(cluster.topic, before=OFFSET_END)
    sent = load.records
    wait_for(lambda: load.records > sent + 90, "more records")
    for replica in cluster.takers:
        replica.settings["start_from"] = "latest"
        replica.start()
    wait_for(lambda: _total(cluster, "rag_kafka_missed_records_total") == _DOOMED, "the count")


def recreate_topic(cluster, _draw):
    before = _total(cluster, "rag_kafka_gaps_total", reason="recreated")
    with cluster.load.paused():
        _drain(cluster)
        cluster.broker.recreate_topic(cluster.topic, partitions=4)
        cluster.load.start_over()

    def has_found_all():
        return _total(cluster, "rag_kafka_gaps_total", reason="recreated") >= before + 4

    wait_for(has_found_all, "a gap in each partition")


def slow_clock(cluster, _draw):
    def reporting():
        scrapes = [replica.scrape() for replica in cluster.takers]
        return [scrape.total("rag_event_skew_seconds") >= 2 * HOUR for scrape in scrapes]

    cluster.load.clock_error = -2 * HOUR
    wait_for(lambda: all(reporting()), "every replica to report it")
    assert _total(cluster, "rag_backfill_events_total") > 0
    cluster.load.clock_error = 0
    wait_for(lambda: not any(reporting()), "the report to end")
