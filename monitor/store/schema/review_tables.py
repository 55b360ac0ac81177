"""The tables behind the review pages. Only `labels` holds text."""

import sqlalchemy as sa

from monitor.store.schema.tables import Json, RowId, metadata, partial_index, votes

# The sums of a `WeightedMean` of the random sample, by minute and by hour of event time.
summaries = sa.Table(
    "summaries",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("width", sa.Integer, primary_key=True),  # In seconds.
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("measure", sa.Text, primary_key=True),  # A signal, or like `outcome:shed`.
    sa.Column("count", sa.BigInteger, nullable=False),
    sa.Column("weight", sa.Double, nullable=False),
    sa.Column("squared_weight", sa.Double, nullable=False),
    sa.Column("total", sa.Double, nullable=False),
    sa.Column("squared_total", sa.Double, nullable=False),
)

# A narrow row for each answer that a scorer has seen. Every order runs from high to low.
review_queue = sa.Table(
    "review_queue",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("evaluation_id", sa.BigInteger, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("unfaithfulness", sa.Double, nullable=False),  # -1 without a score, as is the next.
    sa.Column("irrelevancy", sa.Double, nullable=False),
    sa.Column("labels", Json, nullable=False),
    sa.Index("review_queue_by_faithfulness", "unfaithfulness", "evaluation_id"),
    sa.Index("review_queue_by_relevancy", "irrelevancy", "evaluation_id"),
    sa.Index("review_queue_by_time", "event_time", "evaluation_id"),
    sa.Index("review_queue_by_service", "service", "event_time"),
    partial_index("review_queue_unscored", "outcome", "event_time", where="outcome <> 'scored'"),
)

# What each person last said of an answer: on its page, and in each audit that drew it.
labels = sa.Table(
    "labels",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("author", sa.Text, primary_key=True),
    sa.Column("audit_id", sa.Text, primary_key=True),  # Empty outside an audit.
    sa.Column("faithful", sa.Boolean),
    sa.Column("relevant", sa.Boolean),
    sa.Column("reference", sa.Text),
    sa.Column("note", sa.Text),
    sa.Column("labelled_at", sa.Double, nullable=False),
)

label_changes = sa.Table(
    "label_changes",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("faithful", sa.Boolean),
    sa.Column("relevant", sa.Boolean),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("labelled_at", sa.Double, nullable=False),
    sa.Index("label_changes_by_answer", "service", "event_id"),
)

audits = sa.Table(
    "audits",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("since", sa.Double, nullable=False),
    sa.Column("until", sa.Double, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("pool", Json, nullable=False),
    sa.Column("estimate", Json),  # Null until there are enough labels.
    sa.Index("audits_by_service", "service", "until"),
)

# An audit keeps its own verdicts, so that no label made with the scores in sight can enter it.
audit_draws = sa.Table(
    "audit_draws",
    metadata,
    sa.Column("audit_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("prediction", sa.Double, nullable=False),
    sa.Column("flagged", sa.Boolean, nullable=False),
    sa.Column("verdict", sa.Text),  # faithful, hallucinated or skipped.
    sa.Column("author", sa.Text),  # Who gave the verdict, or is looking at the answer now.
    sa.Column("served_at", sa.Double),
)

votes.append_constraint(partial_index("votes_down", "service", "event_id", where="rating = 'down'"))
