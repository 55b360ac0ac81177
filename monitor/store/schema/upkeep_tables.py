"""The tables in which the monitor keeps track of itself. None holds users' text."""

import sqlalchemy as sa

from monitor.store.schema.tables import Json, RowId, metadata

# The partitions for which a group has committed an offset. Kafka forgets that with the topic.
kafka_partitions = sa.Table(
    "kafka_partitions",
    metadata,
    sa.Column("cluster", sa.Text, primary_key=True),
    sa.Column("consumer_group", sa.Text, primary_key=True),
    sa.Column("topic", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("topic_id", sa.Text),  # Null where the broker gives none.
    sa.Column("partition_count", sa.Integer, nullable=False),  # The topic's, at that time.
)

# A `Skew`, for each service whose latest events all came as backfill or from the future.
skews = sa.Table(
    "skews",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("count", sa.BigInteger, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("age", sa.Double, nullable=False),
    sa.Column("lowest_age", sa.Double, nullable=False),
    sa.Column("gained_at", sa.Double),
)

# Who made each erasure. Whom it was of is not kept.
erasure_history = sa.Table(
    "erasure_history",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("erased_at", sa.Double, nullable=False),
    sa.Column("service", sa.Text),  # Null for all of them.
    sa.Column("field", sa.Text, nullable=False),
    sa.Column("erased", sa.BigInteger, nullable=False),
    sa.Column("author", sa.Text),  # The name of the token, if it has one.
)

# The tables whose files may still hold erased bytes.
rewrites = sa.Table(
    "rewrites",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("requested_at", sa.Double, nullable=False),  # By the oldest erasure that waits.
    sa.Column("requests", sa.BigInteger, nullable=False),
    sa.Column("progress", Json),  # Null until the rewrite begins.
)
