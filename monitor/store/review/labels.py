"""What reviewers say of answers. A labelled answer is kept for good."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from typing import Any

import sqlalchemy as sa

from monitor.store.dialects import Key, insert, matching, select_in_parts
from monitor.store.events.texts import keep_longer
from monitor.store.schema.review_tables import label_changes, labels
from monitor.store.schema.tables import Keep, exchanges, texts


@dataclass(frozen=True, slots=True)
class ReviewLabel:
    faithful: bool | None
    relevant: bool | None
    reference: str | None  # The right answer.
    note: str | None
    author: str
    labelled_at: float
    audit_id: str = ""  # Set if it was made blind, in an audit.

    @property
    def is_empty(self) -> bool:
        return (self.faithful, self.relevant, self.reference, self.note) == (None,) * 4


def lock_answer(connection: sa.Connection, key: Key) -> tuple[bool, bool]:
    """Hold off retention and erasure until the commit. Says if its text, and it, are kept."""
    owner = {"service": key[0], "event_id": key[1]}
    has_text, exists = (
        connection.scalar(sa.select(table.c.keep).filter_by(**owner).with_for_update()) is not None
        for table in (texts, exchanges)
    )
    return has_text, exists


def save_label(connection: sa.Connection, key: Key, label: ReviewLabel) -> None:
    """Replace its author's own label, and record the change. An empty label withdraws it."""
    owner = {
        "service": key[0],
        "event_id": key[1],
        "author": label.author,
        "audit_id": label.audit_id,
    }
    row = owner | asdict(label)
    if label.is_empty:
        connection.execute(labels.delete().filter_by(**owner))
    else:
        statement = insert(connection, labels).values(row)
        connection.execute(statement.on_conflict_do_update(index_elements=list(owner), set_=row))
        keep_longer(connection, [key], Keep.FOREVER)
    del row["reference"], row["note"], row["audit_id"]
    connection.execute(label_changes.insert(), row)


def load_labels(connection: sa.Connection, keys: Collection[Key]) -> dict[Key, list[ReviewLabel]]:
    """Everyone's labels, oldest first, of the answers that have any."""
    query = sa.select(*labels.c["service", "event_id", *(one.name for one in fields(ReviewLabel))])
    query = query.order_by(labels.c.labelled_at, labels.c.author)
    found: dict[Key, list[ReviewLabel]] = {}
    for service, event_id, *values in select_in_parts(connection, query, matching(labels, keys)):
        found.setdefault((service, event_id), []).append(ReviewLabel(*values))
    return found


def label_history(connection: sa.Connection, key: Key) -> list[dict[str, Any]]:
    """Every change, newest first."""
    query = sa.select(*label_changes.c["faithful", "relevant", "author", "labelled_at"])
    query = query.filter_by(service=key[0], event_id=key[1]).order_by(label_changes.c.id.desc())
    return [dict(row) for row in connection.execute(query).mappings()]


def erase_label_text(connection: sa.Connection, keys: Collection[Key]) -> None:
    for condition in matching(labels, keys):
        connection.execute(labels.update().where(condition).values(reference=None, note=None))
