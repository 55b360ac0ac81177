"""What evaluation finds: for one row, and over all rows a metric's value, interval and status."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Literal

from monitor.evaluation.correctness import MatchFeatures
from monitor.evaluation.golden import GoldenRow
from monitor.evaluation.metrics.catalog import MIN_VOTES, Metric, Stage
from monitor.scoring.results import Claim, Outcome, Verdict
from monitor.stats.intervals import (
    ErrorRates,
    Estimate,
    corrected_rate,
    mean_interval,
    quantile_interval,
)

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True, slots=True)
class Failure:
    mode: str
    stage: Stage
    description: str
    fix: str


@dataclass(slots=True)
class RowResult:
    row: GoldenRow
    values: dict[str, float] = field(default_factory=dict)  # Of the metrics that apply.
    outcome: Outcome | None = None  # None where no wanted metric needed the answer scored.
    error: str | None = None
    cause: Failure | None = None  # From every sign. It can explain a fall within the thresholds.
    failure: Failure | None = None  # Only where the row misses a selected metric.
    claims: tuple[Claim, ...] = ()  # The answer's, against the contexts.
    claims_by_reference: tuple[Claim, ...] = ()  # The answer's, against the reference.
    reference_claims: tuple[Claim, ...] = ()  # The reference's, against the contexts.
    features: MatchFeatures | None = None  # What `answer_correctness` is made of.
    relevant: list[bool] | None = None  # For each context.
    omitted_claims: list[str] = field(default_factory=list)  # The reference's, from the answer.
    missing_points: list[str] = field(default_factory=list)
    unmatched_sentences: list[str] = field(default_factory=list)
    missing_entities: list[str] = field(default_factory=list)

    @property
    def unsupported(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict != Verdict.SUPPORTED]

    @property
    def incorrect(self) -> list[Claim]:
        return [c for c in self.claims_by_reference if c.verdict == Verdict.CONTRADICTED]

    def set(self, name: str, value: float | None) -> None:
        if value is not None:
            self.values[name] = float(value)


@dataclass(frozen=True, slots=True)
class Summary:
    metric: Metric
    estimate: Estimate
    n: int
    std: float
    threshold: float | None = None
    corrected: Estimate | None = None  # For the scorer's errors; the threshold applies to this.
    only_warns: bool = False

    @property
    def judged(self) -> Estimate:
        return self.corrected or self.estimate

    @property
    def is_past_threshold(self) -> bool:
        judged = self.judged
        best = judged.low if self.metric.lower_is_better else judged.high
        # False flags vary by chance, and would put a perfect service's corrected rate over the
        # threshold in one run of four. So that rate fails only when its whole interval does.
        value = best if self.corrected else judged.value
        return self.threshold is not None and self.metric.is_worse(value, self.threshold)

    @property
    def status(self) -> Status | None:
        """How the value and its interval stand against the threshold, if there is one."""
        if self.threshold is None:
            return None
        if self.is_past_threshold:
            return "warn" if self.only_warns else "fail"
        worst = self.judged.high if self.metric.lower_is_better else self.judged.low
        return "warn" if self.metric.is_worse(worst, self.threshold) else "pass"


def summarise(
    metric: Metric,
    values: Sequence[float],
    threshold: float | None = None,
    rates: ErrorRates | None = None,
) -> Summary:
    if metric.quantile is None:
        estimate = _mean(metric, values)
    else:
        estimate = quantile_interval(values, metric.quantile)
    if metric.name == "satisfaction" and len(values) < MIN_VOTES:
        threshold = None
    corrected = None
    if metric.name == "hallucination_rate" and rates:
        corrected = corrected_rate(estimate.value, len(values), rates)
    mean = math.fsum(values) / len(values)
    std = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1))
    return Summary(metric, estimate, len(values), std, threshold, corrected)


def _mean(metric: Metric, values: Sequence[float]) -> Estimate:
    if not (low := metric.low):
        return mean_interval(values, metric.scale)
    found = mean_interval([value - low for value in values], metric.scale - low)
    return Estimate(*(part + low for part in astuple(found)))
