"""The tables of releases and their verdicts. They hold no text and no person's id."""

import sqlalchemy as sa

from monitor.store.schema.tables import metadata

# A bounded number of each release label's values. A row is a `Release`.
releases = sa.Table(
    "releases",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("first_seen", sa.Double, nullable=False),
    sa.Column("last_seen", sa.Double, nullable=False),
    sa.Column("requests", sa.BigInteger, nullable=False),
    sa.Column("requests_before", sa.BigInteger, nullable=False),
    sa.Column("extra_scores", sa.BigInteger, nullable=False),
    # Its requests when a replica last judged it unasked.
    sa.Column("judged_requests", sa.BigInteger, nullable=False, server_default="0"),
)

# The last verdict that was given on a value of any label.
canary_verdicts = sa.Table(
    "canary_verdicts",
    metadata,
    sa.Column("service", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),  # Of the question and the margins.
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("decided_at", sa.Double, nullable=False),
    sa.Column("until", sa.Double, nullable=False),
)
