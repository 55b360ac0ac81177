"""The table that ties answers to documents. Those are hashes: ids and text stay in `texts`."""

import sqlalchemy as sa

from monitor.store.schema.tables import metadata

# A narrow row for each answer that was scored or voted on.
retrievals = sa.Table(
    "retrievals",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("documents", sa.Text, nullable=False),  # Each `document_key`, and a space after it.
    sa.Column("labels", sa.Text, nullable=False),  # JSON, of which a reader parses each kind once.
    # Its own, since the row of an unsampled answer outlives the one in `exchanges`.
    sa.Column("session_id", sa.Text),
    sa.Column("user_id", sa.Text),
    # The row would be here whichever way the answer was voted. Only then does its vote count.
    sa.Column("is_impartial", sa.Boolean, nullable=False),
    # The rest is null outside the random sample.
    sa.Column("evaluation_id", sa.BigInteger),
    sa.Column("inclusion", sa.Double),
    sa.Column("hallucinated", sa.Boolean),
    sa.Column("gap", sa.Text),  # A `Gap`, if the corpus had no answer.
    sa.Index("retrievals_by_time", "service", "event_time"),
    sa.Index("retrievals_by_age", "received_at"),
)
