"""Many canaries at once, with independent requests, put to the product's decision rule."""

import numpy as np

from benchmarks.canary.traffic import SIGNALS
from monitor.canary.decision import Comparison, decide
from monitor.stats.sequences import Sample

HORIZON = 3000
# The canary's requests at each poll: every second one at first, and then every further 3%.
POLLS = np.unique(2 * np.geomspace(5, HORIZON / 2, 190).astype(int))
BASELINE_SCORES = 1000


def samples(service, random, runs, lengths):
    """Each signal's `Sample`, by run and poll, after so many requests."""
    found = {}
    starts = np.concatenate([[0], lengths[:-1]])
    for name, level in service.draw(random, (runs, lengths[-1])).items():
        known = np.nan_to_num(level)
        count, total, squares = (
            np.add.reduceat(part, starts, axis=1, dtype=float).cumsum(axis=1)
            for part in (~np.isnan(level), known, known**2)
        )
        count = np.maximum(count, 1)
        mean = total / count
        found[name] = Sample(mean, np.maximum(squares / count - mean**2, 0) / count, count)
    return found


def reference(service, random, runs, share):
    """The other side: the rest of the traffic or, without a `share`, a baseline of 1,000."""
    if share is None:
        return samples(service, random, runs, np.array([BASELINE_SCORES]))
    lengths = np.round(POLLS * (1 - share) / share).astype(int)
    steps = [  # In parts, since a small canary's reference is large.
        samples(service, random, len(part), lengths)
        for part in np.array_split(np.arange(runs), max(1, runs * lengths[-1] // 2_000_000))
    ]
    fields = ("mean", "variance", "units")
    return {
        name: Sample(*(np.vstack([getattr(step[name], one) for step in steps]) for one in fields))
        for name in SIGNALS
    }


def verdicts(service, own, other):
    """By run and poll, as a caller gets them who polls on after the first."""
    comparisons = [Comparison(own[name], other[name], service.margin(name)) for name in SIGNALS]
    earlier = np.array(["wait", "promote", "rollback"])
    options = decide(comparisons, len(SIGNALS), earlier=earlier[:, None, None])
    given = options[0].copy()
    recorded, runs = np.zeros(len(given), int), np.arange(len(given))
    for poll in range(len(POLLS)):
        given[:, poll] = options[recorded, runs, poll]
        is_given = [given[:, poll] == verdict for verdict in earlier[1:]]
        recorded = np.select(is_given, [1, 2], recorded)
    return given
