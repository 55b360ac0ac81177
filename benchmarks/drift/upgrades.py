"""Prints the table of simulated changes of scorer."""

import argparse
from copy import deepcopy

import numpy as np

from monitor.drift.baselines.handover import Handover
from monitor.drift.baselines.rebinding import rebind
from monitor.drift.baselines.successors import SuccessorChooser
from monitor.drift.detector import DriftDetector
from monitor.drift.observations import Observation
from monitor.drift.settings import DriftSettings

SIGNALS = ("faithfulness", "hallucination_rate", "answer_relevancy")
SETTINGS = DriftSettings()
HEALTHY, FAULTY, BROKEN = 0.04, 0.3, 1.0  # The share of claims that are wrong.
# The chance that a scorer flags a right claim and a wrong one, and its scale of relevancy.
OLD, NEW = (0.06, 0.65, 1.0), (0.13, 0.9, 0.85)
FOLLOWED = 3000
CASES = {  # The number of kept answers, and the state of the service at their time.
    "1,000 healthy": (1000, HEALTHY),
    "200 healthy": (200, HEALTHY),
    "50 healthy": (50, HEALTHY),
    "None": (0, HEALTHY),
    "500 of a fault in 30% of claims": (500, FAULTY),
    "500 of a fault in every claim": (500, BROKEN),
    "None, in a fault in 30% of claims": (0, FAULTY),
}


def answers(random, count, wrong_share):
    """The same answers, as the old scorer and the new see them."""
    claims = random.integers(1, 7, count)
    wrong, relevancy = random.binomial(claims, wrong_share), random.beta(8, 2, count)
    seen = []
    for name, (false_flag, true_flag, scale) in (("old", OLD), ("new", NEW)):
        flagged = random.binomial(claims - wrong, false_flag) + random.binomial(wrong, true_flag)
        relevant = np.clip(scale * relevancy + random.normal(0, 0.05, count), 0, 1)
        rows = np.stack([1 - flagged / claims, flagged == 0, relevant], axis=1).tolist()
        seen.append(
            [
                Observation(dict(zip(SIGNALS, row, strict=True)), fingerprint=name, position=n)
                for n, row in enumerate(rows)
            ]
        )
    return seen


def upgraded(random, kept, wrong_share):
    """The state after the change. None of the baseline's own answers is kept."""
    detector = DriftDetector(SETTINGS)
    for row in answers(random, 1000, HEALTHY)[0]:
        row.position = None
        detector.observe(row)
    old, new = answers(random, max(kept, 300), wrong_share)
    for row in old if wrong_share != HEALTHY else []:
        detector.observe(row)
    handover = Handover("new", [], [] if wrong_share == HEALTHY else list(range(kept)))
    for before, after in zip(old[:kept], new[:kept], strict=True):
        handover.record(before, after)
    state = detector.state
    successors = {
        name: SuccessorChooser(name, handover, old[:kept], SETTINGS.margin_of(name)).choose(
            {"old": watch.baseline}, watch.alarm
        )
        for name, watch in state.watches.items()
    }
    rebind(state, "new", successors, None)
    return state


def first_change(random, detector, wrong_share, turn, signals=SIGNALS):
    """After how many new scores one of the signals fires, or resolves."""
    for count, row in enumerate(answers(random, FOLLOWED, wrong_share)[1], 1):
        if any(c.state == turn and c.signal in signals for c in detector.observe(row)):
            return count
    return None


def table_row(random, runs, kept, wrong_share):
    sample = answers(random, 100_000, HEALTHY)[1]
    truth = {name: np.mean([row.levels[name] for row in sample]) for name in SIGNALS}
    errors, mistakes, delays = {name: [] for name in SIGNALS}, 0, []
    for _ in range(runs):
        state = upgraded(random, kept, wrong_share)
        for name, watch in state.watches.items():
            if watch.baseline.is_usable:
                errors[name].append(watch.baseline.profile.overall.mean - truth[name])
        detector = DriftDetector(SETTINGS, deepcopy(state))
        if wrong_share == HEALTHY:
            mistakes += first_change(random, detector, HEALTHY, "firing") is not None
            delays.append(first_change(random, DriftDetector(SETTINGS, state), FAULTY, "firing"))
        else:
            mistakes += first_change(random, detector, wrong_share, "resolved") is not None
            delays.append(first_change(random, detector, HEALTHY, "resolved", ["faithfulness"]))
    ended = [delay for delay in delays if delay]
    return [
        *(
            f"{np.sqrt(np.mean(np.square(found))):.3f} ({len(found)})" if found else "not carried"
            for found in errors.values()
        ),
        str(mistakes),
        f"{len(ended)}, median {np.median(ended):.0f}" if ended else "0",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    for name, case in CASES.items():
        print("|", " | ".join([name, *table_row(random, arguments.runs, *case)]), "|", flush=True)


if __name__ == "__main__":
    main()
