"""What the detector is compared with. Both are told the true baseline."""

from functools import cache

import numpy as np
from scipy.stats import beta as beta_distribution

from benchmarks.drift.streams import FLAWED_LOSS, MEAN, beta_shape, claims, steps

WINDOW = 100
MARGIN = 0.05


def window_changes(scores, baseline=MEAN):
    """The rows at which "the last 100 average 0.05 under the baseline" turns true, and false.

    To be fair to it, it resolves only after it has been false for a whole window.
    """
    totals = np.concatenate([[0], np.cumsum(scores)])
    means = (totals[WINDOW:] - totals[:-WINDOW]) / WINDOW
    low = np.flatnonzero(means < baseline - MARGIN) + WINDOW - 1
    fired = low[np.diff(low, prepend=-np.inf) > WINDOW]
    resolved = low[np.diff(low, append=np.inf) > WINDOW] + WINDOW
    return fired, resolved


def window_delay(scores, onset, baseline=MEAN):
    """Counted from a window of healthy scores."""
    fired, _ = window_changes(scores[onset - WINDOW + 1 :], baseline)
    return fired[0] - WINDOW + 2 if len(fired) else np.inf


def oracle_delay(draw, scores, drop):
    """Of the CUSUM that knows both distributions, at one false page per million scores."""
    over = _cusum(_likelihood_ratios(draw, scores, drop)) >= _oracle_limit(draw, drop)
    return over.argmax() + 1 if over.any() else np.inf


def _likelihood_ratios(draw, scores, drop):
    if draw is claims:
        before, after = (1 - MEAN) / FLAWED_LOSS, (1 - MEAN + drop) / FLAWED_LOSS
        return np.where(scores < 1, np.log(after / before), np.log((1 - after) / (1 - before)))
    inside = np.clip(scores, 1e-12, 1 - 1e-12)
    after, before = (beta_distribution(*beta_shape(mean)) for mean in (MEAN - drop, MEAN))
    return after.logpdf(inside) - before.logpdf(inside)


def _cusum(ratios):
    totals = np.cumsum(ratios)
    return totals - np.minimum(0, np.minimum.accumulate(totals))


@cache
def _oracle_limit(draw, drop):
    """Peaks of the sum get rarer by a factor of e for each unit, so common ones give the rare."""
    scores = draw(np.random.default_rng(0), steps((1_000_000, MEAN)))
    sums = _cusum(_likelihood_ratios(draw, scores, drop))
    peaks = np.sort(np.maximum.reduceat(sums, np.flatnonzero(sums == 0)))
    return peaks[-100] + np.log(100)
