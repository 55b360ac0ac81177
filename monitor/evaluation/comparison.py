"""Ranking several configurations on the questions that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from monitor.errors import UserError
from monitor.evaluation.metrics import catalog
from monitor.evaluation.metrics.catalog import Metric
from monitor.evaluation.saved import SavedRun, pair
from monitor.phrasing import listed
from monitor.stats.intervals import Estimate
from monitor.stats.paired import aggregate, difference


@dataclass(frozen=True, slots=True)
class RankedRun:
    name: str
    rank: int  # Equal values share one.
    value: float
    from_best: Estimate

    @property
    def is_behind(self) -> bool:
        """Whether it is behind the best by more than chance explains."""
        return not self.from_best.low <= 0 <= self.from_best.high


@dataclass(frozen=True, slots=True)
class MetricRanking:
    metric: Metric
    n: int  # Rows on which every configuration has a value.
    places: list[RankedRun]  # The best first.


@dataclass(frozen=True, slots=True)
class Comparison:
    names: list[str]
    paired_rows: int
    rankings: list[MetricRanking]
    notes: list[str]


def compare(runs: Sequence[SavedRun], wanted: Sequence[Metric] = ()) -> Comparison:
    """Rank runs by the wanted metrics, or by all that they have. A run's `source` is its name."""
    pairing = pair(runs)
    table = [
        [run.rows[index].metrics for run, index in zip(runs, indices, strict=True)]
        for indices in pairing.indices
    ]
    present = {name for row in table for values in row for name in values}
    own = {metric.name: metric for run in runs for metric in run.own_metrics}
    known = (own.get(name) or catalog.find_metric(name) for name in present)
    metrics = [own.get(one.name, one) for one in wanted] or catalog.in_order(filter(None, known))
    rankings, lacking, unlike = [], [], []
    for metric in metrics:
        name = metric.name
        rows = [[v[name] for v in row] for row in table if all(name in v for v in row)]
        if not rows:
            lacking.append(name)
        elif name in pairing.incomparable:
            unlike.append(name)
        elif name not in pairing.redefined:
            rankings.append(_ranking(metric, runs, rows))
    notes = list(pairing.notes)
    if thin := [one.metric.name for one in rankings if _is_thin(one, table)]:
        notes.append(
            f"Compared on few rows, since some run has no value for most: {listed(thin, 8)}. "
            "A refusal has no faithfulness, for example."
        )
    if lacking:
        notes.append(f"Left out, since no row has them in every run: {listed(lacking, 8)}.")
    if unlike:
        scorers = ", ".join(f"{run.source}: {run.fingerprint}" for run in runs if run.fingerprint)
        notes.append(f"Left out, since the scorers differ ({scorers}): {listed(unlike, 8)}.")
    # Every run has an `error_rate`, so it is worth comparing alone only if it was asked for.
    if not any(wanted or ranking.metric.name != "error_rate" for ranking in rankings):
        raise UserError(" ".join(["These runs have no metric to compare.", *notes]))
    return Comparison([run.source for run in runs], len(table), rankings, notes)


def _is_thin(ranking: MetricRanking, table: list[list[dict[str, float]]]) -> bool:
    return 2 * ranking.n < sum(any(ranking.metric.name in v for v in row) for row in table)


def _ranking(metric: Metric, runs: Sequence[SavedRun], rows: list[list[float]]) -> MetricRanking:
    columns = list(zip(*rows, strict=True))
    values = [aggregate(column, metric.quantile) for column in columns]
    ranks = [1 + sum(metric.is_worse(value, other) for other in values) for value in values]
    best = columns[ranks.index(1)]
    places = [
        RankedRun(run.source, rank, value, difference(best, column, metric.quantile))
        for run, rank, value, column in zip(runs, ranks, values, columns, strict=True)
    ]
    return MetricRanking(metric, len(rows), sorted(places, key=lambda place: place.rank))
