"""The geometry of a chart, in percent of its box, so that it fits any width with crisp text."""

import math
from dataclasses import dataclass
from statistics import median

from monitor.durations import DAY, MINUTE
from monitor.phrasing import counted
from monitor.review.series import ROUND_LENGTHS, Point, Series
from monitor.signals.registry import Signal
from monitor.web import wording

_PLOT_HEIGHT = 80  # The counts are bars under it.
_BAR_HEIGHT = 13
_MIN_SLOTS = 6


@dataclass(frozen=True)
class ChartMark:
    left: float
    centre: float
    y: float
    top: float  # Of the interval.
    height: float
    bar: float
    is_after_onset: bool
    tip: str


@dataclass(frozen=True)
class Chart:
    marks: list[ChartMark]
    slot: float  # The width of a mark.
    value_ticks: list[tuple[float, str]]
    time_ticks: list[tuple[float, str]]
    baseline: float | None
    limit: float | None
    onset: float | None
    end: float  # Of the stretch since the onset.
    description: str


def draw(
    signal: Signal | str,
    series: Series,
    baseline: float | None = None,
    limit: float | None = None,
    onset: float | None = None,
    ended: float | None = None,
) -> Chart:
    points, width, signal = series.points, series.width, wording.signal_of(signal)
    last = points[-1].start + width
    first = min(points[0].start, last - _MIN_SLOTS * width)
    lines = [line for line in (baseline, limit) if line is not None]
    # The wide interval of a point with few scores is cut off, or it would flatten all the others.
    enough = median(point.count for point in points) / 2
    ends = [end for point in points if point.count >= enough for end in (point.low, point.high)]
    ticks = _value_ticks(signal, [*lines, *ends, *(point.value for point in points)])
    most = max(point.count for point in points)

    def x(time: float) -> float:
        return round(min(max(100 * (time - first) / (last - first), 0), 100), 2)

    def y(value: float) -> float:
        share = (ticks[-1] - value) / (ticks[-1] - ticks[0])
        return round(_PLOT_HEIGHT * min(max(share, 0), 1), 2)

    marks = [
        ChartMark(
            left=x(point.start),
            centre=x(point.start + width / 2),
            y=y(point.value),
            top=y(point.high),
            height=round(y(point.low) - y(point.high), 2),
            bar=round(max(1, _BAR_HEIGHT * point.count / most), 2),
            is_after_onset=onset is not None
            and onset <= point.start + width / 2 <= (ended or last),
            tip=f"{wording.moment(point.start)}: {_describe(point, signal)}",
        )
        for point in points
    ]
    return Chart(
        marks,
        x(first + width),
        [(y(tick), _tick_text(tick, ticks[1] - ticks[0], signal)) for tick in ticks],
        [(x(time), text) for time, text in _time_ticks(first, last)],
        None if baseline is None else y(baseline),
        None if limit is None else y(limit),
        None if onset is None else x(onset),
        x(ended or last),
        f"{wording.title_of(signal)} from {wording.moment(points[0].start)}: first "
        f"{_describe(points[0], signal)}; last {_describe(points[-1], signal)}.",
    )


def _describe(point: Point, signal: Signal) -> str:
    value, low, high = (wording.value_of(v, signal) for v in (point.value, point.low, point.high))
    return f"{value} ({low} to {high}), {counted(point.count, wording.unit_of(signal))}"


def _value_ticks(signal: Signal, values: list[float]) -> list[float]:
    low, high, scale = min(values), max(values), signal.scale
    if signal.unit == "seconds":
        low, scale = 0.0, max(high, 0.01)
    # A floor on the range, so that noise does not look like a cliff.
    least = 0.1 * (scale - signal.low)
    low = max(signal.low, low - max(0.0, least - (high - low)))
    high = (
        max(high, min(scale, low + least)) if signal.is_own else min(scale, max(high, low + least))
    )
    rough = (high - low) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= rough - 1e-9)
    steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return [round(n * step, 12) for n in steps]


def _tick_text(tick: float, step: float, signal: Signal) -> str:
    if signal.unit == "number":
        return f"{tick:z.4g}"
    if signal.unit == "seconds":
        return f"{tick:g} s"
    if signal.unit == "rate":
        return f"{100 * tick:g}%"
    return f"{tick:.{2 if step < 0.099 else 1}f}"


def _time_ticks(first: float, last: float) -> list[tuple[float, str]]:
    step = next((step for step in ROUND_LENGTHS if 4 * step >= last - first), ROUND_LENGTHS[-1])
    pattern = "%H:%M:%S" if step < MINUTE else "%H:%M"
    times = range(math.ceil(first / step) * step, int(last - 0.04 * (last - first)), step)
    return [(time, wording.moment(time, pattern if time % DAY else "%d %b")) for time in times]
