"""Choosing the answers to score: sampling by hash, and shedding when the backlog is full."""

from typing import Any

from monitor.canary.releases import Release
from monitor.events.sampling import rate_with_floor, sample_point
from monitor.events.schema import Exchange
from monitor.pipeline.ingest.backlog import Backlog
from monitor.pipeline.settings import StoreSettings
from monitor.scoring.results import Outcome
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events import queue
from monitor.store.events.exchanges import StoredExchange
from monitor.store.events.traffic import recent_requests
from monitor.store.schema.tables import Keep, ScoringPurpose

_BACKLOG_FOR_EXTRAS = 10  # Extra scores fill at most one part in this many, so pages stay prompt.


class Sampler:
    """Decides for the exchanges of one transaction, and gathers their rows for the queue."""

    def __init__(self, connection: Connection, settings: StoreSettings, now: float) -> None:
        self.rows: list[dict[str, Any]] = []
        self.ended: list[tuple[str, Outcome]] = []  # The services of those that no scorer gets.
        self._connection = connection
        self._settings = settings
        self._now = now
        self._requests: dict[str, tuple[int, int]] = {}
        self._extras: set[Key] = set()
        self._backlogs = {backfill: Backlog(connection, backfill) for backfill in (False, True)}

    def draw(self, event: Exchange) -> float | None:
        """Sample a new exchange. Gives the chance that it had, or None if it is not sampled."""
        settings = self._settings.for_service(event.service)
        rate = settings.sample_rate
        if settings.min_per_hour and not settings.is_backfill(event.timestamp, self._now):
            if event.service not in self._requests:
                counts = recent_requests(self._connection, event.service, self._now)
                self._requests[event.service] = counts
            last_hour, this_hour = self._requests[event.service]
            self._requests[event.service] = (last_hour, this_hour + 1)
            rate = rate_with_floor(rate, settings.min_per_hour, max(last_hour, this_hour + 1))
        return rate if sample_point(event.service, event.id) < rate else None

    def draw_again(self, stored: StoredExchange, rate: float, release: Release) -> None:
        """Give a new release's complete exchange a higher rate. The same hash decides again."""
        joined, settings = stored.joined, self._settings
        if joined.failed or settings.is_backfill(joined.event_time, self._now):
            return
        room = settings.max_backlog // _BACKLOG_FOR_EXTRAS
        if not self._backlogs[False].has_room(joined.service, room):
            return
        if stored.waiting_inclusion is not None:
            stored.waiting_inclusion = max(stored.waiting_inclusion, rate)
        elif stored.keep is Keep.BRIEFLY and sample_point(joined.service, joined.id) < rate:
            stored.waiting_inclusion = rate
            release.extra_scores += 1
            self._extras.add(stored.key)

    def queue_or_shed(self, stored: StoredExchange, has_answer: bool) -> bool:
        """Give a sampled exchange its one row in the queue. True if a scorer is to take it."""
        joined, inclusion = stored.joined, stored.waiting_inclusion
        assert inclusion is not None
        stored.waiting_inclusion = None
        if joined.failed:  # There is no answer to judge; it counts as an error instead.
            return False
        backfill = self._settings.is_backfill(joined.event_time, self._now)
        backlog, outcome = self._backlogs[backfill], None
        if not joined.is_complete:
            outcome = Outcome.INCOMPLETE
        elif not has_answer:
            outcome = Outcome.NO_TEXT
        else:
            inclusion *= backlog.share_to_keep(joined.service, self._settings.max_backlog)
            if sample_point(joined.service, joined.id) >= inclusion:
                outcome = Outcome.SHED
        purpose = ScoringPurpose.SAMPLE
        row = queue.evaluation_row(joined, purpose, inclusion, backfill, outcome, self._now)
        if stored.key in self._extras:  # Drift does not weigh scores, so it keeps the plain sample.
            row["drift_pending"] = False
        self.rows.append(row)
        stored.keep = max(stored.keep, Keep.EVALUATED)
        if outcome is None:
            backlog.add(joined.service)
        else:
            self.ended.append((joined.service, outcome))
        return outcome is None
