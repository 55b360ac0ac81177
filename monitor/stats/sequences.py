"""Confidence sequences: bounds that hold at every moment at once, however often they are read.

An estimate with variance V that improves as data comes is about a Brownian motion in the time
I = 1/V. So for an error e and any effect λ, exp(λ·e·I − λ²·I/2) is a martingale, and so is a
weighted sum of them. By Ville's inequality that sum ever reaches 1/α with a chance of at most α
(Robbins, 1970; for estimated variances, Waudby-Smith and others, 2024).

Every function takes numbers, or arrays of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = float | NDArray[np.float64]

# A small sample may have missed a rare extreme, and then has too good a mean and too small a
# variance at once. So the variance allows for this many more. A rate that has shown no case is
# then bounded under 5% after about 100 trials, where the exact bound takes 63.
_UNSEEN = 4
_NEWTON_STEPS = 2


@dataclass(frozen=True, slots=True)
class Sample:
    """A mean of scores in 0–1."""

    mean: Numbers
    variance: Numbers  # Of the mean.
    units: Numbers  # How many independent draws it is worth.

    def variance_towards(self, extreme: float) -> Numbers:
        """The mean's variance, for a bound on the side of this extreme, 0 or 1."""
        return self.variance + _UNSEEN * ((self.mean - extreme) / self.units) ** 2

    def grown(self, factor: Numbers) -> "Sample":
        return Sample(self.mean, self.variance / factor, self.units * factor)


def radius(variance: Numbers, alpha: float, scale: Numbers, prior: Mapping[float, float]) -> Any:
    """How far an estimate ever errs to one side, but for a chance of `alpha`.

    The bound is tightest when it is about as large as the likeliest effect. `prior` gives the
    weights of effects, which are multiples of `scale`.
    """
    information = 1 / np.maximum(variance, 1e-12)[..., None]
    effects = np.multiply.outer(scale, list(prior))
    weights = np.array(list(prior.values()))
    slopes = effects * information
    offsets = np.log(alpha * weights / weights.sum()) - slopes * effects / 2
    # Any one term alone gives a valid bound. The sum is convex, so each step from there does too.
    error = (-offsets / slopes).min(axis=-1)
    for _ in range(_NEWTON_STEPS):
        terms = np.exp(offsets + slopes * error[..., None])
        total = terms.sum(axis=-1)
        error = error - np.log(total) * total / (terms * slopes).sum(axis=-1)
    return error


def clustered_sample(
    scores: NDArray[np.float64], weights: NDArray[np.float64], clusters: NDArray[np.int64]
) -> Sample:
    """The weighted mean of scores, of which those in one cluster may go together."""
    shares = weights / weights.sum()
    mean = min(1.0, float(shares @ scores))
    residuals = shares * (scores - mean)
    sums = np.bincount(np.unique(clusters, return_inverse=True)[1], residuals)
    # Kish's effective size, of which each cluster counts once.
    units = len(sums) / len(scores) / float(shares @ shares)
    return Sample(mean, max(float(sums @ sums), float(residuals @ residuals)), units)
