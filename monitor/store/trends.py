"""A service's signals over time, at a cost that does not grow with its traffic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from monitor.drift.observations import segments_of
from monitor.drift.signals import LATENCY, SIGNALS
from monitor.durations import DAY, HOUR, MINUTE
from monitor.evaluation.weighted_means import WeightedMean, wilson_interval
from monitor.store.review_tables import summaries
from monitor.store.summaries import MINUTES_KEPT_FOR, OUTCOME, SUMS, Means, add_result, new_means
from monitor.store.tables import Purpose, evaluations, traffic
from monitor.store.traffic import hour_of, latency_quantile

SCORE_COLUMNS = (
    *("event_time", "inclusion", "outcome", "labels"),
    *("faithfulness", "answer_relevancy", "context_relevancy", "hallucinated"),
)

_WIDTHS = (
    *(1, 2, 5, 10, 15, 30),
    *(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 7, 30)),
)
_FEWEST_POINTS, _MOST_POINTS = 8, 48
_SCORES_A_POINT = 20
_MOST_ROWS = 3000  # That are read one by one, where the summaries are too coarse.


@dataclass(frozen=True, slots=True)
class Point:
    """A signal in its own units, with its 95% interval."""

    start: float
    value: float
    low: float
    high: float
    count: int


@dataclass(frozen=True, slots=True)
class Series:
    width: int  # Of each point, in seconds.
    points: list[Point]
    overall: Point


@dataclass(frozen=True, slots=True)
class Trends:
    series: dict[str, Series] = field(default_factory=dict)  # By signal, for those with any data.
    outcomes: dict[str, int] = field(default_factory=dict)


def load_trends(
    connection: sa.Connection, service: str, since: float, until: float, now: float
) -> Trends:
    """The points span the data that there is in the range, which may be a small part of it."""
    in_range = _in_range(service, since, until)
    first, last = (
        connection.scalar(sa.select(edge(evaluations.c.event_time)).where(in_range))
        for edge in (sa.func.min, sa.func.max)
    )
    trends = Trends()
    if first is not None and last is not None:
        few = sa.select(evaluations.c.event_time).where(in_range).limit(_MOST_ROWS + 1).subquery()
        count = connection.scalar(sa.select(sa.func.count()).select_from(few)) or 0
        width = _width(last - first, count)
        if count <= _MOST_ROWS:
            trends = _from_rows(_latest_rows(connection, in_range), width)
        else:
            finest = MINUTE if first > now - MINUTES_KEPT_FOR else HOUR
            trends = _from_summaries(connection, service, first, last, max(width, finest))
    trends.series.update(_from_traffic(connection, service, since, until))
    return trends


def load_segment_trends(
    connection: sa.Connection, service: str, segment: str, since: float, until: float
) -> Trends:
    """Of the answers labelled like `prompt=v8`, among the latest in the range."""
    rows = _latest_rows(connection, _in_range(service, since, until))
    rows = [row for row in rows if segment in segments_of(row["labels"])]
    if not rows:
        return Trends()
    return _from_rows(rows, _width(rows[0]["event_time"] - rows[-1]["event_time"], len(rows)))


def point_of(mean: WeightedMean, start: float) -> Point:
    return Point(start, mean.mean, *mean.interval, mean.count)


def _width(span: float, count: int) -> int:
    points = min(max(count // _SCORES_A_POINT, _FEWEST_POINTS), _MOST_POINTS)
    return next((width for width in _WIDTHS if width * points >= span), _WIDTHS[-1])


def _in_range(service: str, since: float, until: float) -> sa.ColumnElement[bool]:
    return (evaluations.c.service == service) & evaluations.c.event_time.between(since, until)


def _latest_rows(connection: sa.Connection, where: sa.ColumnElement[bool]) -> list[sa.RowMapping]:
    query = sa.select(evaluations.c.reason, *evaluations.c[SCORE_COLUMNS]).where(where)
    rows = connection.execute(query.order_by(evaluations.c.event_time.desc()).limit(_MOST_ROWS))
    return [row for row in rows.mappings() if row["reason"] == Purpose.SAMPLE and row["outcome"]]


def _from_rows(rows: Sequence[sa.RowMapping], width: int) -> Trends:
    buckets: dict[int, Means] = defaultdict(new_means)
    for row in rows:
        add_result(buckets[int(row["event_time"] // width) * width], row)
    means = ((start, *item) for start, means in buckets.items() for item in means.items())
    return _collect(means, width)


def _from_summaries(
    connection: sa.Connection, service: str, first: float, last: float, width: int
) -> Trends:
    stored = MINUTE if width < HOUR else HOUR
    start = _bucket(summaries.c.start, width)
    rows = connection.execute(
        sa.select(start, summaries.c.measure, *(sa.func.sum(summaries.c[name]) for name in SUMS))
        .filter_by(service=service, width=stored)
        .where(summaries.c.start.between(int(first // stored) * stored, int(last)))
        .group_by(start, summaries.c.measure)
    )
    means = ((at, name, WeightedMean(int(count), *sums)) for at, name, count, *sums in rows)
    return _collect(means, width)


def _collect(means: Iterable[tuple[int, str, WeightedMean]], width: int) -> Trends:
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


def _from_traffic(
    connection: sa.Connection, service: str, since: float, until: float
) -> dict[str, Series]:
    in_range = (traffic.c.service == service) & traffic.c.hour.between(hour_of(since), int(until))
    first = connection.scalar(sa.select(sa.func.min(traffic.c.hour)).where(in_range))
    if first is None:
        return {}
    width = max(HOUR, _width(until - first, _MOST_ROWS))
    start = _bucket(traffic.c.hour, width)
    is_wanted = traffic.c.measure.in_(["up", "down"]) | traffic.c.measure.like("latency:total:%")
    buckets: dict[int, Counter[str]] = defaultdict(Counter)
    for at, measure, count in connection.execute(
        sa.select(start, traffic.c.measure, sa.func.sum(traffic.c["count"]))
        .where(in_range, is_wanted)
        .group_by(start, traffic.c.measure)
    ):
        buckets[at][measure] = int(count)
    series, total = {}, sum(buckets.values(), Counter[str]())
    for name, measure_of in (("satisfaction", _satisfaction), (LATENCY, _latency)):
        if overall := measure_of(total, first):
            points = [measure_of(buckets[at], at) for at in sorted(buckets)]
            series[name] = Series(width, [point for point in points if point], overall)
    return series


def _bucket(column: sa.ColumnElement[Any], width: int) -> sa.ColumnElement[int]:
    # A literal, since PostgreSQL cannot tell that two parameters make one expression to group by.
    return column - column % sa.literal_column(str(width))


def _satisfaction(counts: Counter[str], start: float) -> Point | None:
    votes = counts["up"] + counts["down"]
    if votes <= 0:
        return None
    share = counts["up"] / votes
    low, high = wilson_interval(share, votes)
    return Point(start, 5 * share, 5 * low, 5 * high, votes)


def _latency(counts: Counter[str], start: float) -> Point | None:
    timed = sum(count for measure, count in counts.items() if measure.startswith("latency:"))
    if not timed:
        return None
    value, low, high = (
        latency_quantile(counts, quantile, "total") or 0.0
        for quantile in (0.95, *wilson_interval(0.95, timed))
    )
    return Point(start, value, low, high, timed)
