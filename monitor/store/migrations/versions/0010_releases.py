"""Releases, their verdicts, and failed requests beside the answers' endings."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("endings", sa.Column("failed", sa.Boolean()))
    op.create_table(
        "releases",
        sa.Column("service", sa.Text(), primary_key=True),
        sa.Column("label", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("requests", sa.BigInteger(), nullable=False),
        sa.Column("requests_before", sa.BigInteger(), nullable=False),
        sa.Column("extra_scores", sa.BigInteger(), nullable=False),
        sa.Column("judged_requests", sa.BigInteger(), nullable=False, server_default="0"),
    )
    op.create_table(
        "canary_verdicts",
        sa.Column("service", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("decided_at", sa.Double(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
    )
