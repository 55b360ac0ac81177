"""The tables in which spans wait for the rest of their trace."""

import sqlalchemy as sa

from monitor.store.schema.tables import Json, metadata

waiting_traces = sa.Table(
    "waiting_traces",
    metadata,
    sa.Column("trace_id", sa.Text, primary_key=True),
    # All of a trace is redacted in one scope, whichever services its spans come from.
    sa.Column("first_service", sa.Text, nullable=False),
    sa.Column("received_at", sa.Double, nullable=False),  # Of its latest new span.
    sa.Column("due_at", sa.Double, nullable=False),
    sa.Column("is_request", sa.Boolean, nullable=False),  # It has a retrieval or an LLM call.
    sa.Column("keeps_text", sa.Boolean, nullable=False),
    sa.Column("is_erased", sa.Boolean, nullable=False),
    sa.Column("span_count", sa.Integer, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Index("waiting_traces_by_due", "due_at"),
)

waiting_spans = sa.Table(
    "waiting_spans",
    metadata,
    sa.Column("trace_id", sa.Text, primary_key=True),
    sa.Column("span_id", sa.Text, primary_key=True),
    sa.Column("session_id", sa.Text),
    sa.Column("user_id", sa.Text),
    sa.Column("details", Json, nullable=False),
    sa.Column("content", Json),  # All of the span's text, redacted.
    sa.Column("finish", sa.Text),
    sa.Column("truncated", sa.Boolean),
    sa.Column("empty", sa.Boolean),
    sa.Column("checks", Json),
)
