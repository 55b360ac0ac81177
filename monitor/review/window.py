"""The one stretch of time that every figure of an overview or a report covers.

Scores are summed by the minute, and traffic by the hour. Where it is cheap, the traffic that lies
in a window's first or last hour but outside it is read row by row, to be taken off those sums.
Otherwise the window grows to whole hours, for scores too.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.durations import HOUR, MINUTE
from monitor.store.database import Connection
from monitor.store.events.summaries import MINUTES_KEPT_FOR
from monitor.store.events.traffic import LATENCY_BOUNDS, hour_of, latency_measure, traffic_totals
from monitor.store.review.traffic import count_events, exchanges_of_hour, votes_of_hour

MAX_SCANNED = 20_000  # Requests and votes of all services, from the window's first hour on.
_FOUND_SHARE = 0.99  # An exchange whose halves lie on both sides of an hour's end changes hours.
_INSTANT = 0.001

Excess = Mapping[str, Mapping[int, Counter[str]]]  # By service, hour and measure.


@dataclass(frozen=True)
class Window:
    since: float
    until: float
    last: float  # The latest time inside it. `until` is outside, unless it is the present.
    excess: Excess = field(default_factory=dict)  # What its hours hold that is not inside it.

    def traffic(self, connection: Connection, service: str) -> dict[str, int]:
        """Each measure of the service's traffic, summed."""
        totals = Counter(traffic_totals(connection, service, self.since, self.last + _INSTANT / 2))
        return dict(totals - sum(self.excess.get(service, {}).values(), Counter()))


def load_window(connection: Connection, since: float, until: float, now: float) -> Window:
    """The range rounded out to whole minutes, or else to whole hours. It ends by `now`."""
    window = _rounded(since, until, now, MINUTE)
    is_cheap = count_events(connection, hour_of(since), now) <= MAX_SCANNED
    if is_cheap and window.since > now - MINUTES_KEPT_FOR:
        excess = _excess(connection, window, now)
        if excess is not None:
            return Window(window.since, window.until, window.last, excess)
    return _rounded(since, until, now, HOUR)


def window_before(connection: Connection, window: Window, now: float) -> Window:
    """The one of the same length that comes before it, and shares no time with it."""
    since = max(0.0, 2 * window.since - window.until)
    before = load_window(connection, since, window.since, now)
    if before.until > window.since:
        return _rounded(since, hour_of(window.since), now, HOUR)
    return before


def _rounded(since: float, until: float, now: float, unit: int) -> Window:
    start, end = since // unit * unit, math.ceil(until / unit) * unit
    return (
        Window(start, now, now) if until >= now or end > now else Window(start, end, end - _INSTANT)
    )


def _excess(connection: Connection, window: Window, now: float) -> Excess | None:
    """None if retention has taken the rows that it would be read from."""
    edges = [window.since] if window.last == now else [window.since, window.until]
    excess: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for hour in {hour_of(edge) for edge in edges if edge % HOUR}:
        requests, outside = exchanges_of_hour(connection, hour, (window.since, window.last))
        votes = votes_of_hour(connection, hour)
        if requests + len(votes) < _FOUND_SHARE * count_events(connection, hour, hour):
            return None
        for service, failed, _ in outside:
            excess[service][hour]["requests"] += 1
            excess[service][hour]["errors"] += failed
        buckets = Counter(
            (service, stage, bisect_left(LATENCY_BOUNDS, milliseconds / 1000))
            for service, _, latency_ms in outside
            for stage, milliseconds in latency_ms.items()
        )
        for (service, stage, bucket), count in buckets.items():
            excess[service][hour][latency_measure(stage, LATENCY_BOUNDS[bucket])] = count
        for service, time, rating in votes:
            excess[service][hour][rating] += not window.since <= time <= window.last
    return excess
