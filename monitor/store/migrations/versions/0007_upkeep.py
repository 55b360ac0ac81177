"""Partitions that were read, skewed clocks, and erasures that are not finished."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ERASED_FROM = (
    *("texts", "votes", "labels", "rejects", "waiting_spans"),
    *("exchanges", "evaluations", "endings"),
)


def upgrade() -> None:
    op.create_table(
        "kafka_partitions",
        sa.Column("cluster", sa.Text(), primary_key=True),
        sa.Column("consumer_group", sa.Text(), primary_key=True),
        sa.Column("topic", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("topic_id", sa.Text()),
        sa.Column("partition_count", sa.Integer(), nullable=False),
    )
    op.create_table(
        "skews",
        sa.Column("service", sa.Text(), primary_key=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("age", sa.Double(), nullable=False),
        sa.Column("lowest_age", sa.Double(), nullable=False),
        sa.Column("gained_at", sa.Double()),
    )
    rewrites = op.create_table(
        "rewrites",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("requested_at", sa.Double(), nullable=False),
        sa.Column("requests", sa.BigInteger(), nullable=False),
        sa.Column("progress", sa.JSON()),
    )
    # The erasures of earlier versions left bytes in the files.
    if op.get_bind().scalar(sa.text("SELECT 1 FROM erasures LIMIT 1")):
        request = {"requested_at": time.time(), "requests": 1}
        op.bulk_insert(rewrites, [{"name": name, **request} for name in _ERASED_FROM])
