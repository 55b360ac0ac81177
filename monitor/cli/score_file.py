"""Scoring a file's rows as they are read, and writing the results."""

import io
import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from monitor.cli.file_checks import counted, note, with_a_good_row
from monitor.cli.progress import progress_bar
from monitor.cli.score_input import Answer, AnswerReader
from monitor.errors import UserError
from monitor.events.files import ReadOptions, count_rows, file_name, read_rows, row_decoder
from monitor.scoring.loading import load_scorer
from monitor.scoring.results import Outcome, Score, Scorer, Verdict
from monitor.settings import Settings

_BATCH = 32
_FAULTS_NAMED = 20
_PIPE_WIDTH = 160


def score_file(path: Path, options: ReadOptions, settings: Settings, as_table: bool) -> None:
    """A row that cannot be read gets the outcome `error`, and is a `UserError` at the end."""
    reader = AnswerReader(row_decoder(settings))
    answers = with_a_good_row(path, reader.read(read_rows(path, options)), "answers to score")
    batches = _batches(answers)
    first = next(batches)
    _note_missing_fields(path, first)
    scorer = load_scorer(settings)
    table = _Table(first) if as_table else None
    tally = _Tally()
    with progress_bar() as progress:
        task = progress.add_task("Scoring", total=count_rows(path, options))
        for batch in chain([first], batches):
            for answer, score in zip(batch, _scores(scorer, batch), strict=True):
                tally.add(answer, score)
                if answer.fault and tally.faults <= _FAULTS_NAMED:
                    note(f"{file_name(path)}, {answer.place}: {answer.fault}.")
                if table:
                    table.print(answer, score)
                else:
                    print(json.dumps(answer.fields | score.to_record()))
            sys.stdout.flush()
            progress.update(task, completed=reader.rows_read)
        progress.update(task, completed=reader.rows_read, total=reader.rows_read)
    print(tally.summary(), file=sys.stdout if as_table else sys.stderr, flush=True)
    for (noun, fate), count in reader.remarks.items():
        note(f"{counted(count, noun)} {fate}.")
    if tally.faults:
        raise UserError(
            f"{counted(tally.faults, 'row')} of {file_name(path)} could not be read. "
            "Each has the outcome `error`, with its cause."
        )


def _batches(answers: Iterator[Answer]) -> Iterator[list[Answer]]:
    """Where the file breaks off, the rows before the break still get their scores."""
    while True:
        batch: list[Answer] = []
        try:
            batch.extend(islice(answers, _BATCH))
        except UserError:
            yield batch
            raise
        if not batch:
            return
        yield batch


def _scores(scorer: Scorer, batch: Sequence[Answer]) -> list[Score]:
    scores = iter(scorer.score([answer.content for answer in batch if answer.content]))
    return [
        next(scores)
        if answer.content
        else Score(Outcome.ERROR, error=answer.fault or "the request failed")
        for answer in batch
    ]


def _note_missing_fields(path: Path, first: Sequence[Answer]) -> None:
    """A column that we did not recognise looks just like a service that sends none."""
    contents = [answer.content for answer in first if answer.content]
    for field, metric in (("contexts", "faithfulness"), ("query", "relevancy")):
        if contents and not any(getattr(content, field) for content in contents):
            note(
                f"{file_name(path)}: the first rows have no `{field}`, so they get no {metric}. "
                f"Name yours with --map {field}=NAME."
            )


class _Table:
    """Printed a row at a time, so its widths come from the first rows."""

    def __init__(self, first: Sequence[Answer]) -> None:
        longest_id = max(cell_len(answer.fields["id"]) for answer in first)
        self._id_width = min(max(longest_id + 1, 6), 36)
        self._width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self._print(
            "ID", "OUTCOME", "FAITHFULNESS", "RELEVANCY", "CLAIMS", "FIRST UNSUPPORTED CLAIM"
        )

    def print(self, answer: Answer, score: Score) -> None:
        unsupported = [claim.text for claim in score.claims if claim.verdict != Verdict.SUPPORTED]
        claims = len(score.claims)
        self._print(
            answer.fields["id"],
            score.outcome,
            "-" if score.faithfulness is None else f"{score.faithfulness:.2f}",
            "-" if score.answer_relevancy is None else f"{score.answer_relevancy:.2f}",
            f"{claims - len(unsupported)}/{claims}" if score.outcome == Outcome.SCORED else "-",
            unsupported[0] if unsupported else score.error or "",
        )

    def _print(
        self, name: str, outcome: str, faithfulness: str, relevancy: str, claims: str, remark: str
    ) -> None:
        # The one long outcome may reach into the empty cell beside it.
        middle = f"{outcome} {faithfulness.rjust(22 - len(outcome))} {relevancy:>10} {claims:>7}"
        start = f"{_fit(name, self._id_width)} {middle}  "
        print((start + _fit(remark, max(self._width - cell_len(start), 24))).rstrip())


def _fit(text: str, width: int) -> str:
    """One line of this width, with no control characters, which a terminal would obey."""
    line = "".join(character if character.isprintable() else " " for character in text[:500])
    if cell_len(line) > width:
        return set_cell_size(line, width - 1) + "…"
    return set_cell_size(line, width)


class _Tally:
    def __init__(self) -> None:
        self.faults = 0
        self._outcomes: Counter[Outcome] = Counter()
        self._sums: dict[str, tuple[float, int]] = {}

    def add(self, answer: Answer, score: Score) -> None:
        self._outcomes[score.outcome] += 1
        self.faults += answer.fault is not None
        for name, value in (
            ("faithfulness", score.faithfulness),
            ("hallucination rate", score.hallucinated),
            ("answer relevancy", score.answer_relevancy),
        ):
            total, count = self._sums.get(name, (0.0, 0))
            self._sums[name] = (total, count) if value is None else (total + value, count + 1)

    def summary(self) -> str:
        outcomes = ", ".join(f"{count:,} {name}" for name, count in self._outcomes.most_common())
        means = [
            f"{name} {total / n:.2f} (n={n:,})" for name, (total, n) in self._sums.items() if n
        ]
        return (
            f"\n{counted(self._outcomes.total(), 'row')}: {outcomes}\n{', '.join(means)}".rstrip()
        )
