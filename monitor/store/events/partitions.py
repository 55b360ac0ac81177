"""Which Kafka partitions a consumer group has read, and of which incarnation of their topic."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from monitor.store.dialects import insert_rows
from monitor.store.schema.upkeep_tables import kafka_partitions

Partition = tuple[str, int]  # A topic and a number.


class Topic(NamedTuple):
    id: str | None  # New each time that the topic is created. None on brokers before Kafka 2.8.
    partition_count: int


def load_partitions(connection: sa.Connection, cluster: str, group: str) -> dict[Partition, Topic]:
    query = kafka_partitions.select().filter_by(cluster=cluster, consumer_group=group)
    return {
        (row.topic, row.number): Topic(row.topic_id, row.partition_count)
        for row in connection.execute(query)
    }


def save_partitions(
    connection: sa.Connection, cluster: str, group: str, partitions: Mapping[Partition, Topic]
) -> None:
    rows = [(cluster, group, *key, *partitions[key]) for key in sorted(partitions)]
    insert_rows(connection, kafka_partitions, rows, overwrite=True)
