"""What `score` prints."""

import io
import json
import shutil
import sys
from collections.abc import Sequence
from typing import TextIO

from rich.cells import cell_len, set_cell_size

from monitor.cli.output.streams import note
from monitor.evaluation.file_scoring import FileScorer
from monitor.evaluation.marks import quote
from monitor.files.answers import FileAnswer
from monitor.phrasing import counted, printable
from monitor.scoring.results import Outcome, Score, Verdict

_PIPE_WIDTH = 160
_MIDDLE_WIDTH = 45  # From the id to the remark.
# What a score record takes from its row.
COPIED_FIELDS = {
    "id": "The row's id, or else a hash of its content and number.",
    "service": "The row's service.",
    "timestamp": "The row's time in ISO 8601, if it has one that could be read.",
    "session_id": "The row's session, if it has one.",
    "question_key": "A hash of the question, by which `backtest` tells a repeated one.",
    "labels": "The row's labels, if it has any.",
    "documents": "The id of each context, or a hash of its text if it has no id.",
    "scores": "Your own scores from the row, and those that your checks and scorers computed.",
}


class ScoreTable:
    """Prints a row for each answer as it is scored, so its widths come from the first rows."""

    def __init__(self, first: Sequence[FileAnswer]) -> None:
        longest_id = max(cell_len(answer.fields["id"]) for answer in first)
        self._id_width = min(max(longest_id + 1, 6), 36)
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
        self._remark_width = max(width - self._id_width - _MIDDLE_WIDTH, 24)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self._print(
            "ID", "OUTCOME", "FAITHFULNESS", "RELEVANCY", "CLAIMS", "FIRST UNSUPPORTED CLAIM"
        )

    def print(self, answer: FileAnswer, score: Score) -> None:
        unsupported = [claim for claim in score.claims if claim.verdict != Verdict.SUPPORTED]
        claims = len(score.claims)
        remark = score.error or ""
        if unsupported and answer.content:
            remark = quote(answer.content.answer or "", unsupported[0], self._remark_width)
        self._print(
            answer.fields["id"],
            score.outcome,
            "-" if score.faithfulness is None else f"{score.faithfulness:.2f}",
            "-" if score.answer_relevancy is None else f"{score.answer_relevancy:.2f}",
            f"{claims - len(unsupported)}/{claims}" if score.outcome == Outcome.SCORED else "-",
            remark,
        )

    def _print(
        self, name: str, outcome: str, faithfulness: str, relevancy: str, claims: str, remark: str
    ) -> None:
        # The one long outcome may reach into the empty cell beside it.
        middle = f"{outcome} {faithfulness.rjust(22 - len(outcome))} {relevancy:>10} {claims:>7}"
        start = f"{_fit(name, self._id_width)} {middle}  "
        print((start + _fit(remark, self._remark_width)).rstrip(), flush=True)


def _fit(text: str, width: int) -> str:
    line = printable(text[:500])
    if cell_len(line) > width:
        return set_cell_size(line, width - 1) + "…"
    return set_cell_size(line, width)


def print_record(answer: FileAnswer, score: Score) -> None:
    print(json.dumps(answer.fields | score.to_record()), flush=True)


def print_summary(run: FileScorer, stream: TextIO) -> None:
    """Print the count of each outcome and the means, and note the rows that were left out."""
    outcomes = ", ".join(f"{count:,} {name}" for name, count in run.outcomes.most_common())
    print(f"\n{counted(run.outcomes.total(), 'row')}: {outcomes}", file=stream, flush=True)
    known = {name: mean for name, mean in run.means.items() if mean.count}
    if means := [f"{name} {one.mean:.2f} (n={one.count:,})" for name, one in known.items()]:
        print(", ".join(means), file=stream, flush=True)
    if counts := run.own_counts.items():
        own = (f"{name} {run.own_totals[name] / n:z.2f} (n={n:,})" for name, n in counts)
        print(", ".join(own), file=stream, flush=True)
    if endings := [f"{count:,} {name}" for name, count in sorted(run.endings.items())]:
        print(", ".join(endings), file=stream, flush=True)
    for (noun, fate), count in run.reader.remarks.items():
        note(f"{counted(count, noun)} {fate}.")
