"""Exchanges, their text, the scoring queue, votes, hourly counts, rejects and erasures."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("erased_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "evaluations",
        sa.Column("id", _ROW_ID, nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("event_time", sa.Double(), nullable=False),
        sa.Column("backfill", sa.Boolean(), nullable=False),
        sa.Column("inclusion", sa.Double(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("session_id", sa.Text()),
        sa.Column("trace_id", sa.Text()),
        sa.Column("span_id", sa.Text()),
        sa.Column("latency_ms", sa.Double()),
        sa.Column("drift_pending", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("lease", sa.Text()),
        sa.Column("lease_until", sa.Double()),
        sa.Column("scored_at", sa.Double()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("faithfulness", sa.Double()),
        sa.Column("answer_relevancy", sa.Double()),
        sa.Column("hallucinated", sa.Boolean()),
        sa.Column("hallucination_probability", sa.Double()),
        sa.Column("context_relevancy", sa.Double()),
        sa.Column("context_usage", sa.Double()),
        sa.Column("contextual_accuracy", sa.Double()),
        sa.Column("citation_accuracy", sa.Double()),
        sa.Column("context_similarity", sa.Double()),
        sa.Column("claims", sa.JSON()),
        sa.Column("query_embedding", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("service", "event_id", "reason", name="evaluations_once"),
        sqlite_autoincrement=True,
    )
    op.create_index("evaluations_by_time", "evaluations", ["service", "event_time"])
    op.create_index(
        "evaluations_for_drift", "evaluations", ["drift_pending", "service", "backfill", "id"]
    )
    op.create_index(
        "evaluations_waiting",
        "evaluations",
        ["backfill", "id"],
        sqlite_where=sa.text("outcome IS NULL"),
        postgresql_where=sa.text("outcome IS NULL"),
    )
    op.create_table(
        "exchanges",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("keep", sa.SmallInteger(), nullable=False),
        sa.Column("event_time", sa.Double(), nullable=False),
        sa.Column("parts", sa.SmallInteger(), nullable=False),
        sa.Column("waiting_inclusion", sa.Double()),
        sa.Column("session_id", sa.Text()),
        sa.Column("user_id", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("service", "event_id"),
    )
    op.create_index("exchanges_by_age", "exchanges", ["keep", "received_at"])
    op.create_index(
        "exchanges_waiting",
        "exchanges",
        ["received_at"],
        sqlite_where=sa.text("waiting_inclusion IS NOT NULL"),
        postgresql_where=sa.text("waiting_inclusion IS NOT NULL"),
    )
    op.create_table(
        "rejects",
        sa.Column("id", _ROW_ID, nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("position", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("excerpt", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("position"),
    )
    op.create_table(
        "services",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("service"),
    )
    op.create_table(
        "texts",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("keep", sa.SmallInteger(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("query", sa.Text()),
        sa.Column("answer", sa.Text()),
        sa.Column("contexts", sa.JSON(), nullable=False),
        sa.Column("history", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("service", "event_id"),
    )
    op.create_index("texts_by_age", "texts", ["keep", "received_at", "size"])
    op.create_table(
        "traffic",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("service", "hour", "measure"),
    )
    op.create_table(
        "votes",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("event_time", sa.Double(), nullable=False),
        sa.Column("backfill", sa.Boolean(), nullable=False),
        sa.Column("rating", sa.Text(), nullable=False),
        sa.Column("tied", sa.Boolean(), nullable=False),
        sa.Column("comment", sa.Text()),
        sa.Column("session_id", sa.Text()),
        sa.Column("user_id", sa.Text()),
        sa.Column("drift_pending", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("service", "event_id"),
    )
    op.create_index("votes_by_age", "votes", ["received_at"])
    op.create_index("votes_for_drift", "votes", ["drift_pending", "service", "received_at"])
