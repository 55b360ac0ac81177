"""The core tables. A change here needs a migration, and a test holds the two together."""

from enum import IntEnum, StrEnum

import sqlalchemy as sa

metadata = sa.MetaData()

# SQLite numbers rows by itself only in a column of exactly the type INTEGER.
RowId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Json = sa.JSON(none_as_null=True)


class Keep(IntEnum):
    """Which retention rule a row falls under."""

    BRIEFLY = 0  # Nobody has looked at it: text lasts the feedback window, keys the horizon.
    EVALUATED = 1
    FOREVER = 2  # A person has labelled it.


class ScoringPurpose(StrEnum):
    SAMPLE = "sample"  # The random sample, which alone enters means, baselines and drift.
    REVIEW = "review"  # A thumbs-down or a click.


def partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


# One row for each exchange, sampled or not. It holds no text, and outlives it.
exchanges = sa.Table(
    "exchanges",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("keep", sa.SmallInteger, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("parts", sa.SmallInteger, nullable=False),
    # The chance of being sampled, set while a sampled half waits for the other.
    sa.Column("waiting_inclusion", sa.Double),
    sa.Column("session_id", sa.Text),
    sa.Column("user_id", sa.Text),
    # latency_ms, labels, usage, failed, trace_id, span_id and contexts_unknown.
    sa.Column("details", Json, nullable=False),
    sa.Column("truncated", sa.Boolean),
    sa.Column("empty", sa.Boolean),
    sa.Index("exchanges_by_age", "keep", "received_at"),
    partial_index("exchanges_waiting", "received_at", where="waiting_inclusion IS NOT NULL"),
)

texts = sa.Table(
    "texts",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("keep", sa.SmallInteger, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("query", sa.Text),
    sa.Column("answer", sa.Text),
    sa.Column("contexts", Json, nullable=False),
    sa.Column("history", Json, nullable=False),
    sa.Index("texts_by_age", "keep", "received_at", "size"),
)

# The scoring queue and its results. `id` is the order of admission.
evaluations = sa.Table(
    "evaluations",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),  # A `ScoringPurpose`.
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("backfill", sa.Boolean, nullable=False),
    # The chance that this answer had of being scored. Weigh it by the inverse.
    sa.Column("inclusion", sa.Double, nullable=False),
    sa.Column("labels", Json, nullable=False),
    sa.Column("session_id", sa.Text),
    sa.Column("trace_id", sa.Text),
    sa.Column("span_id", sa.Text),
    sa.Column("latency_ms", sa.Double),
    sa.Column("drift_pending", sa.Boolean, nullable=False),
    sa.Column("outcome", sa.Text),  # Null while it waits for a scorer.
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Column("lease", sa.Text),
    sa.Column("lease_until", sa.Double),
    sa.Column("scored_at", sa.Double),
    sa.Column("fingerprint", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("faithfulness", sa.Double),
    sa.Column("answer_relevancy", sa.Double),
    sa.Column("hallucinated", sa.Boolean),
    sa.Column("hallucination_probability", sa.Double),
    sa.Column("context_relevancy", sa.Double),
    sa.Column("context_usage", sa.Double),
    sa.Column("contextual_accuracy", sa.Double),
    sa.Column("citation_accuracy", sa.Double),
    sa.Column("context_similarity", sa.Double),
    # Offsets and verdicts only, so that deleting the row in `texts` deletes all the text.
    sa.Column("claims", Json),
    sa.Column("query_embedding", sa.LargeBinary),  # Little-endian 16-bit floats.
    sa.Column("truncated", sa.Boolean),
    sa.Column("empty", sa.Boolean),
    sa.Column("sketch", Json),  # An `AnswerSketch`, by which recurring sentences are found.
    sa.Column("question_key", sa.Text),  # A hash, by which a repeated question counts once.
    sa.UniqueConstraint("service", "event_id", "reason", name="evaluations_once"),
    sa.Index("evaluations_by_time", "service", "event_time"),
    partial_index("evaluations_waiting", "backfill", "id", where="outcome IS NULL"),
    sa.Index("evaluations_for_drift", "drift_pending", "service", "backfill", "id"),
    sqlite_autoincrement=True,
)

votes = sa.Table(
    "votes",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("backfill", sa.Boolean, nullable=False),
    sa.Column("rating", sa.Text, nullable=False),
    sa.Column("tied", sa.Boolean, nullable=False),
    sa.Column("comment", sa.Text),
    sa.Column("session_id", sa.Text),
    sa.Column("user_id", sa.Text),
    sa.Column("drift_pending", sa.Boolean, nullable=False),
    sa.Index("votes_by_age", "received_at"),
    sa.Index("votes_for_drift", "drift_pending", "service", "received_at"),
)

# How answers ended, sampled or not, for the drift tests. `id` is the order of admission.
endings = sa.Table(
    "endings",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("event_time", sa.Double, nullable=False),
    sa.Column("backfill", sa.Boolean, nullable=False),
    sa.Column("labels", Json, nullable=False),
    sa.Column("session_id", sa.Text),
    sa.Column("truncated", sa.Boolean),
    sa.Column("empty", sa.Boolean),
    sa.Column("question_key", sa.Text),
    sa.Column("open_end", sa.Text),  # A hash, by which a sign-off is told from a cut.
    sa.Column("drift_pending", sa.Boolean, nullable=False),
    # A canary's error rate needs every request, so one that has no answer gets a row too.
    sa.Column("failed", sa.Boolean),
    partial_index("endings_left_open", "service", "id", where="open_end IS NOT NULL"),
    sa.Index("endings_by_answer", "service", "event_id"),
    sa.Index("endings_for_drift", "drift_pending", "service", "event_time"),
)

# Sentences that someone has left out of a service's scores. `sketch` holds no text.
ignored_sentences = sa.Table(
    "ignored_sentences",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("sketch", sa.Text, primary_key=True),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("ignored_at", sa.Double, nullable=False),
    sa.Column("incident_id", sa.Text, nullable=False),  # Whose page can take it back.
    sa.Column("finding", sa.LargeBinary, nullable=False),  # A `SentenceStatus`.
)

# Exact counts of all traffic by hour of event time. events/traffic.py names the measures.
traffic = sa.Table(
    "traffic",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("hour", sa.BigInteger, primary_key=True),  # Its start, in seconds since the epoch.
    sa.Column("measure", sa.Text, primary_key=True),
    sa.Column("count", sa.BigInteger, nullable=False),
)

# The services that have metrics and baselines of their own: the first `max_services` to be seen.
services = sa.Table(
    "services",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("first_seen", sa.Double, nullable=False),
)

rejects = sa.Table(
    "rejects",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("position", sa.Text, nullable=False, unique=True),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("excerpt", sa.Text),
    sa.Column("services", Json),  # Whose text it may hold. Null if that could be anyone's.
)

# Hashes of the ids, sessions and users whose text must never be stored again.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("erased_at", sa.Double, nullable=False),
)
