"""How often the page and an incident name a true culprit, and how often an innocent document.

python -m benchmarks.documents.naming [--runs N] [--seed N] [--only page|incident]
"""

import argparse

import numpy as np

from benchmarks.documents.corpus import Corpus, has_any, names, stored_columns
from benchmarks.drift.streams import FLAWED, FLAWED_SHARES
from monitor.drift.backtest import Backtest
from monitor.drift.observations import Observation
from monitor.drift.settings import DriftSettings
from monitor.events.documents import document_key
from monitor.review.documents.ranking import Answers

ONSET = 1200
# The documents, the answers, how often each culprit is retrieved, and how often it fails.
PAGES = (
    (50, 500, 0, 0),
    (5000, 20_000, 0, 0),
    (50, 500, 30, 0.6),
    (5000, 20_000, 10, 0.9),
    (5000, 20_000, 30, 0.6),
    (5000, 20_000, 100, 0.35),
)


def page(random, size, count, times, rate):
    """The culprits, and the documents that the page names."""
    corpus = Corpus(random, size)
    retrieved = corpus.retrieve(count)
    culprits = corpus.pick(retrieved, times) if times else []
    columns = stored_columns(retrieved, corpus.failures(retrieved, culprits, rate))
    return {document_key(f"kb-{n}") for n in culprits}, set(Answers(columns, count, ()).evidence)


def incident(random, fault, size=60, after=400):
    """The culprits, and the documents that the first alarm comes to name. None without an alarm."""
    corpus = Corpus(random, size)
    retrieved = corpus.retrieve(ONSET + after)
    picked = corpus.pick(retrieved, 0.11 * len(retrieved))
    is_late, has_picked = np.arange(len(retrieved)) >= ONSET, has_any(retrieved, picked)
    is_new = np.zeros(len(retrieved), dtype=bool)
    chance = random.random(len(retrieved))
    if fault == "stale":
        is_hit = is_late & has_picked & (chance < 0.9)
    elif fault == "stale in a new index":
        is_new, is_hit = is_late, is_late & has_picked & (chance < 0.9)
    elif fault == "general":
        is_hit = is_late & (chance < 0.25)
    elif fault == "general, beside documents that were always bad":
        is_hit = np.where(has_picked, chance < 0.8, is_late & (chance < 0.3))
    elif fault == "release":
        is_new = is_late & (random.random(len(retrieved)) < 0.3)
        is_hit = is_new & (chance < 0.7)
    else:  # A release that gets most of the questions about three documents.
        is_new = is_late & has_picked & (random.random(len(retrieved)) < 0.7)
        is_hit = is_new & (chance < 0.9)
    failed = is_hit | corpus.failures(retrieved)
    scores = np.where(failed, random.choice(FLAWED[:4], len(failed), p=_SHARES), 1.0)
    run, alarms = Backtest(DriftSettings()), []
    for row, score, new in zip(retrieved.tolist(), scores.tolist(), is_new, strict=True):
        labels = ("index=2" if new else "index=1",)
        observation = Observation({"faithfulness": score}, None, labels, documents=names(row))
        alarms += [one.alarm for one in run.add("simulated", observation)]
    culprits = {f"kb-{n}" for n in picked} if fault.startswith("stale") else set()
    return (culprits, {one.name for one in alarms[0].documents}) if alarms else None


_SHARES = FLAWED_SHARES[:4] / FLAWED_SHARES[:4].sum()
FAULTS = (
    *("stale", "stale in a new index", "general"),
    *("general, beside documents that were always bad", "release", "release for a few documents"),
)


def summary(results):
    found = sum(len(culprits & named) for culprits, named in results)
    wanted = sum(len(culprits) for culprits, _ in results)
    wrong = sum(bool(named - culprits) for culprits, named in results)
    return f"{f'{found / wanted:.0%}' if wanted else '–'} | {wrong} of {len(results)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=("page", "incident"))
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    print("| Case | Culprits named | Runs that name an innocent |\n|---|---|---|")
    for size, count, times, rate in PAGES if options.only != "incident" else ():
        results = [page(random, size, count, times, rate) for _ in range(options.runs)]
        case = f"3 fail {rate:.0%} of {times} answers" if times else "healthy"
        print(f"| Page, {size:,} documents, {count:,} answers: {case} | {summary(results)} |")
    for fault in FAULTS if options.only != "page" else ():
        results = [found for _ in range(options.runs) if (found := incident(random, fault))]
        print(f"| Incident: {fault} | {summary(results)} |", flush=True)


if __name__ == "__main__":
    main()
