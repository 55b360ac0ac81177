"""Making baselines from chosen scores, and putting them in place."""

from collections.abc import Iterable
from dataclasses import replace

from monitor.drift.baselines.baseline import (
    BLOCK,
    Baseline,
    BaselineSource,
    Origin,
    seasonal_dip_of,
)
from monitor.drift.detection.latency import LatencyBaseline, LatencyState
from monitor.drift.detection.watch_state import WatchState
from monitor.drift.observations import Observation
from monitor.drift.state import DriftState
from monitor.signals.registry import LATENCY, mean_signals

AnyBaseline = Baseline | LatencyBaseline

MIN_BASELINE_SCORES = 10


def baselines_of(state: DriftState) -> dict[str, AnyBaseline]:
    baselines: dict[str, AnyBaseline] = {
        name: state.watches[name].baseline
        for name in (*mean_signals(), *state.own)
        if name in state.watches
    }
    latency = state.latency
    if latency.count or latency.baseline != LatencyBaseline():
        baselines[LATENCY] = latency.baseline
    return baselines


def baseline_from(signal: str, rows: Iterable[Observation]) -> Baseline:
    """A frozen baseline of scores that someone has declared to be normal."""
    baseline, positions, in_time = Baseline(warmup=None), [], []
    for row in rows:
        if (level := row.levels.get(signal)) is not None:
            baseline.profile.add(level, row.segments)
            if row.position is not None:
                positions.append(row.position)
            if row.time is not None:
                in_time.append(level)
    blocks = [in_time[start : start + BLOCK] for start in range(0, len(in_time), BLOCK)]
    means = [(len(block), sum(block) / len(block)) for block in blocks]
    baseline.seasonal_dip = seasonal_dip_of(means, baseline.profile.overall)
    if positions:
        baseline.ranges = [(min(positions), max(positions))]
    return baseline


def install(
    state: DriftState,
    signal: str,
    baseline: AnyBaseline,
    source: BaselineSource,
    author: str | None,
    reason: str,
    now: float | None,
) -> None:
    """Make a baseline the signal's next version. An alarm against the old one ends."""
    old = baselines_of(state).get(signal)
    version = old.origin.version if old else 0
    # After an undo, the next one goes further back.
    replaces = baseline.origin.replaces if source == "undo" else version or None
    baseline = replace(baseline, origin=Origin(version + 1, source, now, author, reason, replaces))
    if isinstance(baseline, LatencyBaseline):
        state.latency = LatencyState(baseline, state.latency.current, state.latency.count)
    else:
        state.watches.setdefault(signal, WatchState()).restart(baseline)
