"""Numbers, findings and verdicts in words, the same in every format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from monitor.evaluation.gate.decision import (
    Decision,
    GateFinding,
    by_thresholds,
    categories_of,
    rows_behind,
)
from monitor.evaluation.marks import quote
from monitor.evaluation.metrics.catalog import Metric
from monitor.evaluation.metrics.results import Failure, RowResult, Status, Summary
from monitor.evaluation.report import Report
from monitor.phrasing import counted, listed
from monitor.scoring.results import Claim
from monitor.stats.intervals import Estimate
from monitor.stats.paired import MIN_ROWS_TO_CONFIRM

_REASONS = {"threshold": "threshold", "regression": "regression", "unconfirmed": "worse"}


def label(metric: Metric) -> str:
    return f"{metric.name} ↓" if metric.lower_is_better else metric.name


def notes(report: Report, decision: Decision | None) -> list[str]:
    """What else a reader should know. An inconclusive gate has its doubts in the headline."""
    if decision is None:
        return report.notes
    doubts = decision.doubts if decision.verdict == "blocked" else []
    return [*report.notes, *decision.notes, *doubts]


def number(metric: Metric, value: float, signed: bool = False) -> str:
    sign = "+" if signed and round(value, 3) else ""
    if metric.quantile is not None:
        return f"{value:{sign}z.3f} s"
    if metric.lower_is_better and metric.name.endswith("_rate") and not metric.definition:
        return f"{value:{sign}z.1%}"
    return f"{value:{sign}z.3f}"


def value(summary: Summary) -> str:
    """A metric's value. A corrected rate rests on assumptions, so the flagged one goes with it."""
    seen = number(summary.metric, summary.estimate.value)
    if summary.corrected:
        return f"{seen} flagged ({number(summary.metric, summary.corrected.value)} corrected)"
    return seen


def interval(metric: Metric, estimate: Estimate, signed: bool = False) -> str:
    low, high = (number(metric, end, signed) for end in (estimate.low, estimate.high))
    return f"{low.removesuffix(' s')} to {high}"


def threshold(summary: Summary) -> str:
    if summary.threshold is None:
        return ""
    sign = "≤" if summary.metric.lower_is_better else "≥"
    return f"{sign} {number(summary.metric, summary.threshold)}"


def subject(report: Report) -> str:
    scorer = f", scorer {report.fingerprint}" if report.fingerprint else ""
    return (
        f"{report.source}: {counted(len(report.rows), 'row')}, tier {report.settings.tier}{scorer}"
    )


def status_of(summary: Summary, decision: Decision | None) -> Status | None:
    """The status to show. A regression fails; a waived failure or an unconfirmed fall warns."""
    if not (findings := _findings_of(summary, decision)):
        return summary.status
    is_excused = findings[0].waiver or findings[0].kind == "unconfirmed" or summary.only_warns
    return "warn" if is_excused else "fail"


def status_reason(summary: Summary, decision: Decision | None) -> str:
    """Why a metric has its status. It is empty where the threshold is the only test."""
    findings = _findings_of(summary, decision)
    reasons = [_REASONS[one.kind] for one in findings]
    if summary.only_warns and (findings or summary.is_past_threshold):
        return ", ".join([*(reasons or ["threshold"]), "unmeasured"])
    if findings and findings[0].waiver:
        return ", ".join([*reasons, "waived"])
    return ", ".join(reasons) if decision and decision.changes else ""


def _findings_of(summary: Summary, decision: Decision | None) -> list[GateFinding]:
    found = [*decision.findings, *decision.unmeasured, *decision.unconfirmed] if decision else []
    return [one for one in found if one.metric == summary.metric]


def tally(report: Report, decision: Decision | None = None) -> str:
    statuses = [status_of(summary, decision) for summary in report.metrics.values()]
    parts = [f"{statuses.count(one)} {one}" for one in ("fail", "warn", "pass") if one in statuses]
    title = "Metrics" if decision and decision.changes else "Thresholds"
    return f"{title}: {', '.join(parts)}." if parts else "No threshold applies."


def finding(decision: Decision, one: GateFinding) -> str:
    metric = one.metric
    if one.kind == "lost":
        reason = decision.report.left_out[metric.name]
        return f"{metric.name} had a value in {decision.against} and has none now: {reason}."
    if one.kind in ("regression", "unconfirmed"):
        change = decision.changes[metric.name]
        flagged = " (flagged)" if decision.report.metrics[metric.name].corrected else ""
        return (
            f"{metric.name}{flagged} went from {number(metric, change.before)} to "
            f"{number(metric, change.after)} on {counted(change.n, 'paired row')} "
            f"(p = {change.p_value:.2g})."
        )
    return measured(decision.report.metrics[metric.name])


def measured(summary: Summary) -> str:
    metric, judged = summary.metric, summary.judged
    corrected = " after correction for the scorer's errors" if summary.corrected else ""
    bound = f", and must be {threshold(summary)}" if summary.status else ""
    spread = f"({interval(metric, judged)}, n = {summary.n:,})"
    said = f"{metric.name} is {number(metric, judged.value)}{corrected} {spread}{bound}."
    if summary.corrected:
        return f"{said} The scorer flagged {number(metric, summary.estimate.value)}."
    return said


def cause(one: GateFinding) -> str:
    if waiver := one.waiver:
        owner = f" by {waiver.owner}" if waiver.owner else ""
        until = f" until {waiver.expires}" if waiver.expires else ""
        return f"Waived{owner}{until}: {waiver.reason}"
    return blame(one.stage, one.failure)


def blame(stage: str | None, failure: Failure | None) -> str:
    mode = f" ({failure.description}). Usual fix: {failure.fix}" if failure else ""
    return f"Stage: {stage}{mode}."


def behind(findings: list[GateFinding]) -> list[str]:
    """What lies behind findings: a line for the categories and one for the rows."""
    rows = rows_behind(findings)
    categories = listed((f"{name} ({n})" for name, n in categories_of(rows).items()), 8)
    ids = listed((result.row.name for result in rows), 12)
    return [
        f"{title}: {text}" for title, text in (("Categories", categories), ("Rows", ids)) if text
    ]


def evidence(result: RowResult, width: int) -> str:
    """The most telling detail of a failing row, for a line that will be cut to `width`."""

    def told(title: str, claim: Claim) -> str:
        return f"{title}: {quote(result.row.content.answer or '', claim, width - len(title) - 2)}"

    failure = result.failure or result.cause
    stage = failure.stage if failure else None
    if stage == "generation" and result.unsupported:
        return told(result.unsupported[0].verdict, result.unsupported[0])
    if result.incorrect and stage == "generation":
        return told("incorrect", result.incorrect[0])
    if result.missing_points and stage == "generation":
        return f"missing: {listed(result.missing_points)}"
    return result.row.content.query or ""


def left_out(report: Report) -> dict[str, list[str]]:
    """The metrics for each reason. Cut-offs of one metric are named once."""
    reasons: dict[str, dict[str, None]] = {}
    for name, reason in report.left_out.items():
        family, at, _ = name.partition("@")
        is_one_of_many = at and sum(other.startswith(family + at) for other in report.left_out) > 1
        reasons.setdefault(reason, {})[f"{family}@k" if is_one_of_many else name] = None
    return {reason: list(names) for reason, names in reasons.items()}


@dataclass(frozen=True)
class ReportWarning:
    kind: Literal["unconfirmed", "unmeasured", "unjudged"]
    message: str
    details: list[str]
    metrics: list[str]
    rows: Sequence[RowResult] = ()


def warnings_of(report: Report, decision: Decision | None) -> list[ReportWarning]:
    found = [_unconfirmed(decision)] if decision and decision.unconfirmed else []
    if (judged := decision or by_thresholds(report)).unmeasured:
        found.append(_unmeasured(judged))
    absent = [name for name in report.asked_for if name in report.left_out]
    if names := decision.unjudged if decision else absent:
        message = f"Asked for, but not {'gated' if decision else 'measured'}: {listed(names)}."
        details = [f"{name}: {_why_unjudged(report, name)}." for name in names]
        found.append(ReportWarning("unjudged", message, details, names))
    return found


def headline(decision: Decision) -> str:
    """The verdict. A pass says what it did not vouch for."""
    if decision.verdict == "inconclusive":
        return f"Inconclusive. {' '.join(decision.doubts)}"
    if decision.verdict == "blocked":
        names = dict.fromkeys(one.metric.name for one in decision.blocking)
        return f"Blocked by {listed(names, 4)}. {blame(decision.stage, decision.failure)}"
    warnings = [one.message for one in warnings_of(decision.report, decision)]
    waived = dict.fromkeys(finding.metric.name for finding in decision.findings)
    terms = [f"a waiver for {listed(waived)}"] if waived else []
    if warnings:
        terms.append("a warning" if len(warnings) == 1 else "warnings")
    sentences = [f"Passed, with {' and '.join(terms)}." if terms else "Passed.", *warnings]
    sentences.append(tally(decision.report, decision))
    if decision.against:
        paired = counted(decision.paired_rows, "row")
        sentences.append(f"Compared with {decision.against} on {paired}.")
    return " ".join(sentences)


def _unconfirmed(decision: Decision) -> ReportWarning:
    falls, rows = decision.unconfirmed, rows_behind(decision.unconfirmed)
    names = [one.metric.name for one in falls]
    is_few = all(len(one.rows) < MIN_ROWS_TO_CONFIRM for one in falls)
    doubt = "too few to confirm" if is_few else "which chance could explain"
    message = f"{counted(len(rows), 'row')} got worse, {doubt} ({listed(names, 3)})."
    details = [*behind(falls), *(finding(decision, one) for one in falls)]
    return ReportWarning("unconfirmed", message, details, names, rows)


def _unmeasured(decision: Decision) -> ReportWarning:
    missed = decision.unmeasured
    names = list(dict.fromkeys(one.metric.name for one in missed))
    message = f"Missed, but with no measured accuracy, so not blocking: {listed(names)}."
    details = [*behind(missed), *(finding(decision, one) for one in missed)]
    details.append(f"To let one block, set its threshold, as in `--threshold {names[0]}=VALUE`.")
    return ReportWarning("unmeasured", message, details, names, rows_behind(missed))


def _why_unjudged(report: Report, name: str) -> str:
    if name in report.left_out:
        return report.left_out[name]
    if name in report.only_warning:
        return "has no measured accuracy, so it only warns until you set its threshold"
    if name in report.thresholds:
        return "too few votes"
    return "has no threshold, and no earlier value to compare with"
