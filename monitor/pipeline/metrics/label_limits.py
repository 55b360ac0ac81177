"""Bounding the values of a label, for each service and for all of them together."""

from collections.abc import Callable

from monitor.durations import HOUR
from monitor.store.events.traffic import OVERFLOW

LabelGroup = tuple[str, ...]  # A service, and perhaps the name of one of its labels.

# Over all services, this many groups can be full. It bounds the size of a scrape.
_FULL_GROUPS = 100
_LEAST_SHARE = 3  # The present release, the one before it, and a canary.


class LabelLimiter:
    """Gives each group up to `limit` values as they are, and the overflow value for the rest.

    When all groups together have no room left, one with few values takes a place from the one
    with the most, so that those who come late get an equal share. `remove` is called with the
    labels of each series that loses its place.
    """

    def __init__(self, limit: int, clock: Callable[[], float], remove: Callable[..., None]) -> None:
        self._limit = limit
        self._clock = clock
        self._remove = remove
        self._last_used: dict[LabelGroup, dict[str, float]] = {}  # The longest unused first.
        self._total = 0
        self._largest: LabelGroup | None = None  # None if it has to be looked for again.

    def label(self, group: LabelGroup, value: str) -> str:
        own = self._last_used.setdefault(group, {})
        if own.pop(value, None) is None:
            if len(own) >= self._limit or not self._make_room(group):
                return OVERFLOW
            self._total += 1
            self._largest = None
        own[value] = self._clock()
        return value

    def forget_idle(self, seconds: float) -> None:
        """Forget the values unused for this long."""
        for group in self._last_used:
            while self._has_idle(group, seconds):
                self._forget_oldest(group)

    def _make_room(self, group: LabelGroup) -> bool:
        if self._total < self._limit * _FULL_GROUPS:
            return True
        sizes, own_size = self._last_used, len(self._last_used[group])
        self._largest = self._largest or max(sizes, key=lambda one: len(sizes[one]))
        if len(sizes[self._largest]) > max(own_size + 1, _LEAST_SHARE):
            self._forget_oldest(self._largest)
        elif self._has_idle(group, HOUR):  # A past release must not keep out the next.
            self._forget_oldest(group)
        else:
            return own_size < _LEAST_SHARE
        return True

    def _has_idle(self, group: LabelGroup, seconds: float) -> bool:
        oldest = next(iter(self._last_used[group].values()), None)
        return oldest is not None and oldest < self._clock() - seconds

    def _forget_oldest(self, group: LabelGroup) -> None:
        own = self._last_used[group]
        del own[value := next(iter(own))]
        self._total -= 1
        self._largest = None
        self._remove(*group, value)
