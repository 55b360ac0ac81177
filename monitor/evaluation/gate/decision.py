"""Passing or blocking a release."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from monitor.errors import UserError
from monitor.evaluation.gate.regressions import MetricChange, find_changes
from monitor.evaluation.gate.waivers import Waiver
from monitor.evaluation.metrics import catalog
from monitor.evaluation.metrics.catalog import Metric, Stage
from monitor.evaluation.metrics.failures import as_cause_of
from monitor.evaluation.metrics.results import Failure, RowResult, summarise
from monitor.evaluation.report import Report
from monitor.evaluation.saved import SavedRun, pair
from monitor.evaluation.settings import EvaluationSettings
from monitor.phrasing import counted, listed
from monitor.signals.registry import ending_signals

GateVerdict = Literal["passed", "blocked", "inconclusive"]

_REFUSAL_GUARD = "unanswered_rate"


@dataclass
class GateFinding:
    """A metric that is past its threshold, has regressed, or had values before and has none now.

    An `unconfirmed` one fell by the margin, but by no more than chance explains. It never blocks.
    """

    metric: Metric
    kind: Literal["threshold", "regression", "lost", "unconfirmed"]
    rows: list[RowResult]  # Behind it, the worst first.
    waiver: Waiver | None = None

    @property
    def failure(self) -> Failure | None:
        return _commonest_failure([self])

    @property
    def stage(self) -> Stage:
        return self.failure.stage if self.failure else self.metric.stage


@dataclass
class Decision:
    report: Report
    against: str | None = None
    paired_rows: int = 0
    changes: dict[str, MetricChange] = field(default_factory=dict)
    findings: list[GateFinding] = field(default_factory=list)
    unconfirmed: list[GateFinding] = field(default_factory=list)  # Of metrics with no finding.
    unmeasured: list[GateFinding] = field(default_factory=list)  # Of metrics that only warn.
    unjudged: list[str] = field(default_factory=list)  # Metrics that were asked for in vain.
    doubts: list[str] = field(default_factory=list)  # Why a pass could not be trusted.
    notes: list[str] = field(default_factory=list)

    def add(self, finding: GateFinding) -> None:
        only_warns = finding.metric.name in self.report.only_warning
        (self.unmeasured if only_warns else self.findings).append(finding)

    @property
    def blocking(self) -> list[GateFinding]:
        return [finding for finding in self.findings if not finding.waiver]

    @property
    def by_cause(self) -> list[list[GateFinding]]:
        """The findings grouped by cause, since one fault fails many metrics. Waived ones last."""
        groups: dict[object, list[GateFinding]] = {}
        for one in sorted(self.findings, key=lambda f: (bool(f.waiver), f.stage != self.stage)):
            groups.setdefault((one.stage, one.failure, one.waiver), []).append(one)
        return list(groups.values())

    @property
    def verdict(self) -> GateVerdict:
        if self.blocking and not self.report.has_too_many_errors:
            return "blocked"
        return "inconclusive" if self.doubts else "passed"

    @property
    def failure(self) -> Failure | None:
        """The commonest failure mode among the rows that block the release."""
        # A slow run is slow on every row, and would outvote any fault of quality.
        of_quality = [one for one in self.blocking if one.metric.quantile is None]
        return (
            _commonest_failure(of_quality or self.blocking) if self.verdict == "blocked" else None
        )

    @property
    def stage(self) -> Stage | None:
        if self.verdict != "blocked":
            return None
        return self.failure.stage if self.failure else self.blocking[0].stage


def gated_metrics(named: Sequence[Metric], settings: EvaluationSettings) -> list[Metric]:
    """The metrics to gate: those named or the usual ones, and a guard against refusals."""
    metrics = named
    if not named:
        watched = [metric for metric in catalog.all_metrics() if metric.watched]
        metrics = [*watched, *settings.added_metrics(with_switched_off=False)]
    guard = [catalog.metric_named(_REFUSAL_GUARD)] if any(m.answered_only for m in metrics) else []
    return catalog.in_order([*metrics, *guard])


def decide(
    report: Report, earlier: SavedRun | None, waivers: Sequence[Waiver], today: date
) -> Decision:
    """Judge a report by its thresholds and against an earlier run, then apply the waivers."""
    decision = by_thresholds(report)
    if report.has_too_many_errors:
        [(cause, _)] = Counter(result.error for result in report.errors).most_common(1)
        decision.doubts.append(
            f"{len(report.errors):,} of {counted(len(report.rows), 'row')} could not be evaluated, "
            f"and `max_error_rate` allows {report.settings.max_error_rate * 100:g}%. "
            f"The commonest cause: {cause}."
        )
    else:
        waived = {waiver.metric for waiver in waivers if not waiver.why_not(None, today)}
        decision.doubts += _passes_that_hang_on_errors(report, waived | report.only_warning)
        decision.doubts += _unusable_own_scores(report, waived, is_compared=earlier is not None)
    if earlier:
        _compare(decision, earlier)
    judged = {name for name, summary in report.metrics.items() if summary.status}
    judged |= decision.changes.keys()
    found = {finding.metric.name for finding in (*decision.findings, *decision.unmeasured)}
    gated = judged - report.only_warning | found
    decision.unjudged = [name for name in report.asked_for if name not in gated]
    if warning := [name for name in report.metrics if name in judged & report.only_warning]:
        decision.notes.append(
            "These have no measured accuracy, so they warn and cannot block until you set their "
            f"threshold: {', '.join(warning)}."
        )
    if any(metric.answered_only for metric in report.wanted):
        judged.discard(_REFUSAL_GUARD)
    judged -= ending_signals().keys() - report.asked_for  # Whole answers can still be wrong.
    if not (judged or decision.findings or decision.doubts):
        raise UserError(_nothing_to_gate(report))
    _apply_waivers(decision, waivers, today)
    return decision


def rows_behind(findings: Iterable[GateFinding]) -> list[RowResult]:
    return list({id(result): result for one in findings for result in one.rows}.values())


def categories_of(rows: Iterable[RowResult]) -> dict[str, int]:
    return dict(Counter(r.row.category for r in rows if r.row.category).most_common())


def _commonest_failure(findings: Iterable[GateFinding]) -> Failure | None:
    """The commonest mode of the commonest stage, with each row counted once."""
    by_row = dict.fromkeys(
        (id(result), failure)
        for one in findings
        for result in one.rows
        if (failure := as_cause_of(one.metric, result.cause))
    )
    failures = Counter(failure for _, failure in by_row)
    stages = Counter(failure.stage for failure in failures.elements())
    return max(failures, key=lambda one: (stages[one.stage], failures[one]), default=None)


def by_thresholds(report: Report) -> Decision:
    """What the thresholds alone find."""
    decision = Decision(report)
    for name, summary in report.metrics.items():
        if summary.is_past_threshold and summary.threshold is not None:
            metric, limit = summary.metric, summary.threshold
            rows = [r for r in report.rows if metric.is_worse(r.values.get(name, limit), limit)]
            rows.sort(key=lambda result: result.values[name], reverse=metric.lower_is_better)
            decision.add(GateFinding(metric, "threshold", rows))
    return decision


def _passes_that_hang_on_errors(report: Report, exempt: set[str]) -> Iterator[str]:
    """Name each metric that passes only because rows with errors are left out of its mean."""
    for name, summary in report.metrics.items():
        metric = summary.metric
        unknown = sum(name not in result.values for result in report.errors)
        if not unknown or summary.status in (None, "fail") or metric.quantile or name in exempt:
            continue
        values = [result.values[name] for result in report.rows if name in result.values]
        worst = metric.scale if metric.lower_is_better else metric.low
        values += [worst] * unknown
        if summarise(metric, values, summary.threshold, report.error_rates).status == "fail":
            yield f"{name} would fail if the {counted(unknown, 'row')} with errors had been bad."


def _unusable_own_scores(report: Report, exempt: set[str], is_compared: bool) -> Iterator[str]:
    """Name each gated own signal whose scorer failed, or whose value was bad, on too many rows."""
    for metric in report.wanted:
        name, count = metric.name, report.unusable[metric.name]
        is_gated = metric.definition and (is_compared or name in report.thresholds)
        if (
            is_gated
            and name not in exempt
            and count > report.settings.max_error_rate * len(report.rows)
        ):
            yield f"{name} has no usable value on {count:,} of {counted(len(report.rows), 'row')}."


def _compare(decision: Decision, earlier: SavedRun) -> None:
    report = decision.report
    pairing = pair([earlier, SavedRun.of(report)])
    rows = [report.rows[new] for _, new in pairing.indices]
    pairs = [(earlier.rows[old].metrics, report.rows[new].values) for old, new in pairing.indices]
    unalike = pairing.incomparable | pairing.redefined
    comparable = [metric for metric in report.wanted if metric.name not in unalike]
    decision.against, decision.paired_rows = earlier.source, len(pairs)
    decision.changes = find_changes(comparable, pairs, report.settings.regression_margin)
    decision.notes += pairing.notes
    failed = {finding.metric for finding in (*decision.findings, *decision.unmeasured)}
    for change in decision.changes.values():
        behind = [rows[index] for index in change.worse]
        if change.is_regression:
            decision.add(GateFinding(change.metric, "regression", behind))
        elif change.is_large and change.metric not in failed:
            decision.unconfirmed.append(GateFinding(change.metric, "unconfirmed", behind))
    for metric in report.wanted:
        had = [row for row, (old, _) in zip(rows, pairs, strict=True) if metric.name in old]
        had = [row for row in had if not row.error]
        if metric.name in report.thresholds and metric.name not in report.metrics and had:
            decision.findings.append(GateFinding(metric, "lost", had))
    before = {name for old, _ in pairs for name in old}
    if new := [name for name in report.metrics if name not in before]:
        decision.notes.append(f"Not compared, since {earlier.source} lacks them: {listed(new)}.")
    if unlike := [name for name in report.metrics if name in pairing.incomparable & before]:
        is_alike = earlier.fingerprint == report.fingerprint
        ours = "another calibration of it" if is_alike else report.fingerprint
        decision.doubts.append(
            f"{earlier.source} comes from the scorer {earlier.fingerprint} and this run from "
            f"{ours}, so {listed(unlike, 3)} cannot be compared. "
            "Evaluate the earlier release again with this scorer."
        )
    elif not decision.changes:
        decision.doubts.append(f"{earlier.source} has no value of any gated metric for these rows.")
    if 2 * len(pairs) < min(len(earlier.rows), len(report.rows)):
        decision.doubts.append(
            f"Only {counted(len(pairs), 'row')} could be paired with {earlier.source}. "
            "Evaluate the earlier release on this golden set."
        )


def _apply_waivers(decision: Decision, waivers: Sequence[Waiver], today: date) -> None:
    for waiver in waivers:
        summary = decision.report.metrics.get(waiver.metric)
        findings = [one for one in decision.findings if one.metric.name == waiver.metric]
        if not findings:
            if summary:
                decision.notes.append(f"The waiver for {waiver.metric} is not needed in this run.")
        elif cause := waiver.why_not(summary.judged.value if summary else None, today):
            decision.notes.append(f"The waiver for {waiver.metric} {cause}.")
        else:
            for finding in findings:
                finding.waiver = waiver


def _nothing_to_gate(report: Report) -> str:
    lacking = [name for name in report.left_out if name in report.thresholds]
    unjudged = [name for name in report.metrics if name not in report.thresholds]
    causes = [f"{name} {report.left_out[name]}" for name in lacking or report.left_out]
    message = f"No gated metric applies to {report.source}."
    if unjudged:
        return f"{message} Give {listed(unjudged, 3)} a --threshold, or compare with --against."
    return " ".join([message, *(f"{cause}." for cause in causes[:3])])
