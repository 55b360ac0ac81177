"""The true hallucination rate, from people's labels on a random draw and the scorer's word on all.

This is prediction-powered inference with a fitted weight, also known as the regression estimator:

    rate = mean(label) + slope × (mean prediction of all answers − mean prediction of the draw)

A good scorer narrows the interval, and a useless one gets slope 0 and leaves it as it was.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from monitor.stats.intervals import wilson

MIN_LABELS = 20

# A short audit often meets none of the scorer's rarer errors. The interval allows for this many.
_UNSEEN_ERRORS = 1.0


@dataclass(frozen=True, slots=True)
class Pool:
    """The scored answers of the random sample that an audit draws from."""

    count: int
    mean_prediction: float
    flagged_rate: float
    # 1/n for a plain sample of n from endless traffic, and 0 if all traffic was scored.
    sampling_variance: float


@dataclass(frozen=True, slots=True)
class Draw:
    prediction: float  # The scorer's probability that the answer is hallucinated.
    flagged: bool
    hallucinated: bool | None  # The person's label. None if they skipped it.
    answer: str | None = None  # Its id, by which one that is drawn again is known.


@dataclass(frozen=True, slots=True)
class AuditEstimate:
    rate: float
    low: float
    high: float
    labels_only_rate: float
    labels_only_low: float
    labels_only_high: float
    labelled: int  # This and the next four count answers, however often each was drawn.
    skipped: int  # Without a verdict.
    caught: int  # Hallucinated, and flagged.
    missed: int
    false_flags: int
    draws: int | None = None  # None if an earlier version saved it, counting draws as answers.

    @property
    def agreement(self) -> float:
        return 1 - (self.missed + self.false_flags) / self.labelled


def describe_pool(
    predictions: Sequence[float], flags: Sequence[bool], inclusions: Sequence[float]
) -> Pool:
    weights = [1 / inclusion for inclusion in inclusions]
    return Pool(
        len(weights),
        fmean(predictions, weights),
        fmean(flags, weights),
        sum(weight * (weight - 1) for weight in weights) / sum(weights) ** 2,
    )


def draw_order(inclusions: Sequence[float], count: int, rng: random.Random) -> list[int]:
    """Draw indexes with replacement. An answer that stands for more traffic comes up more often.

    Every draw is then a fair one from all traffic, wherever the reviewers stop.
    """
    weights = [1 / inclusion for inclusion in inclusions]
    return rng.choices(range(len(weights)), weights, k=count)


def estimate_rate(pool: Pool, draws: Sequence[Draw]) -> AuditEstimate | None:
    """The true rate with its interval, or None until there are enough labels.

    People skip the hard answers, which are not like the rest. So the lower end takes every skipped
    answer to be faithful, and the upper end takes it to be hallucinated.
    """
    known = [draw for draw in draws if draw.hallucinated is not None]
    answers = {draw.answer or place: draw for place, draw in enumerate(draws)}.values()
    labelled = [draw for draw in answers if draw.hallucinated is not None]
    if len(labelled) < MIN_LABELS:
        return None
    predictions = [draw.prediction for draw in draws]
    at_best = [bool(draw.hallucinated) for draw in draws]
    at_worst = [draw.hallucinated is not False for draw in draws]
    low = wilson(*_regress(pool, predictions, at_best)).low
    high = wilson(*_regress(pool, predictions, at_worst)).high
    labels = [bool(draw.hallucinated) for draw in known]
    rate, _ = _regress(pool, [draw.prediction for draw in known], labels)
    plain_count = 1 / (1 / len(draws) + pool.sampling_variance)
    return AuditEstimate(
        rate=min(max(rate, low), high),
        low=low,
        high=high,
        labels_only_rate=fmean(labels),
        labels_only_low=wilson(fmean(at_best), plain_count).low,
        labels_only_high=wilson(fmean(at_worst), plain_count).high,
        labelled=len(labelled),
        skipped=len(answers) - len(labelled),
        caught=sum(draw.flagged for draw in labelled if draw.hallucinated),
        missed=sum(not draw.flagged for draw in labelled if draw.hallucinated),
        false_flags=sum(draw.flagged for draw in labelled if not draw.hallucinated),
        draws=len(draws),
    )


def _regress(
    pool: Pool, predictions: Sequence[float], labels: Sequence[bool]
) -> tuple[float, float]:
    """The rate, and how many labels alone would know it as well."""
    count, mean_prediction, mean_label = len(labels), fmean(predictions), fmean(labels)
    xs = [prediction - mean_prediction for prediction in predictions]
    ys = [label - mean_label for label in labels]
    spread = sum(x * x for x in xs)
    slope = sum(x * y for x, y in zip(xs, ys, strict=True)) / spread if spread > 1e-9 else 0.0
    # A steep slope comes from predictions that barely differ, and would magnify their noise.
    slope = min(max(slope, 0.0), 2.0)
    rate = mean_label + slope * (pool.mean_prediction - mean_prediction)
    left = sum((y - slope * x) ** 2 for x, y in zip(xs, ys, strict=True))
    unexplained = (left + _UNSEEN_ERRORS) / (sum(y * y for y in ys) + _UNSEEN_ERRORS)
    # Fitting the mean and the slope has used up two labels.
    return min(max(rate, 0.0), 1.0), 1 / (unexplained / (count - 2) + pool.sampling_variance)
