"""Services' signals over a range, at a cost that does not grow with their traffic."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from itertools import pairwise

from monitor.drift.observations import segments_of
from monitor.durations import HOUR, MINUTE
from monitor.review.series import MAX_ROWS, Point, Series, point_of, point_width
from monitor.review.window import Excess
from monitor.signals.registry import (
    LATENCY,
    SATISFACTION,
    SIGNALS,
    TRUNCATION,
    ending_signals,
    overview_signals,
)
from monitor.stats.intervals import wilson
from monitor.stats.weighted_means import WeightedMean
from monitor.store.database import Connection, RowMapping
from monitor.store.drift.endings import tested_endings
from monitor.store.events.summaries import MINUTES_KEPT_FOR, OUTCOME, Means, add_result, new_means
from monitor.store.events.traffic import latency_quantile
from monitor.store.review.scores import latest_scores, score_extent, summed_extent, summed_means
from monitor.store.review.traffic import ONE_POINT, first_hour, received_votes, summed_traffic

_HOURLY_FROM = 8 * HOUR  # In a shorter range, votes are read one by one.


@dataclass(frozen=True, slots=True)
class Trends:
    series: dict[str, Series] = field(default_factory=dict)  # By signal, for those with any data.
    outcomes: dict[str, int] = field(default_factory=dict)


def load_trends(
    connection: Connection,
    service: str,
    since: float,
    until: float,
    now: float,
    excess: Excess | None = None,
) -> Trends:
    """A service's charts. They span the data that the range has, which may be a small part."""
    trends = Trends()
    if extent := score_extent(connection, service, since, until, MAX_ROWS + 1):
        first, last, count = extent
        width = point_width(last - first, count)
        if count <= MAX_ROWS:
            trends = _from_rows(latest_scores(connection, service, since, until, MAX_ROWS), width)
        else:
            finest = MINUTE if first > now - MINUTES_KEPT_FOR else HOUR
            width = max(width, finest)
            splits_an_hour = since % HOUR or (until < now and math.ceil(until) % HOUR)
            stored = finest if width < HOUR or splits_an_hour else HOUR
            sums = summed_means(connection, [service], (first, last), stored, width)
            trends = _from_means((row[1:] for row in sums), width)
    trends.series.update(_from_endings(connection, service, (since, until), now))
    trends.series.update(_from_traffic(connection, service, since, until, excess or {}))
    return trends


def load_canary_trends(
    connection: Connection, service: str, segment: str, times: tuple[float, float, float]
) -> Trends:
    """All answers from the first time to the second, then only those labelled like `prompt=v8`."""
    before, after = (latest_scores(connection, service, *one, MAX_ROWS) for one in pairwise(times))
    rows = [row for row in after if segment in segments_of(row["labels"])]
    if not rows:
        return Trends()
    rows += [row for row in before if row["event_time"] < times[1]]
    return _from_rows(rows, point_width(rows[0]["event_time"] - rows[-1]["event_time"], len(rows)))


def load_canary_endings(
    connection: Connection, service: str, segment: str, times: tuple[float, float, float]
) -> dict[str, Series]:
    """As `load_canary_trends`, for the shares of cut-off and of empty answers."""
    before, after = (tested_endings(connection, service, MAX_ROWS, one) for one in pairwise(times))
    rows = [row for row in before if (row.time or 0) < times[1]]
    rows += [row for row in after if segment in row.segments]
    if not rows:
        return {}
    width = point_width((rows[-1].time or 0) - (rows[0].time or 0), len(rows))
    means: dict[tuple[int, str], WeightedMean] = defaultdict(WeightedMean)
    for row in rows:
        for name, level in row.levels.items():
            means[int((row.time or 0) // width) * width, name].add(SIGNALS[name].shown(level), 1)
    return _from_means(((*key, mean) for key, mean in means.items()), width).series


def load_headlines(
    connection: Connection,
    services: Collection[str],
    since: float,
    now: float,
    excess: Excess | None = None,
) -> dict[str, dict[str, Point]]:
    """The table of services, by service and signal, from three queries however many there are."""
    periods = {HOUR: (since, now)}
    if since > now - MINUTES_KEPT_FOR:
        whole_hour = math.ceil(since / HOUR) * HOUR
        periods = {MINUTE: (since, whole_hour - 1), HOUR: (whole_hour, now)}
    means = {service: new_means() for service in services}
    for stored, period in periods.items():
        sums = summed_means(connection, services, period, stored, ONE_POINT, overview_signals())
        for service, _, signal, mean in sums:
            means[service][signal].merge(mean)
    traffic = _traffic(connection, services, (since, now), ONE_POINT, excess or {})
    return {
        service: {name: point_of(mean, since) for name, mean in means[service].items()}
        | {name: series.overall for name, series in _from_counts(counts, ONE_POINT).items()}
        for service, counts in traffic.items()
    }


def _from_rows(rows: Sequence[RowMapping], width: int) -> Trends:
    buckets: dict[int, Means] = defaultdict(new_means)
    for row in rows:
        add_result(buckets[int(row["event_time"] // width) * width], row)
    means = ((start, *item) for start, means in buckets.items() for item in means.items())
    return _from_means(means, width)


def _from_means(means: Iterable[tuple[int, str, WeightedMean]], width: int) -> Trends:
    points, totals = defaultdict(list), new_means()
    for start, measure, mean in sorted(means, key=lambda item: item[0]):
        totals[measure].merge(mean)
        points[measure].append(point_of(mean, start))
    return Trends(
        {
            name: Series(width, points[name], point_of(totals[name], points[name][0].start))
            for name in SIGNALS
            if name in points
        },
        {
            name.removeprefix(OUTCOME): total.count
            for name, total in totals.items()
            if name.startswith(OUTCOME)
        },
    )


def _from_endings(
    connection: Connection, service: str, period: tuple[float, float], now: float
) -> dict[str, Series]:
    """The shares of cut-off and of empty answers, which are of all traffic."""
    stored = MINUTE if period[0] > now - MINUTES_KEPT_FOR else HOUR
    extent = summed_extent(connection, service, TRUNCATION, period, stored)
    if extent is None:
        return {}
    first, last, count = extent
    width = max(stored, point_width(last - first, count))
    sums = summed_means(connection, [service], period, stored, width, ending_signals())
    return _from_means((row[1:] for row in sums), width).series


def _traffic(
    connection: Connection,
    services: Collection[str],
    period: tuple[float, float],
    width: int,
    excess: Excess,
) -> dict[str, dict[int, Counter[str]]]:
    """`summed_traffic`, less what its first and last hours hold outside the period."""
    found = summed_traffic(connection, services, *period, width)
    for service, buckets in found.items():
        for hour, counts in excess.get(service, {}).items():
            buckets[hour - hour % width] -= counts
    return found


def _from_traffic(
    connection: Connection, service: str, since: float, until: float, excess: Excess
) -> dict[str, Series]:
    """Latency and satisfaction over time. Both are of all traffic, not of the sample."""
    first = first_hour(connection, service, since, until)
    if first is None:
        return {}
    width = max(HOUR, point_width(until - first, MAX_ROWS))
    buckets = _traffic(connection, [service], (since, until), width, excess)[service]
    series = _from_counts(buckets, width)
    if SATISFACTION in series and until - first < _HOURLY_FROM:
        series |= _from_votes(connection, service, since, until)
    return series


def _from_counts(buckets: dict[int, Counter[str]], width: int) -> dict[str, Series]:
    """The signals that these counts give. They are by the start of a point, and by measure."""
    found = {}
    for signal, measure in ((LATENCY, _latency), (SATISFACTION, _satisfaction)):
        points = [point for start in sorted(buckets) if (point := measure(buckets[start], start))]
        if points and (overall := measure(sum(buckets.values(), Counter()), points[0].start)):
            found[signal] = Series(width, points, overall)
    return found


def _from_votes(
    connection: Connection, service: str, since: float, until: float
) -> dict[str, Series]:
    """Satisfaction in steps finer than an hour. Empty if there are too many votes to read."""
    rows = received_votes(connection, service, since, MAX_ROWS + 1)
    cast = sorted((time, rating) for time, rating in rows if since <= time <= until)
    if not cast or len(rows) > MAX_ROWS:
        return {}
    width = point_width(cast[-1][0] - cast[0][0], len(cast))
    buckets: dict[int, Counter[str]] = defaultdict(Counter)
    for time, rating in cast:
        buckets[int(time // width) * width][rating] += 1
    return _from_counts(buckets, width)


def _satisfaction(counts: Counter[str], start: float) -> Point | None:
    cast = counts["up"] + counts["down"]
    if cast <= 0:
        return None
    value, low, high = map(SIGNALS[SATISFACTION].shown, astuple(wilson(counts["up"] / cast, cast)))
    return Point(start, value, low, high, cast)


def _latency(counts: Counter[str], start: float) -> Point | None:
    timed = sum(count for measure, count in counts.items() if measure.startswith("latency:"))
    if not timed:
        return None
    value, low, high = (
        latency_quantile(counts, quantile, "total") or 0.0
        for quantile in astuple(wilson(0.95, timed))
    )
    return Point(start, value, low, high, timed)
