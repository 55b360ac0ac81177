"""The rule that turns each signal's comparison into a verdict. It also takes arrays of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from monitor.stats.sequences import Numbers, Sample, radius

Verdict = Literal["promote", "rollback", "wait"]

# The promise is 5% for each kind of error. The rest is room for the normal approximation.
_ALPHA = 0.04
# Effects in margins, and their weights. Promotion is quickest for a release that is equal, and
# so lies one margin from failing. A bad release may be bad by any amount.
_TO_PROMOTE = {1 / 16: 1, 1 / 4: 3, 1 / 2: 6, 1: 80, 2: 8, 8: 2}
_TO_ROLL_BACK = {1 / 8: 1, 1 / 2: 2, 1: 4, 2: 4, 4: 3, 8: 2, 16: 1}
_HARM = 0.5  # In margins. Less than this is not rolled back, however certain it is.
_GROWTH = np.geomspace(1, 1000, 200)


@dataclass(frozen=True)
class Comparison:
    """One signal's levels, in which higher is better."""

    canary: Sample
    reference: Sample
    margin: Numbers
    mix_variance: Numbers = 0.0  # From their having been asked different questions.
    day_variance: Numbers = 0.0  # From their having met different days.
    is_concurrent: bool = True

    @property
    def difference(self) -> Numbers:
        return self.canary.mean - self.reference.mean

    @cached_property
    def lower_bound(self) -> Any:
        """A wrong promotion needs the bad signal's own bound to fail, so each gets all of α."""
        variance = self._variance(canary_towards=0)
        return self.difference - radius(variance, _ALPHA, self.margin, _TO_PROMOTE)

    def upper_bound(self, signals: int) -> Any:
        """Any one signal can cause a wrong rollback, so they share α."""
        variance = self._variance(canary_towards=1)
        return self.difference + radius(variance, _ALPHA / signals, self.margin, _TO_ROLL_BACK)

    def is_within_margin(self) -> Any:
        return self.lower_bound > -self.margin

    def is_worse(self, signals: int) -> Any:
        return self.looks_harmful & (self.upper_bound(signals) < 0) & ~self.is_within_margin()

    @property
    def looks_harmful(self) -> Any:
        return self.difference < -_HARM * self.margin

    @property
    def looks_within_margin(self) -> Any:
        return self.difference > -self.margin

    @property
    def is_limited_by_days(self) -> Any:
        """Whether more scores on the same day would narrow the bounds by little."""
        return self.day_variance > self._variance(canary_towards=0) / 2

    def grown(self, factor: Numbers) -> "Comparison":
        """The same means, after the canary has run `factor` times as long."""
        reference = self.reference.grown(factor) if self.is_concurrent else self.reference
        canary, mix_variance = self.canary.grown(factor), self.mix_variance / factor
        return replace(self, canary=canary, reference=reference, mix_variance=mix_variance)

    def _variance(self, canary_towards: float) -> Numbers:
        own = self.canary.variance_towards(canary_towards)
        other = self.reference.variance_towards(1 - canary_towards)
        return own + other + self.mix_variance + self.day_variance


def decide(
    comparisons: Sequence[Comparison], signals: int, is_whole: bool = True, earlier: Any = "wait"
) -> Any:
    """The `Verdict`. `is_whole` says that none of the `signals` still lacks its comparison.

    A bound that has just been crossed is often crossed back. So the `earlier` verdict stands
    while the means themselves bear it out.
    """
    if not comparisons:
        return np.array("wait")
    earlier = np.asarray(earlier)
    is_worse = np.any([one.is_worse(signals) for one in comparisons], axis=0)
    is_within = np.all([one.is_within_margin() for one in comparisons], axis=0) & is_whole
    looks_worse = np.any([one.looks_harmful for one in comparisons], axis=0)
    looks_within = np.all([one.looks_within_margin for one in comparisons], axis=0)
    rolls_back = is_worse | ((earlier == "rollback") & looks_worse)
    promotes = is_within | ((earlier == "promote") & looks_within)
    return np.select([rolls_back, promotes], ["rollback", "promote"], "wait")


def growth_needed(comparisons: Sequence[Comparison], signals: int, is_whole: bool) -> float | None:
    """How many times its present evidence a verdict takes, if the means stay as they are."""
    verdicts = decide([one.grown(_GROWTH) for one in comparisons], signals, is_whole)
    reached = np.flatnonzero(verdicts != "wait")
    return float(_GROWTH[reached[0]]) if len(reached) else None
