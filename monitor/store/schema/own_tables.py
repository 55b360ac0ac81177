"""The tables of a team's own scores and checks. They hold no text and no person's id."""

import sqlalchemy as sa

from monitor.store.schema.tables import RowId, metadata, partial_index

# One row for each answer and signal, sampled or not. Labels and sessions are its exchange's.
own_scores = sa.Table(
    "own_scores",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("signal", sa.Text, nullable=False),
    # The `Signal.field` under which it was read. It and the next two are null for a score that
    # could not be used, whose row only keeps a redelivery from counting.
    sa.Column("definition", sa.Text),
    sa.Column("value", sa.Double),
    sa.Column("shortfall", sa.Double),  # 1 less its level, so that the worst is the highest.
    # Its chance of being measured. Null if it was measured for a review, and is in no mean.
    sa.Column("inclusion", sa.Double),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    # Of the `score` event whose value stands, or 0 if it came on its exchange.
    sa.Column("stated_at", sa.Double, nullable=False),
    sa.Column("backfill", sa.Boolean, nullable=False),
    sa.Column("drift_pending", sa.Boolean, nullable=False),
    # It may have no exchange to be deleted with, so it expires by its own age.
    sa.Column("is_alone", sa.Boolean, nullable=False),
    sa.UniqueConstraint("service", "event_id", "signal", name="own_scores_once"),
    sa.Index("own_scores_by_time", "service", "definition", "event_time"),
    sa.Index("own_scores_worst_first", "service", "definition", "shortfall", "id"),
    partial_index("own_scores_for_drift", "service", "event_time", where="drift_pending"),
    partial_index("own_scores_alone", "received_at", where="is_alone"),
)

# What a team's scorer or the judge still owes an answer. The replica that has it in memory keeps
# moving `held_until` on; once that has passed, any replica takes it up.
awaited_scores = sa.Table(
    "awaited_scores",
    metadata,
    sa.Column("evaluation_id", sa.BigInteger, primary_key=True),
    sa.Column("signal", sa.Text, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("held_until", sa.Double, nullable=False),
)
