"""Which metrics got worse since an earlier run, by more than chance and a margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.evaluation.metrics.catalog import Metric
from monitor.stats.intervals import Estimate
from monitor.stats.paired import SIGNIFICANCE, aggregate, difference, p_values

# A busy machine slows every row of a run together, which the paired test takes for a real change.
_LATENCY_SHARE = 0.25
_LATENCY_SECONDS = 0.25

MetricValues = dict[str, float]


@dataclass(frozen=True)
class MetricChange:
    metric: Metric
    sides: list[list[float]]  # The paired values, before and after.
    before: float
    after: float
    p_value: float  # Adjusted for all the metrics that were tested.
    is_large: bool  # Worse by the margin or more.
    worse: list[int]  # The pairs that got worse, the largest loss first.

    @property
    def n(self) -> int:
        return len(self.sides[0])

    @property
    def is_regression(self) -> bool:
        return self.is_large and self.p_value <= SIGNIFICANCE

    @cached_property
    def difference(self) -> Estimate:
        return difference(self.sides[0], self.sides[1], self.metric.quantile)


def find_changes(
    metrics: Sequence[Metric], pairs: Sequence[tuple[MetricValues, MetricValues]], margin: float
) -> dict[str, MetricChange]:
    """Test the change of each metric that some pair of rows has both before and after."""
    shared = [before.keys() & after.keys() for before, after in pairs]
    usable = {
        metric: rows
        for metric in metrics
        if (rows := [index for index, names in enumerate(shared) if metric.name in names])
    }
    sides = {
        metric: [[pairs[index][side][metric.name] for index in rows] for side in (0, 1)]
        for metric, rows in usable.items()
    }
    losses = np.zeros((len(pairs), len(usable)))
    for column, (metric, rows) in enumerate(usable.items()):
        before, after = np.array(sides[metric])
        losses[rows, column] = after - before if metric.lower_is_better else before - after
    losses[np.abs(losses) < 1e-9] = 0
    changes = {}
    for metric, loss, p_value in zip(usable, losses.T, p_values(losses), strict=True):
        old, new = (aggregate(side, metric.quantile) for side in sides[metric])
        least = margin * (metric.scale - metric.low)
        if metric.quantile is not None:
            least = max(_LATENCY_SHARE * old, _LATENCY_SECONDS)
        is_large = metric.is_worse(new, old) and abs(new - old) >= least - 1e-9
        changes[metric.name] = MetricChange(
            metric,
            sides[metric],
            old,
            new,
            p_value,
            is_large,
            [index for index in np.argsort(-loss, kind="stable").tolist() if loss[index] > 0],
        )
    return changes
