"""What a team's own signals cost at ingest, and how drift does on scores unlike ours.

python -m benchmarks.own_signals
"""

import asyncio
import random
import tempfile
import time
from functools import partial
from statistics import median

from monitor.drift.detector import DriftDetector
from monitor.drift.observations import Observation
from monitor.pipeline.runtime import Runtime
from monitor.scoring.loading import load_scorer
from monitor.settings import Settings

SIGNALS = {
    "toxicity": {"better": "lower", "page": True},
    "judge": {"better": "higher", "range": [1, 5], "page": True},
    "blocked": {"better": "lower", "page": True},
}
CHECKS = {
    "cites": {"must_match": r"\[\d+\]"},
    "keeps_prompt": {"must_not_match": "You are a helpful"},
}
ANSWER = "The kettle has a warranty of two years, which covers its element and its lid [1]. " * 6
EVENTS, BATCH = 10_000, 1000
HEALTHY_ROWS, FALLS = 100_000, 10


async def ingest_seconds(declared, scores):
    """The CPU time to decode and store `EVENTS` exchanges in SQLite."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(store=f"{folder}/monitor.db", role="ingest", **declared)
        runtime = Runtime.create(settings, partial(load_scorer, settings))
        runtime.database.open()
        event = {"query": "How long?", "answer": ANSWER, "contexts": [ANSWER], "scores": scores}
        started = time.process_time()
        for start in range(0, EVENTS, BATCH):
            ids = range(start, start + BATCH)
            await runtime.ingest.submit([runtime.ingest.decode(event, str(n)) for n in ids])
        seconds = time.process_time() - started
        runtime.database.close()
    return seconds


def draw(rng, name, bad_share):
    """One value. A bad answer is toxic, gets one or two stars, or is blocked."""
    is_bad = rng.random() < bad_share
    if name == "toxicity":
        return rng.uniform(0.6, 1) if is_bad else rng.betavariate(0.4, 30)
    if name == "judge":
        return rng.choice((1, 2)) if is_bad else rng.choices((3, 4, 5), (1, 4, 5))[0]
    return float(is_bad)


def rows_to_fire(name, seed, healthy, bad_share):
    """The alarms among the healthy rows, and how many bad rows the first one after them took."""
    settings = Settings(signals=SIGNALS, drift_provisional_days=0)
    detector, signal = DriftDetector(settings), settings.own.signals[name]
    rng, false_alarms = random.Random(seed), 0
    for row in range(healthy + 5000):
        value = draw(rng, name, 0.02 if row < healthy else bad_share)
        changes = detector.observe(Observation({name: signal.level(value)}))
        if any(change.state == "firing" for change in changes):
            if row >= healthy:
                return false_alarms, row - healthy + 1
            false_alarms += 1
    return false_alarms, float("inf")


def main():
    scores = {"toxicity": 0.02, "judge": 4, "blocked": False}
    plain = asyncio.run(ingest_seconds({}, None))
    print(f"Without own signals: {plain / EVENTS * 1e6:.0f} µs of CPU an exchange.")
    for title, declared, sent in (
        ("3 undeclared scores", {}, scores),
        ("2 checks", {"checks": CHECKS}, None),
        ("3 scores and 2 checks", {"signals": SIGNALS, "checks": CHECKS}, scores),
    ):
        print(f"With {title}: {asyncio.run(ingest_seconds(declared, sent)) / plain:.2f} times.")
    for name in SIGNALS:
        false_alarms, _ = rows_to_fire(name, 0, HEALTHY_ROWS, 1)
        delay = median(rows_to_fire(name, seed, 2000, 0.17)[1] for seed in range(FALLS))
        print(
            f"{name}: {false_alarms} alarms in {HEALTHY_ROWS:,} healthy rows. Bad answers going "
            f"from 2% to 17% fire after a median of {delay:g} rows."
        )


if __name__ == "__main__":
    main()
