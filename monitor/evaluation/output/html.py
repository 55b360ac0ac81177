"""One HTML file that needs nothing else: no script, font or image is fetched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from monitor.evaluation import marks
from monitor.evaluation.gate.decision import Decision
from monitor.evaluation.metrics.definitions import meaning_of
from monitor.evaluation.metrics.results import RowResult, Summary
from monitor.evaluation.output import outline, phrases
from monitor.evaluation.report import Report
from monitor.phrasing import counted, one_line, printable
from monitor.scoring.results import Claim, Verdict

_MAX_ROWS = 500
_MAX_CHARACTERS = 4_000  # Of one context. Evidence is quoted beside its claim wherever it lies.
_BINS = 10

Runs = list[tuple[str, bool]]


@dataclass(frozen=True)
class Plot:
    """Positions along a metric's axis, in percent, and the heights of its rows' histogram."""

    low: float
    value: float
    high: float
    threshold: float | None
    bars: list[tuple[float, str]]


def render_all(results: Sequence[tuple[Report, Decision | None]]) -> str:
    """One page, with the reports under each other."""
    page = render(*results[0])
    for number, (report, decision) in enumerate(results[1:], 2):
        further = render(report, decision, f"part-{number}-row").partition("<body>")[2]
        page = page.partition("</body>")[0] + further
    return page


def render(report: Report, decision: Decision | None, anchor: str = "row") -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_controls,
    )
    environment.filters["with_code"] = _with_code
    rows = sorted(report.rows, key=lambda result: (not result.failure, not result.error))
    shown = rows[:_MAX_ROWS]
    judged = [name for name, summary in report.metrics.items() if summary.status]
    page = environment.get_template("report.html").render(
        report=report,
        decision=decision,
        conclusion=outline.conclusion(report, decision),
        warnings=phrases.warnings_of(report, decision),
        plots={name: _plot(summary, report.rows) for name, summary in report.metrics.items()},
        splits=report.breakdowns(),
        split_metrics=judged or list(report.metrics),
        rows=shown,
        anchors={id(result): f"{anchor}-{index}" for index, result in enumerate(shown)},
        max_characters=_MAX_CHARACTERS,
        say=phrases,
        counted=counted,
        one_line=one_line,
        identity=id,
        meaning_of=meaning_of,
        marked=_marked,
        quoted=_quoted,
    )
    return page + "\n"


def _without_controls(value: Any) -> Any:
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return "\n".join(map(printable, value.split("\n"))) if is_plain else value


def _with_code(message: str) -> Markup:
    """A message as HTML, with what it puts in backticks as code."""
    escaped = str(escape(_without_controls(message)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped))


def _plot(summary: Summary, rows: Sequence[RowResult]) -> Plot:
    metric, judged = summary.metric, summary.judged
    values = [result.values[metric.name] for result in rows if metric.name in result.values]
    top = metric.scale
    if metric.quantile is not None:
        top = max(*values, summary.threshold or 0, 0.001) * 1.05
    counts, edges = np.histogram(values, _BINS, (metric.low, top))
    bars = [
        (
            round(100 * rows / counts.max(), 1),
            f"{counted(rows, 'row')} from {phrases.number(metric, low)} "
            f"to {phrases.number(metric, high)}",
        )
        for rows, low, high in zip(counts.tolist(), edges, edges[1:], strict=False)
    ]

    def place(value: float) -> float:
        return round(100 * (value - metric.low) / (top - metric.low), 1)

    low, value, high = map(place, (judged.low, judged.value, judged.high))
    threshold = None if summary.threshold is None else place(summary.threshold)
    return Plot(low, value, high, threshold, bars)


def _marked(text: str, claims: Sequence[Claim]) -> Iterator[tuple[Runs, Verdict | None]]:
    """The text in pieces. Where claims overlap, an unsupported one decides."""
    for start, end, over in marks.cut(len(text), [(claim.start, claim.end) for claim in claims]):
        found = [claims[index] for index in over]
        verdict = min((c.verdict for c in found), key=lambda v: v == "supported", default=None)
        yield marks.runs(text, start, end, [w for c in found for w in marks.words_of(c)]), verdict


def _quoted(text: str, claim: Claim) -> tuple[Runs, str]:
    """The claim, and its table's row if it is a cell."""
    start, end = marks.with_its_row(text, claim)
    row = "" if (start, end) == (claim.start, claim.end) else text[start:end]
    return marks.runs(text, claim.start, claim.end, marks.words_of(claim)), row
