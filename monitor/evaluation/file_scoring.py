"""Scoring each answer of a file as production would, for `score`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from monitor.evaluation.own_scoring import OwnInput, OwnScoring
from monitor.evaluation.settings import EvaluationSettings
from monitor.events.finish_reasons import Finish
from monitor.events.schema import Ending
from monitor.files import ReadOptions, count_rows, file_name, read_rows, row_decoder
from monitor.files.answers import AnswerReader, FileAnswer
from monitor.files.checks import in_batches, with_a_good_row
from monitor.progress import Advance, Notify
from monitor.scoring.by_service import ServiceScorers
from monitor.scoring.loading import load_scorer
from monitor.scoring.results import Outcome, Score
from monitor.signals.ignoring import IgnoredSentences
from monitor.signals.sign_offs import SignOffs, judge_together
from monitor.stats.weighted_means import WeightedMean

_BATCH = 32
_FAULTS_NAMED = 20
_AVERAGED = {
    "faithfulness": "faithfulness",
    "hallucination rate": "hallucinated",
    "answer relevancy": "answer_relevancy",
}


class FileScorer:
    """Scores a file and keeps the totals. Its first rows are checked before the models load."""

    def __init__(
        self, path: Path, options: ReadOptions, settings: EvaluationSettings, notify: Notify
    ) -> None:
        self.name, self._notify = file_name(path), notify
        self.reader = AnswerReader(row_decoder(settings), notify)
        quietly = replace(options, notify=lambda note: None)
        ahead = read_rows(path, quietly) if str(path) != "-" and path.is_file() else None
        answers = self.reader.read(read_rows(path, options), ahead)
        self._batches = in_batches(with_a_good_row(path, answers, "answers to score"), _BATCH)
        self.first = next(self._batches)
        self._note_missing_fields()
        self._settings = settings
        self._scorers = ServiceScorers(settings.with_judge_share(), load_scorer)
        self._own = OwnScoring(settings)
        for answer in self.first:  # Here, so that they load before the progress bar starts.
            self._scorers.of(answer.fields["service"])
        self.total = count_rows(path, options)
        self._sign_offs: dict[str | None, SignOffs] = defaultdict(SignOffs)  # By block.
        self.faults = 0
        self.outcomes: Counter[Outcome] = Counter()
        self.endings: Counter[str] = Counter()  # The answers that are `truncated`, and `empty`.
        self.means = {title: WeightedMean() for title in _AVERAGED}
        self.own_counts: Counter[str] = Counter()  # By the name of an own signal, as is the next.
        self.own_totals: dict[str, float] = defaultdict(float)

    def run(self, show: Callable[[FileAnswer, Score], None], advance: Advance) -> None:
        """Pass each answer to `show` once it is scored. A bad row has the outcome `error`."""
        done = 0
        for batch in chain([self.first], self._batches):
            scores = iter(self._score(batch))
            for answer in self._with_own_scores(self._with_endings(batch)):
                cause = answer.fault or "the request failed"
                score = next(scores) if answer.content else Score(Outcome.ERROR, error=cause)
                score = score.without_contexts() if answer.contexts_unknown else score
                self._count(answer, score)
                show(answer, score)
            advance(self.reader.rows_read - done)
            done = self.reader.rows_read
        advance(self.reader.rows_read - done)  # The last rows may hold no answer.
        for note in self._own.notes():
            self._notify(f"{self.name}: {note}")

    def _with_own_scores(self, batch: Sequence[FileAnswer]) -> Iterator[FileAnswer]:
        """A record keeps the scores that its row had, declared or not, and gains the computed."""
        given = [
            OwnInput(self._settings.for_service(one.fields["service"]), one.content, one.scores)
            for one in batch
        ]
        for answer, row, found in zip(batch, given, self._own.measure(given), strict=True):
            own = row.settings.own
            scores = {
                name: value
                for name, value in (answer.scores or {}).items()
                if name and name not in own.scorers and name not in own.questions
                if not (type(value) is float and not math.isfinite(value))  # JSON has no such.
            }
            for name, value in found.values.items():
                self.own_counts[name] += 1
                self.own_totals[name] += value
                if own.signals[name].unit == "rate":
                    scores[name] = bool(value)
                elif name in own.scorers:
                    scores[name] = value
            yield replace(answer, fields=answer.fields | {"scores": scores}) if scores else answer

    def _score(self, batch: Sequence[FileAnswer]) -> list[Score]:
        answered = [(one.fields["service"], one.content) for one in batch if one.content]
        contents = [self._ignored(service).leave_out(content) for service, content in answered]
        return self._scorers.score(contents, [service for service, _ in answered])

    def _ignored(self, service: str | None) -> IgnoredSentences:
        return self._settings.for_service(service).ignored_sentences()

    def _with_endings(self, batch: Sequence[FileAnswer]) -> list[FileAnswer]:
        said: dict[str | None, list[tuple[str | None, Finish | None]]] = defaultdict(list)
        services = (one.fields["service"] for one in batch)
        blocks = [service if service in self._settings.services else None for service in services]
        for block, one in zip(blocks, batch, strict=True):
            said[block].append((one.content.answer, one.finish) if one.content else (None, None))
        endings = {
            block: iter(judge_together(own, self._sign_offs[block], self._ignored(block)))
            for block, own in said.items()
        }
        return [
            replace(one, fields=one.fields | next(endings[block])._asdict())
            for block, one in zip(blocks, batch, strict=True)
        ]

    def _count(self, answer: FileAnswer, score: Score) -> None:
        self.outcomes[score.outcome] += 1
        for title, field in _AVERAGED.items():
            if (value := getattr(score, field)) is not None:
                self.means[title].add(value, weight=1)
        self.endings.update(field for field in Ending._fields if answer.fields[field])
        if answer.fault:
            self.faults += 1
            if self.faults <= _FAULTS_NAMED:
                self._notify(f"{self.name}, {answer.place}: {answer.fault}.")

    def _note_missing_fields(self) -> None:
        """Warn of missing fields, since a column that we do not know looks like one never sent."""
        contents = [answer.content for answer in self.first if answer.content]
        metrics = {"contexts": "faithfulness", "query": "relevancy"}
        if any(answer.contexts_unknown for answer in self.first):
            del metrics["contexts"]
            self._notify(
                f"{self.name}: traces that do not show their contexts get no faithfulness. "
                "Record the documents' text, or see the setting `contexts_from_prompt`."
            )
        for field, metric in metrics.items():
            if contents and not any(getattr(content, field) for content in contents):
                self._notify(
                    f"{self.name}: the first rows have no `{field}`, so they get no {metric}. "
                    f"Name yours with --map {field}=NAME."
                )
