"""How often the paired test of `gate --against` blocks a release.

    python -m benchmarks.gate_simulation [--releases 4000]

A simulated service retrieves and answers at random, and some questions are harder than others. An
unchanged release is a second run of the same service, so any block is a false alarm. A worse one
has a retrieval fault on a further share of the questions.
"""

import argparse

import numpy as np

from monitor.evaluation.gate import gated_metrics
from monitor.evaluation.intervals import wilson
from monitor.evaluation.regressions import find_changes
from monitor.evaluation.settings import EvaluationSettings

SETTINGS = EvaluationSettings()
METRICS = gated_metrics([], SETTINGS)


def run_service(generator, ease, fault_rate, noise):
    """Each row's values of every gated metric. Refusals lack those that need claims."""
    rows = len(ease)
    settled = np.random.default_rng(int(ease[0] * 1e12))  # The same in both runs of a golden set.

    def happens(chance):
        """`noise` is the share of draws that are new in each run; the others never change."""
        is_new, new = generator.random((2, rows))
        return np.where(is_new < noise, new, settled.random(rows)) < chance

    found = happens(ease) & (generator.random(rows) >= fault_rate)
    rank = 1 + sum(happens(1 - ease) for _ in range(4))
    answered = found | happens(0.5)
    supported = np.mean([happens(np.where(found, 0.96, 0.5)) for _ in range(4)], axis=0)
    # The whole machine is faster in some runs than in others.
    latency = generator.lognormal(0, 0.4, rows) * generator.lognormal(0, 0.05)
    exact = {
        "hit_rate@8": found,
        "recall@8": found,
        "precision@8": found / 8,
        "ndcg@8": found / np.log2(rank + 1),
        "mrr": found / rank,
        "faithfulness": supported,
        "hallucination_rate": supported < 1,
        "unanswered_rate": ~answered,
        "latency_p95": latency,
    }
    table = [{} for _ in range(rows)]
    for metric in METRICS:
        column = exact.get(metric.name)
        if column is None:  # With noise of its own, which is the hard case for a joint test.
            quality = np.mean([happens(np.where(found, ease, 0.4)) for _ in range(3)], axis=0)
            column = metric.scale * (1 - quality if metric.lower_is_better else quality)
        for values, value, has_claims in zip(table, column.tolist(), answered, strict=True):
            if has_claims or not metric.answered_only:
                values[metric.name] = float(value)
    return table


def blocked_share(rows, fault_rate, releases, noise=1.0):
    generator = np.random.default_rng(rows)
    blocked = 0
    for _ in range(releases):
        ease = generator.beta(6, 1, rows)
        before, after = (run_service(generator, ease, rate, noise) for rate in (0, fault_rate))
        pairs = list(zip(before, after, strict=True))
        changes = find_changes(METRICS, pairs, SETTINGS.regression_margin)
        blocked += any(change.is_regression for change in changes.values())
    return blocked / releases


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--releases", type=int, default=4000, help="unchanged ones, for each size")
    releases = parser.parse_args().releases
    print(f"{len(METRICS)} metrics tested together. Share of releases blocked (95% interval):")
    print(f"{'rows':>5} {'noise':>6} {'unchanged':>22} {'10% faults':>11} {'20%':>5} {'40%':>5}")
    for rows, noise in ((20, 1.0), (50, 1.0), (200, 1.0), (50, 0.05), (200, 0.05)):
        false = wilson(blocked_share(rows, 0, releases, noise), releases)
        power = [blocked_share(rows, rate, releases // 20, noise) for rate in (0.1, 0.2, 0.4)]
        alarms = f"{false.value:.1%} ({false.low:.1%} to {false.high:.1%})"
        print(
            f"{rows:5} {noise:6.0%} {alarms:>22} {power[0]:11.0%} {power[1]:5.0%} {power[2]:5.0%}"
        )


if __name__ == "__main__":
    main()
