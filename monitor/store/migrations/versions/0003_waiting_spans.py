"""Spans that wait for the rest of their trace."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "waiting_traces",
        sa.Column("trace_id", sa.Text(), primary_key=True),
        sa.Column("first_service", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("is_request", sa.Boolean(), nullable=False),
        sa.Column("keeps_text", sa.Boolean(), nullable=False),
        sa.Column("is_erased", sa.Boolean(), nullable=False),
        sa.Column("span_count", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
    )
    op.create_index("waiting_traces_by_due", "waiting_traces", ["due_at"])
    op.create_table(
        "waiting_spans",
        sa.Column("trace_id", sa.Text(), primary_key=True),
        sa.Column("span_id", sa.Text(), primary_key=True),
        sa.Column("session_id", sa.Text()),
        sa.Column("user_id", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("content", sa.JSON()),
    )
