"""Sharing the room in the backlog among services, so that a flood sheds only its own answers."""

from collections import Counter
from functools import cached_property

from monitor.events.sampling import share_to_keep
from monitor.store.database import Connection
from monitor.store.events import queue


class Backlog:
    """The fresh answers that wait for a scorer, or those of backfill, as one transaction adds."""

    def __init__(self, connection: Connection, is_backfill: bool) -> None:
        self._connection = connection
        self._is_backfill = is_backfill
        self._added: Counter[str] = Counter()

    def add(self, service: str) -> None:
        self._total += 1
        self._added[service] += 1

    def share_to_keep(self, service: str, limit: int) -> float:
        """The share of a service's newly sampled answers that may join.

        It depends only on earlier answers, so it is an exact factor of the chance to be scored.
        """
        return 1.0 if self.has_room(service, limit) else share_to_keep(self._total, limit)

    def has_room(self, service: str, limit: int) -> bool:
        """Whether one more fits the limit, if no other service is counted for more than this one.

        That is max-min fairness: what quiet services leave unused is split among the busy ones.
        """
        if self._total < limit:
            return True
        stored, added = self._stored, self._added
        wanted = stored[service] + added[service] + 1
        if wanted > limit:
            return False
        others = (stored.keys() | added.keys()) - {service}
        return wanted + sum(min(stored[one] + added[one], wanted) for one in others) <= limit

    @cached_property
    def _total(self) -> int:
        return queue.backlog(self._connection)[self._is_backfill]

    @cached_property
    def _stored(self) -> Counter[str]:
        """Read only when the backlog is full, since it takes a look at every waiting row."""
        return Counter(queue.backlog_by_service(self._connection, self._is_backfill))
