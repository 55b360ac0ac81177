"""Summaries for charts, the review queue, people's labels, and audits."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _answer_key() -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), primary_key=True) for name in ("service", "event_id")]


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)


def upgrade() -> None:
    op.create_table(
        "summaries",
        sa.Column("service", sa.Text(), primary_key=True),
        sa.Column("width", sa.Integer(), primary_key=True),
        sa.Column("start", sa.BigInteger(), primary_key=True),
        sa.Column("measure", sa.Text(), primary_key=True),
        *_required(sa.BigInteger(), "count"),
        *_required(sa.Double(), "weight", "squared_weight", "total", "squared_total"),
    )

    op.create_table(
        "review_queue",
        *_answer_key(),
        *_required(sa.BigInteger(), "evaluation_id"),
        *_required(sa.Double(), "event_time"),
        *_required(sa.Text(), "outcome"),
        *_required(sa.Double(), "unfaithfulness", "irrelevancy"),
        *_required(sa.JSON(), "labels"),
    )
    for name, columns in (
        ("faithfulness", ["unfaithfulness", "evaluation_id"]),
        ("relevancy", ["irrelevancy", "evaluation_id"]),
        ("time", ["event_time", "evaluation_id"]),
        ("service", ["service", "event_time"]),
    ):
        op.create_index(f"review_queue_by_{name}", "review_queue", columns)
    _partial_index(
        "review_queue_unscored", "review_queue", ["outcome", "event_time"], "outcome <> 'scored'"
    )
    _partial_index("votes_down", "votes", ["service", "event_id"], "rating = 'down'")

    op.create_table(
        "labels",
        *_answer_key(),
        sa.Column("faithful", sa.Boolean()),
        sa.Column("relevant", sa.Boolean()),
        sa.Column("reference", sa.Text()),
        sa.Column("note", sa.Text()),
        *_required(sa.Text(), "author"),
        *_required(sa.Double(), "labelled_at"),
    )
    op.create_table(
        "label_changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *_required(sa.Text(), "service", "event_id"),
        sa.Column("faithful", sa.Boolean()),
        sa.Column("relevant", sa.Boolean()),
        *_required(sa.Text(), "author"),
        *_required(sa.Double(), "labelled_at"),
    )
    op.create_index("label_changes_by_answer", "label_changes", ["service", "event_id"])

    op.create_table(
        "audits",
        sa.Column("id", sa.Text(), primary_key=True),
        *_required(sa.Text(), "service"),
        *_required(sa.Double(), "since", "until"),
        *_required(sa.Text(), "author"),
        *_required(sa.JSON(), "pool"),
        sa.Column("estimate", sa.JSON()),
    )
    op.create_index("audits_by_service", "audits", ["service", "until"])
    op.create_table(
        "audit_draws",
        sa.Column("audit_id", sa.Text(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True, autoincrement=False),
        *_required(sa.Text(), "event_id"),
        *_required(sa.Double(), "prediction"),
        *_required(sa.Boolean(), "flagged"),
        sa.Column("verdict", sa.Text()),
        sa.Column("author", sa.Text()),
        sa.Column("served_at", sa.Double()),
    )
