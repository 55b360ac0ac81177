"""Feedback: one standing vote for each exchange."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields

import sqlalchemy as sa

from monitor.events.joining import Vote
from monitor.events.schema import UNRATED, Feedback
from monitor.store.dialects import Key, matching, select_in_parts, select_keys
from monitor.store.schema.tables import votes


@dataclass(frozen=True, slots=True)
class VoteChange:
    key: Key
    before: Vote | None
    after: Vote
    counted: list[Feedback]  # The events that were a new vote, or changed the rating.
    backfill: bool


def lock_votes(connection: sa.Connection, keys: Collection[Key]) -> dict[Key, Vote]:
    standing = (votes.c[field.name] for field in fields(Vote))
    query = sa.select(votes.c.service, votes.c.event_id, *standing).with_for_update()
    rows = select_in_parts(connection, query, matching(votes, keys))
    return {(service, event_id): Vote(*vote) for service, event_id, *vote in rows}


def save_votes(connection: sa.Connection, changes: Sequence[VoteChange], now: float) -> None:
    new_rows = []
    for change in changes:
        key = {"service": change.key[0], "event_id": change.key[1]}
        row = asdict(change.after) | {"received_at": now}
        # A drift test cannot take a vote back, so each answer's vote enters it once.
        if change.counted and (change.before is None or change.before.rating == UNRATED):
            row |= {"drift_pending": True, "backfill": change.backfill}
        if change.before is None:
            new_rows.append({"drift_pending": False, "backfill": change.backfill} | row | key)
        else:
            connection.execute(votes.update().filter_by(**key), row)
    if new_rows:
        connection.execute(votes.insert(), new_rows)


def voted_down(connection: sa.Connection, keys: Collection[Key]) -> set[Key]:
    return select_keys(connection, votes, keys, votes.c.rating == "down")
