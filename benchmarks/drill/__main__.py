"""Ships harmless and harmful releases past a running service, and prints the results."""

import argparse
import asyncio
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.drill.answers import load_answers
from benchmarks.drill.releases import HARMFUL, HARMLESS, Release
from benchmarks.drill.scorer import RememberingScorer
from benchmarks.drill.tables import describe, tables
from benchmarks.drill.trials import Drill, Trial
from monitor.telemetry import configure_logging


async def run_seed(drill: Drill, releases: list[Release]) -> list[Trial]:
    baselines = await drill.learn()
    learned = [
        f"{name} {signal['baseline']:.3f} ({signal['state']})"
        for name, signal in baselines["signals"].items()
        if signal["baseline"] is not None
    ]
    _tell(f"Seed {drill.seed}, {baselines['fingerprint']}: {', '.join(learned)}")
    trials = []
    for release in releases:
        trials.append(trial := await drill.ship(release))
        delay = f", after {trial.page.after} answers" if trial.page else ""
        _tell(
            f"  {'right' if trial.is_right else 'WRONG'}  {release.title}: {describe(trial)}{delay}"
        )
    return trials


def _tell(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ragtruth.jsonl")
    parser.add_argument("--profile", choices=["balanced", "light", "fast"], default="balanced")
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=range(5), help="each has its traffic and wordings"
    )
    parser.add_argument("--only", nargs="+", default=[""], help="releases with any of these words")
    cache = Path(tempfile.gettempdir(), "rag-monitor-benchmarks")
    parser.add_argument("--cache", type=Path, default=cache, help="where scores are kept")
    arguments = parser.parse_args()
    releases = [
        release
        for release in (*HARMLESS, *HARMFUL)
        if any(word.lower() in release.title.lower() for word in arguments.only)
    ]
    if not releases:
        parser.error("no release has any of those words in its name")

    configure_logging("error")
    answers = load_answers(arguments.data)
    arguments.cache.mkdir(parents=True, exist_ok=True)
    scorer = partial(RememberingScorer, arguments.profile, arguments.cache)
    trials = []
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory(prefix="rag-monitor-drill-") as folder:
            trials += asyncio.run(run_seed(Drill(answers, scorer, seed, Path(folder)), releases))
    print(tables(trials))


if __name__ == "__main__":
    main()
