"""From labelled rows to the scorer's agreement with them, and a refitted calibration."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from monitor.errors import UserError
from monitor.evaluation.calibrating.agreement import Flags, Indices, Predictions
from monitor.evaluation.calibrating.labels import LabelledAnswer
from monitor.evaluation.calibrating.refits import (
    RELEVANT_FROM,
    HallucinationRefit,
    Refit,
    RelevancyRefit,
)
from monitor.evaluation.calibrating.validation import RefitComparison, compare, find_groups
from monitor.progress import Advance, Track
from monitor.scoring.calibration.files import save_calibration
from monitor.scoring.calibration.fitting import measure_rates
from monitor.scoring.calibration.parameters import Calibration
from monitor.scoring.loading import load_local_scorer, load_scorer
from monitor.scoring.local import LocalScorer
from monitor.scoring.results import Outcome, Score, Scorer
from monitor.scoring.settings import ScoringSettings

LabelName = Literal["hallucinated", "relevant"]

LABELS: tuple[LabelName, ...] = ("hallucinated", "relevant")

_BATCH = 32
_UNREAD = (Outcome.UNSUPPORTED_LANGUAGE, Outcome.TOO_LONG)


@dataclass(frozen=True, slots=True)
class Agreement:
    comparison: RefitComparison
    left_out: Counter[str]  # Rows that have this label and no such score, by cause.
    by_any_context: bool


@dataclass(slots=True)
class Study:
    fingerprint: str
    labels: dict[LabelName, Agreement] = field(default_factory=dict)
    calibration: Calibration | None = None  # None where nothing was refitted.

    @property
    def has_auroc(self) -> bool:
        """Whether some label has scored rows of both kinds, which a ranking needs."""
        return any("auroc" in found.comparison.shipped for found in self.labels.values())


def run_study(
    rows: Sequence[LabelledAnswer],
    settings: ScoringSettings,
    output: Path,
    track: Track,
    others: Iterable[ScoringSettings] = (),
) -> Study:
    """Measure the scorer, and write its refit to `output` if there is one. The judge has none.

    `others` are the other services' settings, whose calibrations must not be written over.
    """
    if settings.profile == "judge":
        judge = load_scorer(settings)
        with track("Scoring", len(rows)) as advance:
            return measure(judge, rows, advance)
    _check_output(output, [one.calibration for one in (settings, *others) if one.calibration])
    # An earlier refit may have seen these rows, so the start is always the shipped one.
    scorer = load_local_scorer(settings.model_copy(update={"calibration": None}))
    labels = sum(getattr(row, label) is not None for row in rows for label in LABELS)
    with track("Scoring", labels) as advance:
        study = calibrate(scorer, rows, advance)
    if study.calibration:
        save_calibration(study.calibration, output)
    return study


def calibrate(scorer: LocalScorer, rows: Sequence[LabelledAnswer], advance: Advance) -> Study:
    """Measure and refit the scorer for each label. A refit that proves worse is left out."""
    study = Study(scorer.fingerprint)
    refits: tuple[Refit, ...] = (HallucinationRefit(scorer), RelevancyRefit(scorer))
    for label, refit in zip(LABELS, refits, strict=True):
        if chosen := [row for row in rows if getattr(row, label) is not None]:
            outcomes = [one for batch in _batches(chosen, advance) for one in refit.add(batch)]
            kept = [row for row, outcome in zip(chosen, outcomes, strict=True) if not outcome]
            left_out = Counter(_cause(outcome, label) for outcome in outcomes if outcome)
            _refit(study, scorer, label, refit, kept, left_out)
    return study


def measure(scorer: Scorer, rows: Sequence[LabelledAnswer], advance: Advance) -> Study:
    """Measure a scorer that has nothing to refit."""
    batches = _batches(rows, advance)
    scores = [score for batch in batches for score in scorer.score([row.content for row in batch])]
    study = Study(scorer.fingerprint)
    for label in LABELS:
        kept, predictions, left_out = [], [], Counter[str]()
        for row, score in zip(rows, scores, strict=True):
            if getattr(row, label) is None:
                continue
            if prediction := _prediction(score, label):
                kept.append(row)
                predictions.append(prediction)
            else:
                left_out[score.error or _cause(score.outcome, label)] += 1
        if kept or left_out:
            groups = find_groups(kept)
            found = Predictions.of([p for p, _ in predictions], [flag for _, flag in predictions])
            comparison = compare(_truth(kept, label), groups.of_row, found, None)
            study.labels[label] = Agreement(comparison, left_out, groups.by_any_context)
    return study


def _refit(
    study: Study,
    scorer: LocalScorer,
    label: LabelName,
    refit: Refit,
    rows: Sequence[LabelledAnswer],
    left_out: Counter[str],
) -> None:
    shipped, truth, everything = scorer.calibration, _truth(rows, label), np.arange(len(rows))

    def fit_and_predict(fitted: Indices, tested: Indices) -> Predictions:
        return refit.predict(refit.fit(shipped, fitted, truth[fitted]), tested)

    groups, before = find_groups(rows), refit.predict(shipped, everything)
    comparison = compare(truth, groups.of_row, before, fit_and_predict)
    study.labels[label] = Agreement(comparison, left_out, groups.by_any_context)
    if comparison.unseen is None:
        return
    calibration, flags = study.calibration or shipped, before.flagged
    if comparison.result != "worse":
        calibration, flags = refit.fit(calibration, everything, truth), comparison.unseen.flagged
    if label == "hallucinated":
        rates = measure_rates(truth.tolist(), flags.tolist(), "your labels")
        for name in (reader.checker.name for reader in scorer.readers):
            detector = calibration.detectors[name].model_copy(update={"rates": rates})
            calibration = calibration.with_detector(name, detector)
    study.calibration = calibration


def _batches(
    rows: Sequence[LabelledAnswer], advance: Advance
) -> Iterator[Sequence[LabelledAnswer]]:
    for start in range(0, len(rows), _BATCH):
        yield (batch := rows[start : start + _BATCH])
        advance(len(batch))


def _truth(rows: Sequence[LabelledAnswer], label: LabelName) -> Flags:
    return np.array([getattr(row, label) for row in rows], dtype=bool)


def _prediction(score: Score, label: LabelName) -> tuple[float, bool] | None:
    if label == "relevant":
        value = score.answer_relevancy
        return None if value is None else (value, value >= RELEVANT_FROM)
    value = score.hallucination_probability
    return None if value is None else (value, bool(score.hallucinated))


def _cause(outcome: Outcome, label: LabelName) -> str:
    has_no_question = label == "relevant" and outcome not in _UNREAD
    return "no_question" if has_no_question else outcome.value


def _check_output(output: Path, in_use: Iterable[Path]) -> None:
    """Refuse an output that cannot or must not be written, before the models run."""
    if not output.parent.is_dir():
        raise UserError(f"Cannot write {output}: there is no such folder.")
    if any(path.expanduser().resolve() == output.resolve() for path in in_use):
        raise UserError(f"{output} is the `calibration` in use. Give another --output.")
    if output.exists() and not _may_replace(output):
        raise UserError(f"{output} exists and is not a calibration. Give another --output.")


def _may_replace(path: Path) -> bool:
    try:
        return path.is_file() and (
            not path.stat().st_size or "detectors" in json.loads(path.read_bytes())
        )
    except (OSError, TypeError, ValueError, RecursionError):
        return False
