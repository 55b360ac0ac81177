"""A run's values by row, from a report in memory or a saved one, and the pairing of runs."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from monitor.errors import UserError
from monitor.evaluation.correctness import Curve
from monitor.evaluation.golden import row_name
from monitor.evaluation.metrics.catalog import Metric
from monitor.evaluation.report import Report
from monitor.phrasing import counted, listed

_REPORT_FIELD = re.compile(r'"digest": "[0-9a-f]{16}",\s+"category"|"lower_is_better": ')
# The start of a report as HTML, as JUnit XML, and as a table or Markdown.
_FOR_READING = re.compile(
    r'\A\s*<!doctype html|<testsuite name="rag-monitor"'
    r"|: [\d,]+ rows?, tier (internal|customer-facing|high-stakes)(, scorer \S+)?\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_CORRECTNESS = "answer_correctness"


@dataclass(frozen=True)
class RunRow:
    id: str
    service: str
    digest: str
    metrics: dict[str, float]
    place: str | None = None


class SavedRun(BaseModel, allow_inf_nan=False):
    source: str
    fingerprint: str | None
    from_scorer: set[str]
    relevance_level: int
    rows: list[RunRow]
    correctness_curve: Curve | None = None
    own_metrics: list[Metric] = []

    @classmethod
    def of(cls, report: Report) -> "SavedRun":
        rows = [
            RunRow(r.row.id, r.row.service, r.row.digest, r.values, r.row.place)
            for r in report.rows
        ]
        return cls(
            source=report.source,
            fingerprint=report.fingerprint,
            from_scorer=report.from_scorer,
            relevance_level=report.settings.relevance_level,
            rows=rows,
            correctness_curve=report.correctness_curve,
            own_metrics=[metric for metric in report.wanted if metric.definition],
        )


def read_report(path: Path) -> list[SavedRun] | None:
    """The runs in a report that `eval` saved as JSON, or None for a file that is no report."""
    try:
        payload = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from None
    text = payload.decode(json.detect_encoding(payload), "replace")  # As `json.loads` decodes.
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        _refuse_other_reports(path, text)
        return None
    reports = document.get("reports") if isinstance(document, dict) else None
    reports = reports if reports and isinstance(reports, list) else [document]
    if not all(isinstance(one, dict) and isinstance(one.get("metrics"), dict) for one in reports):
        return None
    try:
        return [SavedRun.model_validate(one | {"source": str(path)}) for one in reports]
    except ValidationError as error:
        place = ".".join(str(part) for part in error.errors()[0]["loc"])
        raise UserError(
            f"{path} is not a whole report (see `{place}`). Rows are compared one by one, so "
            "keep all that `rag-monitor eval --format json` writes."
        ) from None


def _refuse_other_reports(path: Path, text: str) -> None:
    """Raise if text that is not one JSON value came from `eval`, and so is no golden set."""
    if _FOR_READING.search(text[:4096]):
        raise UserError(
            f"{path} is a report for reading, and comparing needs the JSON one. Write it with "
            f"`rag-monitor eval FILE -o {path.with_suffix('.json')}`."
        )
    if _REPORT_FIELD.search(text):
        raise UserError(
            f"{path} is a report that was cut short, or one by row. Use the whole output of "
            "`rag-monitor eval --format json`."
        )


@dataclass(frozen=True)
class Pairing:
    indices: list[tuple[int, ...]]  # For each question that all runs share, its row in each.
    incomparable: set[str]  # Metrics that different scorers measured.
    notes: list[str]
    redefined: set[str]  # Own signals whose definitions differ.


def pair(runs: Sequence[SavedRun]) -> Pairing:
    """Match the runs' rows by id, where the question and what is expected are the same too."""
    if len({run.relevance_level for run in runs}) > 1:
        raise UserError("The runs have different values of `relevance_level`. Evaluate them alike.")
    keyed = [_keyed(run) for run in runs]
    shared = [key for key in keyed[-1] if all(key in keys for keys in keyed)]
    everywhere = set.intersection(*({row.id for row in run.rows} for run in runs))
    if not shared:
        cause = "their questions or references differ" if everywhere else "their ids differ"
        names = " and ".join(run.source for run in runs)
        raise UserError(f"{names} have no row in common: {cause}. Use one golden set for all.")
    notes = []
    unpaired = [
        [run.rows[index] for key, index in keys.items() if not all(key in k for k in keyed)]
        for run, keys in zip(runs, keyed, strict=True)
    ]
    for run, own in zip(runs, unpaired, strict=True):
        if alone := [row_name(row.id, row.place) for row in own if row.id not in everywhere]:
            rows = counted(len(alone), "row")
            notes.append(f"Not compared: {rows} of {run.source} with no partner ({listed(alone)}).")
    # A later run's place replaces an earlier one's.
    places = {row.id: row.place for own in unpaired for row in own}
    if changed := [row_name(one, places[one]) for one in sorted(places.keys() & everywhere)]:
        notes.append(
            f"Not compared: {counted(len(changed), 'row')} whose question, reference or labels "
            f"changed ({listed(changed)})."
        )
    incomparable: set[str] = set()
    if len({run.fingerprint for run in runs} - {None}) > 1:
        incomparable = incomparable.union(*(run.from_scorer for run in runs))
    elif len({run.correctness_curve for run in runs if _CORRECTNESS in run.from_scorer}) > 1:
        incomparable = {_CORRECTNESS}
        notes.append(f"The runs' scorers differ in their calibration of {_CORRECTNESS}.")
    definitions = {(one.name, one.definition) for run in runs for one in run.own_metrics}
    redefined = {
        name for name, count in Counter(name for name, _ in definitions).items() if count > 1
    }
    if redefined:
        notes.append(
            f"Not compared, since the runs define them differently: {listed(sorted(redefined))}."
        )
    indices = [tuple(keys[key] for keys in keyed) for key in shared]
    return Pairing(indices, incomparable, notes, redefined)


def _keyed(run: SavedRun) -> dict[tuple[str, str, str, int], int]:
    # A run of one service pairs with another whatever the two are called.
    has_several = len({row.service for row in run.rows}) > 1
    seen: Counter[tuple[str, str, str]] = Counter()
    keys = {}
    for index, row in enumerate(run.rows):
        key = (row.service if has_several else "", row.id, row.digest)
        seen[key] += 1
        keys[*key, seen[key]] = index
    return keys
