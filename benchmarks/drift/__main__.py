"""Prints the drift tables. It runs the shipped detector with its default settings."""

import argparse
import tempfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.drift import causes, falls, false_pages, ragtruth, real_traffic, speed

PARTS = [
    *(real_traffic.healthy_years, real_traffic.falls_on_varying_days, real_traffic.while_learning),
    *(false_pages.steady, false_pages.sessions, false_pages.whole_service, false_pages.cycles),
    *(false_pages.small_drop, falls.drops, falls.slide, false_pages.one_bad_session),
    *(falls.recovery, causes.suspects, causes.canary, causes.mix_shift, causes.stages, speed.speed),
]


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*parts, "ragtruth"], help="these parts")
    parser.add_argument("--runs", type=int, default=100, help="scales every part; at least 2")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ragtruth", type=Path, help="RAGTruth as events, with `task` and `model`")
    parser.add_argument("--profile", default="balanced", help="the profile that scores it")
    cache = Path(tempfile.gettempdir(), "rag-monitor-benchmarks")
    parser.add_argument("--cache", type=Path, default=cache, help="where its scores are kept")
    arguments = parser.parse_args()
    if arguments.ragtruth:
        records = ragtruth.scored(arguments.ragtruth, arguments.cache, arguments.profile)
        parts["ragtruth"] = partial(ragtruth.model_swap, records=records)
    elif "ragtruth" in (arguments.only or []):
        parser.error("that part needs --ragtruth FILE")

    print("| Stream | Target | rag-monitor | Fixed window |\n|---|---|---|---|")
    for name in arguments.only or parts:
        random = np.random.default_rng([arguments.seed, zlib.crc32(name.encode())])
        for row in parts[name](random, arguments.runs):
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
