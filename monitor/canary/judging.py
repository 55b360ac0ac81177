"""Judging a release: choosing what each signal is compared with, and deciding on them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from monitor.canary.decision import Comparison, Verdict, decide, growth_needed
from monitor.canary.series import (
    Series,
    as_drift_counts,
    at_same_times,
    question_imbalance,
    without_floods,
)
from monitor.drift.detection.limits.budget import paging_margin
from monitor.drift.settings import ERROR_RATE, DriftSettings
from monitor.drift.tallies import Tally
from monitor.signals.registry import LATENCY, RECURRING_SENTENCE, Signal, Source
from monitor.stats.sequences import Sample

State = Literal["within_margin", "worse", "undecided", "absent"]
Reference = Literal["concurrent", "baseline", "earlier", "fixed"]

REFUSALS = "refusal_rate"
ERRORS = Signal(
    ERROR_RATE, "Error rate", "failed", source=Source.TRAFFIC, unit="rate", lower_is_better=True
)

_ROWS_TO_CALL_ABSENT = 100
_BASELINE_DAYS = 7
_NOTABLE_IMBALANCE = 0.01  # As when one question is a tenth of one side's traffic.
_NOTABLE_TURNS = 30
_P95 = 0.95
_HOPELESS = 0.5  # The level of a rate that is too bad for any service.


@dataclass(frozen=True, slots=True)
class Evidence:
    """What is known of one signal."""

    signal: Signal
    canary: Series
    others: Series
    is_concurrent: bool  # Whether `others` are of the same time as the canary.
    baseline: Tally | None = None  # Without the canary's own scores.
    prefers_baseline: bool = False  # To `others` of another time.
    day_deviation: float = 0
    why_absent: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    signal: Signal
    state: State
    count: int = 0
    reference_count: int = 0
    reference: Reference | None = None
    comparison: Comparison | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    findings: list[Finding]
    growth: float | None = None  # How many times its present evidence a verdict should take.
    is_blind: bool = False  # No signal that rates answers exists.

    @property
    def tested(self) -> int:
        return sum(finding.state != "absent" for finding in self.findings)


def canary_signals(settings: DriftSettings) -> list[Signal]:
    """The signals that page, and the refusal and error rates."""
    names = dict.fromkeys([*settings.paging_signals, REFUSALS])
    return [*(settings.all_signals[name] for name in names), ERRORS]


def terms_of(settings: DriftSettings) -> str:
    """What a verdict means. One that was given on other terms does not stand."""
    names = sorted(signal.name for signal in canary_signals(settings))
    margins = [(name, settings.margin_of(name), settings.has_set_margin(name)) for name in names]
    return repr((margins, settings.drift_latency_margin))


def judge(
    evidence: Sequence[Evidence], settings: DriftSettings, earlier: Verdict = "wait"
) -> Judgement:
    findings = [_examine(one, settings) for one in evidence]
    tested = [finding for finding in findings if finding.state != "absent"]
    comparisons = [finding.comparison for finding in tested if finding.comparison]
    rating = [finding.state for finding in findings if _rates_answers(finding.signal)]
    is_blind = set(rating) == {"absent"}
    is_whole = len(comparisons) == len(tested) and not is_blind
    verdict: Verdict = decide(comparisons, len(tested), is_whole, earlier).item()
    settled = [_settle(finding, len(tested)) for finding in findings]
    is_held_up = any(finding.note for finding in settled if finding.state == "undecided")
    growth = None
    if verdict == "wait" and not is_held_up:
        growth = growth_needed(comparisons, len(tested), is_whole)
    return Judgement(verdict, settled, growth, is_blind)


def _rates_answers(signal: Signal) -> bool:
    others = (Source.ENDINGS, Source.TRAFFIC, Source.SENTENCES)
    return signal.source not in others and signal.outcome is None


def _settle(finding: Finding, signals: int) -> Finding:
    if finding.comparison and finding.comparison.is_within_margin():
        return replace(finding, state="within_margin", note=None)
    if finding.comparison and finding.comparison.is_worse(signals):
        return replace(finding, state="worse", note=None)
    if finding.comparison and finding.comparison.is_limited_by_days:
        note = "This service's days differ, so a comparison with its past may take days. "
        return replace(finding, note=note + "Run the old value beside the new one.")
    return finding


def _examine(evidence: Evidence, settings: DriftSettings) -> Finding:
    signal, canary, others = evidence.signal, evidence.canary, evidence.others
    if signal.name == RECURRING_SENTENCE:
        return Finding(signal, "absent", note="Its sentences count in faithfulness.")
    if evidence.why_absent:
        return Finding(signal, "absent", len(canary), note=evidence.why_absent)
    others_lack_it = not others and others.lacking >= _ROWS_TO_CALL_ABSENT
    if canary and evidence.baseline and (evidence.prefers_baseline or others_lack_it):
        return _against_baseline(evidence, evidence.baseline, settings)
    if others_lack_it:
        note = f"None of the other {others.lacking:,} answers has it, so it is left out."
        return Finding(signal, "absent", len(canary), note=note)
    if not canary:
        lacks_it = canary.lacking >= _ROWS_TO_CALL_ABSENT
        if lacks_it and not (others or evidence.baseline or evidence.is_concurrent):
            return Finding(signal, "absent", note="No answer has it, so it is left out.")
        unlike = f"None of this release's {canary.lacking:,} answers has it." if lacks_it else None
        return Finding(signal, "undecided", 0, len(others), note=unlike)
    if not others:
        return _without_reference(evidence, settings)
    if signal.name == LATENCY:
        return _compare_latency(evidence, settings)
    normal = evidence.baseline or others.moments()
    return _against_others(evidence, paging_margin(signal.name, normal, settings))


def _against_others(evidence: Evidence, margin: float) -> Finding:
    canary = without_floods(evidence.canary, evidence.others)
    others, days = without_floods(evidence.others, evidence.canary), 0.0
    if evidence.is_concurrent:
        others = at_same_times(others, canary)
    else:
        days = _day_variance(evidence, others.days)
    own, other = canary.sample(), others.sample()
    imbalance = question_imbalance(canary, others)
    # How much one question's level may vary. The whole difference could be a flood's doing.
    spread = max(canary.moments().variance, others.moments().variance, margin)
    mix = imbalance * (spread + (own.mean - other.mean) ** 2)
    comparison = Comparison(own, other, margin, mix, days, evidence.is_concurrent)
    note = _few_sessions(canary)
    if imbalance > max(_NOTABLE_IMBALANCE, 2 / own.units + 2 / other.units):
        note = "The two sides are asked different questions."
    reference: Reference = "concurrent" if evidence.is_concurrent else "earlier"
    counts = len(canary), len(evidence.others)
    return Finding(evidence.signal, "undecided", *counts, reference, comparison, note)


def _against_baseline(evidence: Evidence, baseline: Tally, settings: DriftSettings) -> Finding:
    signal, canary = evidence.signal, evidence.canary
    comparison = Comparison(
        as_drift_counts(canary).sample(),
        Sample(baseline.mean, baseline.variance / baseline.count, baseline.count),
        paging_margin(signal.name, baseline, settings),
        day_variance=_day_variance(evidence, _BASELINE_DAYS),
        is_concurrent=False,
    )
    counts = len(canary), baseline.count
    return Finding(signal, "undecided", *counts, "baseline", comparison, _few_sessions(canary))


def _without_reference(evidence: Evidence, settings: DriftSettings) -> Finding:
    """Even so, a failure that hardly ever happens is no worse, and one that mostly does is."""
    signal, own = evidence.signal, evidence.canary.sample()
    margin = settings.margin_of(signal.name)
    is_failure_rate = signal.unit == "rate" and signal.lower_is_better
    is_plain = own.mean >= 1 - margin / 2 or own.mean < _HOPELESS - margin
    if evidence.is_concurrent or not (is_failure_rate and is_plain):
        note = "There is nothing to compare it with."
        return Finding(signal, "undecided", len(evidence.canary), note=note)
    fixed = Sample(1 if own.mean > _HOPELESS else _HOPELESS, 0, math.inf)
    comparison = Comparison(own, fixed, margin, is_concurrent=False)
    return Finding(signal, "undecided", len(evidence.canary), 0, "fixed", comparison)


def _compare_latency(evidence: Evidence, settings: DriftSettings) -> Finding:
    """p95 is past its limit just when over 5% of requests are, so that share is compared."""
    canary, others = evidence.canary, evidence.others
    p95 = np.quantile(others.levels, _P95, weights=others.weights, method="inverted_cdf")
    limit = float(p95) * (1 + settings.drift_latency_margin)
    canary, others = (
        replace(one, levels=(one.levels <= limit).astype(np.float64)) for one in (canary, others)
    )
    title = f"Requests over {limit:.3g} s"
    signal = replace(evidence.signal, title=title, unit="rate")
    margin = max(others.moments().mean - _P95, 0.01)
    return _against_others(replace(evidence, signal=signal, canary=canary, others=others), margin)


def _day_variance(evidence: Evidence, reference_days: float) -> float:
    spans = (evidence.canary.days, reference_days)
    return sum(evidence.day_deviation**2 / max(1, span) for span in spans)


def _few_sessions(series: Series) -> str | None:
    sessions = len(np.unique(series.sessions))
    if len(series) < _NOTABLE_TURNS * sessions:
        return None
    return f"Each session counts about once, and it has had only {sessions:,}."
