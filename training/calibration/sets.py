"""The answers that each detector is fitted to. The verifiers trained on none of them."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from monitor.scoring.calibration.parameters import DetectorName
from training import datasets, written_sets
from training.datasets import Row

_MOST_ROWS = {"light": 1200, "other_nli": 256}
# The larger verifier takes seconds for a long answer, and its regression has only 16 weights.
_MOST_BALANCED_ROWS = {"Summary": 126, "Data2txt": 66, "mtrag": 48, "summedits": 100, "bump": 30}


def fitting_rows(data: Path, name: DetectorName) -> list[Row]:
    if name == "multilingual":
        return written_sets.sentence_twins("other-languages/*.txt")
    public = [
        *_held_out(data, "ragtruth"),
        *sample(_held_out(data, "mtrag"), 200),
        *sample(_held_out(data, "summedits"), 160),
        *sample(_held_out(data, "bump"), 80),
    ]
    short = [row for row in written_sets.short_answers() if row.held_out or name == "fast"]
    rows = public + written_sets.answer_twins() + short
    if name == "balanced":
        return _first_of_each_task(rows, _MOST_BALANCED_ROWS)
    return sample(rows, _MOST_ROWS[name]) if name in _MOST_ROWS else rows


def probe_rows(data: Path) -> list[Row]:
    """Other sources than the detectors get, so that they see the probes as on new text."""
    rows = datasets.load(data, "ragtruth") + datasets.load(data, "ragtruth_train")
    held_out = {row.group for row in rows if row.held_out}
    return [row for row in rows if row.group not in held_out]


def sample(rows: list[Row], count: int) -> list[Row]:
    """Always the same rows, and those of a smaller sample are in a larger one."""
    return sorted(rows, key=lambda row: zlib.crc32((row.content.answer or "").encode()))[:count]


def _first_of_each_task(rows: list[Row], most: dict[str, int]) -> list[Row]:
    numbers: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return [row for row in rows if next(numbers[row.task]) < most.get(row.task, len(rows))]


def _held_out(data: Path, name: str) -> list[Row]:
    return [row for row in datasets.load(data, name) if row.held_out]
