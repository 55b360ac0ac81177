"""A label for each person, and for each audit, where an answer had room for one."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_COLUMNS = "service, event_id, author, faithful, relevant, reference, note, labelled_at"


def upgrade() -> None:
    # SQLite cannot change a primary key. People wrote these rows, so there are few to copy.
    op.rename_table("labels", "single_labels")
    key = ("service", "event_id", "author", "audit_id")
    op.create_table(
        "labels",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in key),
        sa.Column("faithful", sa.Boolean()),
        sa.Column("relevant", sa.Boolean()),
        sa.Column("reference", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("labelled_at", sa.Double(), nullable=False),
    )
    op.execute(
        f"INSERT INTO labels ({_COLUMNS}, audit_id) SELECT {_COLUMNS}, '' FROM single_labels"
    )
    op.drop_table("single_labels")
