"""How the user's margin and false-page budget are shared out among the tests."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from monitor.drift.detection.limits.thresholds import AlarmBudget
from monitor.drift.settings import DriftSettings
from monitor.drift.tallies import Summary
from monitor.durations import DAY, MINUTE
from monitor.signals.registry import SIGNALS

_YEAR = 365 * DAY
# Without timestamps the budget is for a million rows. Each signal gets half of it, since the
# approximation errs on the safe side and few signals come near their share.
_SCORES_WITHOUT_TIME = 2_000_000
# A quiet service's traffic is hard to estimate, and its budget would buy it little speed.
_MIN_SCORES_A_YEAR = 100_000
_DIP_SCORES = 5000
_THROUGHPUT_MEMORY = 7 * DAY
# A release a week, each compared so often that it has about five chances to fire.
_RELEASE_CHANCES_A_YEAR = 250

# One unsupported claim flags a whole answer, so at a rate of 0.25, whose deviation is 0.43, the
# rate moves about three times as far as faithfulness does: 7 × 0.43 = 3.
_MARGINS_PER_DEVIATION = 7
# A dip shows in faithfulness too, and must not get a second chance to page in the rate.
_DERIVED_DIP_FACTOR = 20


@dataclass(slots=True)
class Throughput:
    """Scores a second, over about the last week."""

    scores: float = 0
    seconds: float = 0
    updated_at: float | None = None

    def update(self, scores: int, time: float) -> None:
        if self.updated_at is not None:
            passed = max(0.0, time - self.updated_at)
            kept = math.exp(-passed / _THROUGHPUT_MEMORY)
            self.scores, self.seconds = self.scores * kept + scores, self.seconds * kept + passed
        self.updated_at = max(time, self.updated_at or time)

    def rate(self, now: float | None = None) -> float | None:
        if self.updated_at is None or not self.scores:
            return None
        silence = max(0.0, now - self.updated_at) if now else 0
        return self.scores / max(self.seconds + silence, MINUTE)

    def rounded_rate(self) -> float | None:
        """The rate, up to a power of two, so that small changes do not recompute the limits."""
        rate = self.rate()
        return None if rate is None else 2.0 ** math.ceil(math.log2(rate))


def has_derived_margin(signal: str, settings: DriftSettings) -> bool:
    """Whether a fall past the margin is only a ticket, and a page takes a wider one."""
    derives = signal in SIGNALS and SIGNALS[signal].derives_margin
    return derives and signal in settings.drift_page_signals and not settings.has_set_margin(signal)


def paging_margin(signal: str, normal: Summary, settings: DriftSettings) -> float:
    """The margin of a page: by default 0.07 at a hallucination rate of 4%, and 0.15 at 25%."""
    margin = settings.margin_of(signal)
    if not (normal.count and has_derived_margin(signal, settings)):
        return margin
    derived = _MARGINS_PER_DEVIATION * math.sqrt(normal.variance) * margin
    return max(margin, min(derived, normal.mean / 3))  # A high rate must keep room to rise.


def day_rarity(settings: DriftSettings) -> float:
    """How many deviations down the lowest day lies that one signal must bear."""
    return _rarity(settings, chances=365)


def release_rarity(settings: DriftSettings, other_values: int) -> float:
    """By how many standard errors a release must be worse. Frequent releases need more."""
    return _rarity(settings, chances=2 * _RELEASE_CHANCES_A_YEAR * max(1, other_values))


def _rarity(settings: DriftSettings, chances: float) -> float:
    signals = max(1, len(settings.paging_signals))
    return -NormalDist().inv_cdf(min(settings.drift_false_pages_per_year / signals / chances, 0.1))


def alarm_budget(
    signal: str,
    seasonal_dip: float | None,
    rate: float | None,
    settings: DriftSettings,
    segment: bool,
    derived_margin: float | None = None,
) -> AlarmBudget:
    """The false-alarm budget of one test.

    Half of a signal's goes to the whole service, and half to its segments. A score enters one
    segment's test for each release label, so the number of values is no matter. `seasonal_dip` is
    None until the baseline has seen the traffic's cycles.
    """
    margin = derived_margin or settings.margin_of(signal)
    if rate is None:
        scores = float(_SCORES_WITHOUT_TIME)
    else:
        signals = max(1, len(settings.paging_signals))
        scores = max(rate * _YEAR, _MIN_SCORES_A_YEAR) * signals
    shares = 2 * len(settings.drift_release_labels) if segment else 2
    if seasonal_dip is None:
        tolerance, steady_shift, dip = 2 * margin, margin, 1.6 * margin
    else:
        steady_shift = min(seasonal_dip, 1.4 * margin)
        tolerance = max(margin, steady_shift + 0.6 * margin)
        dip = tolerance - 0.6 * margin
    return AlarmBudget(
        tolerance,
        steady_shift,
        settings.drift_false_pages_per_year / scores / shares,
        dip,
        max(_DIP_SCORES * (_DERIVED_DIP_FACTOR if derived_margin else 1), (rate or 0) * DAY),
    )
