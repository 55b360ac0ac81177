"""What is deleted when: by age, and early when the store is too large.

Each function is one transaction, and does nothing while another replica is deleting.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from monitor.events.limits import MAX_SECONDS_AHEAD
from monitor.pipeline.settings import StoreSettings
from monitor.store import retention
from monitor.store.database import Connection
from monitor.store.dialects import try_lock
from monitor.store.retention import Scope
from monitor.store.schema.tables import Keep
from monitor.store.waits import allow_long_statements

_LOCK = "retention"

Cutoff = Callable[[StoreSettings], float]
# By rule and scope, the time of receipt up to which nothing is left to delete.
Swept = dict[tuple[str, Scope], float]


def expire_by_age(
    connection: Connection,
    settings: StoreSettings,
    unsampled_cutoff: float,
    now: float,
    swept: Swept | None = None,
) -> bool:
    """Delete some of what has expired. True if there is more.

    Pass the same `swept` each time, and now and then an empty one, for rows that were passed over.
    """
    if not try_lock(connection, _LOCK):
        return False
    # An id is forgotten only when a redelivery of its event would be too old, even one whose
    # timestamp was ahead of our clock.
    forget_before = now - settings.redelivery_horizon - MAX_SECONDS_AHEAD

    def unsampled_before(own: StoreSettings) -> float:
        return max(now - (own.feedback_window if own.keeps_unsampled_text else 0), unsampled_cutoff)

    def scores_before(own: StoreSettings) -> float:
        return min(now - own.score_retention, forget_before)

    sweep = _Sweep(connection, settings, swept)
    sweep.delete("texts", Keep.BRIEFLY, unsampled_before)
    sweep.delete("texts", Keep.EVALUATED, lambda own: now - own.text_retention)
    sweep.delete("exchanges", Keep.EVALUATED, scores_before)
    sweep.delete("votes", None, scores_before)
    sweep.delete("retrievals", None, lambda own: max(now - own.text_retention, scores_before(own)))
    deleted = [
        retention.delete_old_exchanges(connection, Keep.BRIEFLY, forget_before),
        retention.delete_old_endings(connection, forget_before),
        retention.delete_lone_scores(connection, forget_before),
    ]
    return sweep.has_more or max(deleted) >= retention.ROWS_AT_A_TIME


def expire_hourly(connection: Connection, settings: StoreSettings, now: float) -> None:
    """Delete what takes a scan to find. A retired service frees its place under `max_services`."""
    if try_lock(connection, _LOCK):
        allow_long_statements(connection)
        for before, scope in cutoffs(settings, lambda own: now - own.score_retention):
            retention.delete_traffic(connection, before, scope)
        for before, scope in cutoffs(settings, lambda own: now - own.text_retention):
            retention.delete_comments(connection, before, scope)


def cutoffs(settings: StoreSettings, cutoff_of: Cutoff) -> list[tuple[float, Scope]]:
    """Each time before which rows expire, with the services for which it holds."""
    general, others = cutoff_of(settings), defaultdict(list)
    for service in settings.services:
        if (own := cutoff_of(settings.for_service(service))) != general:
            others[own].append(service)
    rest = Scope(excluded=tuple(service for group in others.values() for service in group))
    return [(general, rest), *((own, Scope(only=tuple(group))) for own, group in others.items())]


class _Sweep:
    """Deletes expired rows whose age may differ by service.

    Rows are indexed by age alone, so one service's lie among those that others keep for weeks.
    Those are looked through a stretch at a time, and not again in the next round.
    """

    def __init__(
        self, connection: Connection, settings: StoreSettings, swept: Swept | None
    ) -> None:
        self.has_more = False
        self._connection = connection
        self._settings = settings
        self._swept = swept

    def delete(self, table: str, keep: Keep | None, cutoff_of: Cutoff) -> None:
        for before, scope in cutoffs(self._settings, cutoff_of):
            if scope == retention.ALL or self._swept is None:
                self._delete(table, keep, before, scope)
                continue
            rule = f"{table} {keep}", scope
            after = self._swept.get(rule)
            end = retention.end_of_stretch(self._connection, table, keep, after)
            stretch = replace(scope, received_after=after)
            if end is None or end >= before:
                self._delete(table, keep, before, stretch)
            elif self._delete(table, keep, end, stretch):
                self._swept[rule], self.has_more = end, True

    def _delete(self, table: str, keep: Keep | None, before: float, scope: Scope) -> bool:
        """True if none is left."""
        if table == "retrievals":
            deleted = retention.delete_old_retrievals(self._connection, before, scope)
        elif keep is None:
            deleted = retention.delete_old_votes(self._connection, before, scope)
        elif table == "texts":
            deleted = retention.delete_old_texts(self._connection, keep, before, scope)
        else:
            deleted = retention.delete_old_exchanges(self._connection, keep, before, scope)
        self.has_more |= deleted >= retention.ROWS_AT_A_TIME
        return deleted < retention.ROWS_AT_A_TIME


def make_room(connection: Connection, now: float) -> int:
    """Delete some of what is least missed, oldest first. Gives the number of rows."""
    if not try_lock(connection, _LOCK):
        return 0
    if deleted := retention.delete_old_texts(connection, Keep.BRIEFLY, now):
        return deleted
    # What is left ages together, so that neither scores nor the memory of ids is all lost.
    kinds = (Keep.BRIEFLY, Keep.EVALUATED)
    times = [
        time for keep in kinds for time in retention.oldest_exchange_times(connection, keep, now)
    ]
    cutoff = max(sorted(times)[: retention.ROWS_AT_A_TIME], default=now)
    deleted = sum(retention.delete_old_exchanges(connection, keep, cutoff) for keep in kinds)
    # These two are not counted, since their exchanges are.
    retention.delete_old_endings(connection, cutoff)
    retention.delete_old_retrievals(connection, cutoff)
    deleted += retention.delete_lone_scores(connection, cutoff)
    return deleted + retention.delete_old_votes(connection, cutoff)
