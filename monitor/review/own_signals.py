"""A team's own signals as the pages and the report show them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

from monitor.drift.observations import segments_of
from monitor.durations import HOUR, MINUTE
from monitor.review.series import MAX_ROWS, Point, Series, point_of, point_width
from monitor.signals.own.readings import Fault, explain
from monitor.signals.registry import Signal
from monitor.stats.weighted_means import WeightedMean
from monitor.store.database import Connection
from monitor.store.drift.own_scores import OwnRow, labels_of, rows_between
from monitor.store.events.own_scores import unused_scores
from monitor.store.events.summaries import MINUTES_KEPT_FOR
from monitor.store.review.scores import summed_extent, summed_means

_MAX_NOTICES = 5
_BY_ROW_UNDER = 8 * MINUTE  # Whole minutes would give such a stretch too few points.


def load_own_series(
    connection: Connection,
    service: str,
    signals: Iterable[Signal],
    period: tuple[float, float],
    now: float,
) -> dict[str, Series]:
    """The charts of those that have values in the period, under their present definitions."""
    found = {}
    stored = MINUTE if period[0] > now - MINUTES_KEPT_FOR else HOUR
    for signal in signals:
        if extent := summed_extent(connection, service, signal.field, period, stored):
            first, last, count = extent
            if stored == MINUTE and last - first < _BY_ROW_UNDER and count <= MAX_ROWS:
                series = _from_rows(
                    signal, rows_between(connection, service, signal, period, count)
                )
            else:
                width = max(stored, point_width(last - first, count))
                sums = summed_means(connection, [service], period, stored, width, [signal.field])
                series = _series(signal, {start: mean for _, start, _, mean in sums}, width)
            if series:
                found[signal.name] = series
    return found


def load_canary_series(
    connection: Connection,
    service: str,
    signal: Signal,
    segment: str,
    times: tuple[float, float, float],
) -> Series | None:
    """All values from the first time to the second, then only those labelled like `prompt=v8`."""
    before, after = (
        rows_between(connection, service, signal, t, MAX_ROWS) for t in pairwise(times)
    )
    rows = [row for row in after if segment in segments_of(labels_of(row))]
    earlier = [row for row in before if row.event_time < times[1]]
    return _from_rows(signal, earlier + rows) if rows else None


def unused_notices(connection: Connection, service: str, now: float) -> list[str]:
    """What is to be said of the scores that lately could not be used, the commonest first."""
    unused = list(unused_scores(connection, service, now).items())
    told = (explain(name, Fault(fault), count) for (name, fault), count in unused[:_MAX_NOTICES])
    notices = [f"Lately, {finding} {fix}" for finding, fix in told]
    if rest := sum(count for _, count in unused[_MAX_NOTICES:]):
        notices.append(f"{rest:,} more went unused, which `rag_own_scores_unused_total` names.")
    return notices


def own_point(signal: Signal, levels: WeightedMean, start: float) -> Point:
    """A mean of levels in the signal's own units."""
    point = point_of(levels, start)
    low, high = sorted((signal.shown(point.low), signal.shown(point.high)))
    return replace(point, value=signal.shown(point.value), low=low, high=high)


def _from_rows(signal: Signal, rows: Iterable[OwnRow]) -> Series | None:
    rows = list(rows)
    width = point_width(rows[-1].event_time - rows[0].event_time, len(rows)) if rows else 1
    means: dict[int, WeightedMean] = defaultdict(WeightedMean)
    for row in rows:
        means[int(row.event_time // width) * width].add(row.level, 1 / row.inclusion)
    return _series(signal, means, width)


def _series(signal: Signal, means: Mapping[int, WeightedMean], width: int) -> Series | None:
    # A minute that had expired when one of its scores was corrected has sums, and no count.
    counted = {start: means[start] for start in sorted(means) if means[start].count}
    total = WeightedMean()
    for mean in counted.values():
        total.merge(mean)
    points = [own_point(signal, mean, start) for start, mean in counted.items()]
    return Series(width, points, own_point(signal, total, points[0].start)) if points else None
