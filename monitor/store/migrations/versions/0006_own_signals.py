"""A team's own scores and checks."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("waiting_spans", sa.Column("checks", sa.JSON()))
    op.create_table(
        "own_scores",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("signal", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text()),
        sa.Column("value", sa.Double()),
        sa.Column("shortfall", sa.Double()),
        sa.Column("inclusion", sa.Double()),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("event_time", sa.Double(), nullable=False),
        sa.Column("stated_at", sa.Double(), nullable=False),
        sa.Column("backfill", sa.Boolean(), nullable=False),
        sa.Column("drift_pending", sa.Boolean(), nullable=False),
        sa.Column("is_alone", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("service", "event_id", "signal", name="own_scores_once"),
    )
    op.create_index("own_scores_by_time", "own_scores", ["service", "definition", "event_time"])
    op.create_index(
        "own_scores_worst_first", "own_scores", ["service", "definition", "shortfall", "id"]
    )
    for name, columns, flag in (
        ("own_scores_for_drift", ["service", "event_time"], sa.text("drift_pending")),
        ("own_scores_alone", ["received_at"], sa.text("is_alone")),
    ):
        op.create_index(name, "own_scores", columns, sqlite_where=flag, postgresql_where=flag)
    op.create_table(
        "awaited_scores",
        sa.Column("evaluation_id", sa.BigInteger(), primary_key=True),
        sa.Column("signal", sa.Text(), primary_key=True),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("held_until", sa.Double(), nullable=False),
    )
