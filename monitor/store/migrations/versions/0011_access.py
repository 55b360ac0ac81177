"""Whose each reject is, and who made each erasure."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("rejects", sa.Column("services", sa.JSON()))
    op.create_table(
        "erasure_history",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("erased_at", sa.Double(), nullable=False),
        sa.Column("service", sa.Text()),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("erased", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text()),
    )
