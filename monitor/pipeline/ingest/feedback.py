"""Admitting votes, and queueing the answers that were voted down for review."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from monitor.access.grants import only
from monitor.events.joining import join_votes
from monitor.events.rejects import Reason, Reject
from monitor.events.schema import Event, Exchange, Feedback
from monitor.pipeline.ingest.backlog import Backlog
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.settings import StoreSettings
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events import queue
from monitor.store.events.votes import VoteChange, lock_votes, save_votes, voted_down


def attached_votes(events: Sequence[Event]) -> list[Feedback]:
    return [event.vote for event in events if isinstance(event, Exchange) and event.vote]


def unreadable_votes(events: Sequence[Event]) -> set[Reject]:
    """A reject for each vote on an exchange that could not be read."""
    return {
        Reject(
            ascii(f"vote {event.service}/{event.id}"),
            Reason.BAD_VALUE,
            f"{event.vote_fault}; the exchange was kept without its vote",
            services=only(event.service),
        )
        for event in events
        if isinstance(event, Exchange) and event.vote_fault
    }


def admit_votes(
    connection: Connection,
    events: Sequence[Feedback],
    settings: StoreSettings,
    redactors: Redactors,
    now: float,
) -> list[VoteChange]:
    """Redact the votes, join them to those that stand, and store the changes."""
    by_key: dict[Key, list[Feedback]] = {}
    for vote in events:
        comment = None
        if vote.comment is not None and settings.for_service(vote.service).keep_text:
            comment = redactors.of(vote.service).redact(vote.comment, f"{vote.service}\0{vote.id}")
        redacted = vote if comment == vote.comment else replace(vote, comment=comment)
        by_key.setdefault((vote.service, vote.id), []).append(redacted)
    standing = lock_votes(connection, by_key)
    changes = []
    for key, cast in sorted(by_key.items()):
        after, counted = join_votes(standing.get(key), cast)
        if after != standing.get(key):
            backfill = settings.is_backfill(after.event_time, now)
            changes.append(VoteChange(key, standing.get(key), after, counted, backfill))
    save_votes(connection, changes, now)
    return changes


def review_thumbs_down(
    connection: Connection, keys: Collection[Key], settings: StoreSettings, now: float
) -> int:
    """Queue those of these answers that stand voted down. Gives the number queued."""
    services = {service for service, _ in keys}
    if without_text := {
        one for one in services if not settings.for_service(one).keeps_unsampled_text
    }:
        keys = [key for key in keys if key[0] not in without_text]
    backlog, chosen = Backlog(connection, is_backfill=False), []
    for key in sorted(voted_down(connection, keys)):
        # Reviews may fill half the backlog, so that they never cause the sample to be shed.
        if backlog.has_room(key[0], settings.max_backlog // 2):
            backlog.add(key[0])
            chosen.append(key)
    return len(queue.request_review(connection, chosen, now)) if chosen else 0
