"""Print the canary verdict's error rates and delays: python -m benchmarks.canary [--runs N]"""

import argparse

import numpy as np

from benchmarks.canary import dependent, independent
from benchmarks.canary.dependent import Traffic
from benchmarks.canary.traffic import SIGNALS, Service

TRAFFIC = {
    "Sessions of 5 turns": Traffic(turns=5),
    "200 questions, by Zipf's law": Traffic(questions=200),
    "One question is half of the canary's": Traffic(flood=0.5),
    "From 5% to 50%, as everyone gets worse": Traffic(ramps=True),
    "Shed to a quarter in every other hour": Traffic(shed=0.25),
}


def ever(verdicts, verdict):
    return (verdicts == verdict).any(axis=1).mean()


def median_wait(verdicts, verdict, polls):
    """A run that never gets there counts as endless."""
    is_given = verdicts == verdict
    waits = np.where(is_given.any(axis=1), polls[is_given.argmax(axis=1)], np.inf)
    median = np.quantile(waits, 0.5, method="higher")
    return f"{median:,.0f}" if np.isfinite(median) else f"over {polls[-1]:,}"


def changed(verdicts):
    """The share of runs whose first verdict does not last."""
    is_given = verdicts != "wait"
    first = verdicts[np.arange(len(verdicts)), is_given.argmax(axis=1)]
    return (is_given.cumsum(axis=1).astype(bool) & (verdicts != first[:, None])).any(axis=1).mean()


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def independent_table(runs, random):
    row(
        *("Hallucinated", "Canary", "Equal: rolled back", "Equal: median to promote"),
        *("Equal: verdict changes", "Worse by a margin: promoted (worst signal)"),
        "Faithfulness worse by two: median to roll back",
    )
    for hallucinated in (0.05, 0.15, 0.3):
        service = Service(hallucinated)
        canaries = {name: service.worse(name) for name in SIGNALS}
        canaries |= {"equal": service, "bad": service.worse("faithfulness", 2)}
        own = {
            name: independent.samples(canary, random, runs, independent.POLLS)
            for name, canary in canaries.items()
        }
        for share in (0.05, 0.2, 0.5, None):
            other = independent.reference(service, random, runs, share)
            given = {name: independent.verdicts(service, one, other) for name, one in own.items()}
            worst = max(SIGNALS, key=lambda name: ever(given[name], "promote"))
            row(
                f"{hallucinated:.0%}",
                f"{share:.0%}" if share else "baseline",
                f"{ever(given['equal'], 'rollback'):.1%}",
                median_wait(given["equal"], "promote", independent.POLLS),
                f"{changed(given['equal']):.1%}",
                f"{ever(given[worst], 'promote'):.1%} ({worst})",
                median_wait(given["bad"], "rollback", independent.POLLS),
            )


def dependent_table(runs, random):
    row("Traffic", "Equal: rolled back", "Equal: median to promote", "Worse by a margin: promoted")
    service = Service()
    for title, traffic in TRAFFIC.items():
        equal, worse = (
            np.array([dependent.trial(service, canary, traffic, random) for _ in range(runs)])
            for canary in (service, service.worse("faithfulness"))
        )
        wait = median_wait(equal, "promote", dependent.POLLS)
        row(title, f"{ever(equal, 'rollback'):.1%}", wait, f"{ever(worse, 'promote'):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="Of independent requests.")
    parser.add_argument("--dependent-runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    random = np.random.default_rng(flags.seed)
    if flags.runs:
        independent_table(flags.runs, random)
    if flags.dependent_runs:
        dependent_table(flags.dependent_runs, random)


if __name__ == "__main__":
    main()
