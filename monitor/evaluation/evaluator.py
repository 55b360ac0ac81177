"""Evaluating files for `eval`, `gate` and `compare`: read a golden set, ask a target, and score."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.errors import UserError
from monitor.evaluation.cache import CachedScorer, ScoreCache
from monitor.evaluation.golden import GoldenRow, read_golden
from monitor.evaluation.metrics.catalog import Metric, own_metrics
from monitor.evaluation.own_scoring import OwnInput, OwnScoring
from monitor.evaluation.parts import Part, split_by_settings
from monitor.evaluation.report import Report, evaluate, every_metric
from monitor.evaluation.saved import SavedRun, read_report
from monitor.evaluation.settings import EvaluationSettings
from monitor.files import ReadOptions, file_name, read_rows
from monitor.progress import Notify, Track
from monitor.scoring.loading import load_scorer
from monitor.signals.sign_offs import SignOffs, judge_together

_OWN_BATCH = 32


@dataclass(frozen=True)
class Evaluator:
    settings: EvaluationSettings
    options: ReadOptions
    track: Track
    notify: Notify

    def read(self, path: Path) -> list[Part]:
        """A golden set, in one part unless its services' settings differ."""
        source = file_name(path)
        rows = read_golden(source, read_rows(path, self.options), self.settings)
        return split_by_settings(source, rows, self.settings)

    def report(
        self,
        part: Part,
        wanted: list[Metric],
        target: str | None = None,
        named: Collection[Metric] = (),
    ) -> Report:
        """Evaluate a golden set by the wanted metrics, or by all. `named` are from `--metrics`."""
        source, settings, rows = part.source, part.settings, part.rows
        if target is not None:
            from monitor.evaluation.target import ask_target  # aiohttp is slow to import.

            with self.track("Asking", len(rows)) as advance:
                rows = asyncio.run(ask_target(target, rows, settings, advance))
        declared = own_metrics(settings.own)  # Its service may define a named signal differently.
        wanted = [declared.get(metric.name, metric) for metric in wanted]
        own = OwnScoring(settings, {metric.name for metric in wanted} or None)
        rows = self._with_own_values(rows, own, settings)
        if ignored := settings.ignored_sentences():
            rows = [replace(row, content=ignored.leave_out(row.content)) for row in rows]
        rows = _with_sign_offs_whole(rows)
        wanted = wanted or every_metric(rows, settings)
        with_similarity = any(metric.name == "context_similarity" for metric in wanted)
        scoring = settings.with_judge_share().model_copy(
            update={"context_similarity": with_similarity}
        )
        cache = ScoreCache(settings.score_cache, settings.score_cache_size)
        scorer = CachedScorer(lambda: load_scorer(scoring), cache, with_similarity)
        names = {metric.name for metric in named}
        with self.track("Evaluating", len(rows)) as advance:
            report = evaluate(source, rows, wanted, settings, scorer, advance, names)
        report.notes += own.notes()
        report.unusable = own.unusable
        if scorer.reused:
            total = scorer.reused + scorer.computed
            self.notify(f"Reused {scorer.reused:,} of {total:,} scores from the cache.")
        return report

    def _with_own_values(
        self, rows: list[GoldenRow], own: OwnScoring, settings: EvaluationSettings
    ) -> list[GoldenRow]:
        if not (settings.own or any(row.scores for row in rows)):
            return rows
        measured: list[GoldenRow] = []
        with self.track("Checking", len(rows)) as advance:
            for start in range(0, len(rows), _OWN_BATCH):
                batch = rows[start : start + _OWN_BATCH]
                given = [
                    OwnInput(settings, None if r.error else r.content, r.scores) for r in batch
                ]
                pairs = zip(batch, own.measure(given), strict=True)
                measured += (replace(row, own_values=found.values) for row, found in pairs)
                advance(len(batch))
        return measured

    def saved_runs(self, path: Path, wanted: list[Metric]) -> list[SavedRun]:
        """Read a run's parts from its JSON report, or evaluate a golden set with its answers."""
        if str(path) == "-":
            raise UserError("A run to compare must be a file, not standard input.")
        return read_report(path) or [
            SavedRun.of(self.report(part, wanted)) for part in self.read(path)
        ]


def _with_sign_offs_whole(rows: list[GoldenRow]) -> list[GoldenRow]:
    """Rows are measured one by one, and only all of them show that an open end is a sign-off."""
    endings = judge_together([(row.content.answer, row.finish) for row in rows], SignOffs())
    return [
        replace(row, finish="whole") if ending.truncated is False and not row.finish else row
        for row, ending in zip(rows, endings, strict=True)
    ]
