"""Scoring a file's rows as they are read, and writing the results."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from monitor.cli.progress import progress_bar
from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.decoding import Decoder
from monitor.events.files import count_rows, read_rows
from monitor.events.rejects import BadEventError
from monitor.events.schema import DEFAULT_SERVICE, Content, Exchange
from monitor.scoring.loading import load_scorer
from monitor.scoring.results import Outcome, Score, Verdict
from monitor.settings import Settings

_BATCH = 32
_COLUMNS = "{:<24} {:<20} {:>12} {:>9} {:>6}  {}"


@dataclass(frozen=True)
class _Item:
    line: int
    fields: dict[str, Any]  # Copied into the record, so that `backtest` can read it.
    content: Content | None = None
    error: str | None = None


def score_file(path: Path, settings: Settings, as_table: bool) -> None:
    """A row that cannot be read gets the outcome `error`, and is a `UserError` at the end."""
    items = _read_items(path, Decoder(settings))
    head = list(islice(items, _BATCH))
    if not head:
        raise UserError(f"{path} has no answers to score.")
    if len(head) < _BATCH and all(item.error for item in head):
        raise UserError(f"{path}, line {head[0].line}: {head[0].error}")
    scorer = load_scorer(settings)
    items = chain(head, items)
    tally = _Tally()
    if as_table:
        header = ("ID", "OUTCOME", "FAITHFULNESS", "RELEVANCY", "CLAIMS", "FIRST UNSUPPORTED CLAIM")
        print(_COLUMNS.format(*header))
    with progress_bar() as progress:
        task = progress.add_task("Scoring", total=count_rows(path))
        while batch := list(islice(items, _BATCH)):
            scores = iter(scorer.score([item.content for item in batch if item.content]))
            for item in batch:
                score = next(scores) if item.content else Score(Outcome.ERROR, error=item.error)
                tally.add(item, score)
                if item.error:
                    print(f"{path}, line {item.line}: {item.error}", file=sys.stderr)
                record = item.fields | score.to_record()
                print(_table_row(item, score) if as_table else json.dumps(record))
            sys.stdout.flush()
            progress.advance(task, len(batch))
        progress.update(task, total=tally.outcomes.total())
    print(tally.summary(), file=sys.stdout if as_table else sys.stderr)
    if tally.unread:
        raise UserError(f"{tally.unread} of the rows of {path} could not be read; see above.")


def _read_items(path: Path, decoder: Decoder) -> Iterator[_Item]:
    for row in read_rows(path):
        unread = {"id": str(row.data.get("id", row.default_id)), "service": DEFAULT_SERVICE}
        if row.error:
            yield _Item(row.line, unread, error=row.error)
            continue
        try:
            event = decoder.decode(row.data, row.default_id, time.time())
        except BadEventError as error:
            yield _Item(row.line, unread, error=str(error))
            continue
        if not isinstance(event, Exchange):
            continue
        fields: dict[str, Any] = {"id": event.id, "service": event.service}
        if decoder.in_our_schema(row.data).get("timestamp"):
            fields["timestamp"] = format_time(event.timestamp)
        fields |= {
            name: value for name in ("session_id", "labels") if (value := getattr(event, name))
        }
        yield _Item(row.line, fields, event.content)


def _table_row(item: _Item, score: Score) -> str:
    unsupported = (claim.text for claim in score.claims if claim.verdict != Verdict.SUPPORTED)
    return _COLUMNS.format(
        _printable(item.fields["id"], 24),
        score.outcome,
        "-" if score.faithfulness is None else f"{score.faithfulness:.2f}",
        "-" if score.answer_relevancy is None else f"{score.answer_relevancy:.2f}",
        len(score.claims) or "-",
        _printable(next(unsupported, score.error or ""), 60),
    ).rstrip()


def _printable(text: str, width: int) -> str:
    """One line with no control characters, which a terminal would obey."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= width else line[: width - 1] + "…"


class _Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self.unread = 0
        self._sums: dict[str, list[float]] = {}

    def add(self, item: _Item, score: Score) -> None:
        self.outcomes[score.outcome] += 1
        self.unread += item.error is not None
        for name, value in (
            ("faithfulness", score.faithfulness),
            ("answer relevancy", score.answer_relevancy),
            ("hallucination rate", score.hallucinated),
        ):
            if value is not None:
                total, count = self._sums.get(name, (0.0, 0))
                self._sums[name] = [total + value, count + 1]

    def summary(self) -> str:
        outcomes = ", ".join(f"{count:,} {name}" for name, count in self.outcomes.most_common())
        means = [f"{name} {total / n:.2f} (n={n:,.0f})" for name, (total, n) in self._sums.items()]
        return f"\n{self.outcomes.total():,} rows: {outcomes}\n" + ", ".join(means)
