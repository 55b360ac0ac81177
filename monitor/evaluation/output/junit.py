"""JUnit XML, with a test case for each metric."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from monitor.evaluation.gate.decision import Decision, by_thresholds
from monitor.evaluation.output import phrases
from monitor.evaluation.report import Report
from monitor.phrasing import one_line

_MAX_ROWS = 50
_COUNTED = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


def render_all(results: Sequence[tuple[Report, Decision | None]]) -> str:
    """A suite for each report. Where there are several, a case's class names the service."""
    root = Element("testsuites")
    for report, decision in results:
        service = f".{one_line(report.rows[0].row.service)}" if len(results) > 1 else ""
        root.append(_suite(report, decision or by_thresholds(report), f"rag-monitor{service}"))
    for parent in (*root, root):
        for name, path in _COUNTED.items():
            parent.set(name, str(len(parent.findall(f".//testcase{path}"))))
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _suite(report: Report, decision: Decision, group: str) -> Element:
    suite = Element("testsuite", name="rag-monitor")
    for metric in report.wanted:
        name = one_line(metric.name)
        case = SubElement(suite, "testcase", classname=f"{group}.{metric.stage}", name=name)
        findings = [one for one in decision.findings if one.metric == metric]
        lines = [
            one_line(line)
            for one in findings
            for line in (phrases.finding(decision, one), phrases.cause(one), *phrases.behind([one]))
        ]
        summary = report.metrics.get(metric.name)
        warnings = {
            "Unconfirmed": decision.unconfirmed,
            "No measured accuracy": decision.unmeasured,
        }
        for title, found in warnings.items():
            for one in (one for one in found if one.metric == metric):
                said = f"{title}: {phrases.finding(decision, one)}"
                lines += map(one_line, (said, *phrases.behind([one])))
        if findings and not findings[0].waiver:
            failure = SubElement(case, "failure", message=lines[0], type=findings[0].kind)
            rows = findings[0].rows[:_MAX_ROWS]
            lines += [one_line(f"{r.row.name}: {phrases.evidence(r, 150)}", 200) for r in rows]
            failure.text = "\n".join(lines)
        elif summary or findings:
            status = "warn" if lines or not summary else summary.status
            if summary and not lines:
                lines = [one_line(phrases.measured(summary))]
            text = "\n".join(lines)
            SubElement(case, "system-out").text = f"{status}: {text}" if status else text
        else:
            SubElement(case, "skipped", message=report.left_out[metric.name])
    case = SubElement(suite, "testcase", classname=group, name="conclusive")
    if doubts := decision.doubts or (report.notes if report.has_too_many_errors else []):
        SubElement(case, "error", message=one_line(" ".join(doubts)), type="inconclusive")
    if notes := [*report.notes, *decision.notes]:
        SubElement(suite, "system-out").text = "\n".join(map(one_line, notes))
    return suite
