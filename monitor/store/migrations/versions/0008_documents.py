"""The documents of answers. Those of stored answers are recorded later, in the background."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "retrievals",
        sa.Column("service", sa.Text(), primary_key=True),
        sa.Column("event_id", sa.Text(), primary_key=True),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("event_time", sa.Double(), nullable=False),
        sa.Column("documents", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text()),
        sa.Column("user_id", sa.Text()),
        sa.Column("is_impartial", sa.Boolean(), nullable=False),
        sa.Column("evaluation_id", sa.BigInteger()),
        sa.Column("inclusion", sa.Double()),
        sa.Column("hallucinated", sa.Boolean()),
        sa.Column("gap", sa.Text()),
    )
    op.create_index("retrievals_by_time", "retrievals", ["service", "event_time"])
    op.create_index("retrievals_by_age", "retrievals", ["received_at"])
