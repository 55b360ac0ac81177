"""Evaluating a golden set, and the report that results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from monitor.evaluation.cache import CachedScorer
from monitor.evaluation.correctness import Curve
from monitor.evaluation.golden import GoldenRow, repeated_ids
from monitor.evaluation.metrics import catalog, probes
from monitor.evaluation.metrics.catalog import MIN_VOTES, Metric
from monitor.evaluation.metrics.failures import diagnose, failure_on
from monitor.evaluation.metrics.measures import Scope, measure
from monitor.evaluation.metrics.results import Failure, RowResult, Summary, summarise
from monitor.evaluation.settings import EvaluationSettings
from monitor.phrasing import counted, listed
from monitor.progress import Advance
from monitor.stats.intervals import ErrorRates

_BATCH_ROWS = 16
_MAX_SEGMENTS = 100  # A label with more values is an id, not a way to group.


@dataclass
class Report:
    source: str
    settings: EvaluationSettings
    wanted: list[Metric]
    rows: list[RowResult]
    fingerprint: str | None = None  # None where no metric needed a model.
    from_scorer: set[str] = field(default_factory=set)  # The metrics that depend on it.
    error_rates: ErrorRates | None = None
    correctness_curve: Curve | None = None
    notes: list[str] = field(default_factory=list)
    named: Collection[str] = ()  # The metrics that were asked for by name.
    unusable: Counter[str] = field(default_factory=Counter)  # Rows, by the own signal they lack.

    @cached_property
    def thresholds(self) -> dict[str, float]:
        return catalog.thresholds_for(self.settings.tier, self.settings.thresholds, self.wanted)

    @cached_property
    def only_warning(self) -> set[str]:
        """The scorer's estimates that have no measured accuracy and no threshold of the user's."""
        uncalibrated = () if self.correctness_curve else ("answer_correctness",)
        estimated = self.from_scorer & {*catalog.UNMEASURED, *uncalibrated}
        return {name for name in estimated if self.settings.thresholds.get(name) is None}

    @cached_property
    def metrics(self) -> dict[str, Summary]:
        return self.summarise(self.rows)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The reason for each wanted metric that has no value."""
        return {m.name: self._why_left_out(m) for m in self.wanted if m.name not in self.metrics}

    @cached_property
    def asked_for(self) -> list[str]:
        """The wanted metrics that the user named, or gave a threshold."""
        limits = self.settings.thresholds
        names = (metric.name for metric in self.wanted)
        return [name for name in names if name in self.named or limits.get(name) is not None]

    @cached_property
    def categories(self) -> dict[str, "Segment"]:
        return self._split(lambda row: row.category)

    @cached_property
    def labels(self) -> dict[str, dict[str, "Segment"]]:
        def split_by(name: str) -> dict[str, Segment]:
            return self._split(lambda row: row.labels.get(name))

        names = sorted({name for result in self.rows for name in result.row.labels})
        splits = {name: split_by(name) for name in names}
        if len(services := self._split(lambda row: row.service)) > 1:
            splits.setdefault("service", services)
        return {name: split for name, split in splits.items() if split}

    @property
    def errors(self) -> list[RowResult]:
        """The rows that could not be evaluated."""
        return [result for result in self.rows if result.error]

    @property
    def has_too_many_errors(self) -> bool:
        share = len(self.errors) / len(self.rows)
        return share > self.settings.max_error_rate or share == 1

    @cached_property
    def failures(self) -> dict[Failure, list[RowResult]]:
        """The failing rows by their failure mode, the commonest mode first."""
        counts = Counter(result.failure for result in self.rows if result.failure)
        return {f: [r for r in self.rows if r.failure == f] for f, _ in counts.most_common()}

    def breakdowns(self, max_labels: int | None = None) -> dict[str, dict[str, "Segment"]]:
        """The splits worth showing: by category, and by each label that has several values."""
        labels = [(name, split) for name, split in self.labels.items() if len(split) > 1]
        by_category = {"category": self.categories} if self.categories else {}
        return by_category | dict(labels[:max_labels])

    def summarise(self, results: Sequence[RowResult]) -> dict[str, Summary]:
        """Summarise each wanted metric that applies to at least one of these rows."""
        summaries = {}
        for metric in self.wanted:
            name = metric.name
            if values := [result.values[name] for result in results if name in result.values]:
                summary = summarise(metric, values, self.thresholds.get(name), self.error_rates)
                summaries[name] = replace(summary, only_warns=name in self.only_warning)
        return summaries

    def _split(self, key: Callable[[GoldenRow], str | None]) -> dict[str, "Segment"]:
        groups = defaultdict(list)
        for result in self.rows:
            if (name := key(result.row)) is not None:
                groups[name].append(result)
        if len(groups) > _MAX_SEGMENTS:
            return {}
        return {
            name: Segment(groups[name], self.summarise(groups[name])) for name in sorted(groups)
        }

    def _why_left_out(self, metric: Metric) -> str:
        if len(self.errors) == len(self.rows):
            return "no row could be evaluated"
        unanswered = self.metrics.get("unanswered_rate")
        if metric.answered_only and unanswered and unanswered.estimate.value == 1:
            return "no answer made a claim that could be checked"
        return f"needs {metric.needs}"


@dataclass(frozen=True)
class Segment:
    rows: list[RowResult]
    metrics: dict[str, Summary]


def every_metric(rows: Iterable[GoldenRow], settings: EvaluationSettings) -> list[Metric]:
    """The catalogue, each stage's latency, own signals, and what has a threshold."""
    stages = {stage for row in rows for stage in row.latency_ms} - {"total"}
    by_stage = (f"latency_p{share}.{stage}" for stage in stages for share in (50, 95, 99))
    extra = [*catalog.select(by_stage), *settings.added_metrics(with_switched_off=True)]
    return catalog.in_order([*catalog.all_metrics(), *extra])


def evaluate(
    source: str,
    rows: Sequence[GoldenRow],
    wanted: list[Metric],
    settings: EvaluationSettings,
    scorer: CachedScorer,
    on_progress: Advance = lambda count: None,
    named: Collection[str] = (),
) -> Report:
    """Score the rows in batches, and find each one's values and failure mode."""
    report = Report(source, settings, wanted, [], named=named)
    names, level = {metric.name for metric in wanted}, settings.relevance_level
    has_answers = any(row.content.answer is not None for row in rows)
    scope = Scope(names, level, has_answers, any(row.has_contexts for row in rows))
    for start in range(0, len(rows), _BATCH_ROWS):
        batch = rows[start : start + _BATCH_ROWS]
        plans = [probes.plan(row, names, level) for row in batch]
        scores = scorer.run([p for plan in plans for group in plan.values() for p in group])
        if "answer_correctness" in names and any("answer_in_reference" in p for p in plans):
            report.correctness_curve = scorer.correctness_curve
            scope = replace(scope, curve=report.correctness_curve)
        for row, plan in zip(batch, plans, strict=True):
            probed = {purpose: [scores[p] for p in group] for purpose, group in plan.items()}
            result = measure(row, probed, scope)
            result.cause = diagnose(result, report.thresholds, level)
            result.failure = failure_on(wanted, result, report.thresholds, level)
            result.values = {
                m.name: result.values[m.name] for m in wanted if m.name in result.values
            }
            report.from_scorer.update(*(probes.SERVED_BY[purpose] & names for purpose in plan))
            report.rows.append(result)
        on_progress(len(batch))
    if report.from_scorer:
        report.fingerprint, report.error_rates = scorer.fingerprint, scorer.error_rates
    report.notes = [note for note in (*_notes(report), scorer.cache.fault) if note]
    return report


def _notes(report: Report) -> Iterable[str]:
    rows = [result.row for result in report.rows]
    for cause, times in Counter(result.error for result in report.errors).most_common(5):
        ids = listed((result.row.name for result in report.errors if result.error == cause), 3)
        yield f"{counted(times, 'row')} could not be evaluated ({ids}): {cause}."
    if repeated := repeated_ids(rows):
        yield f"Several rows share an id ({listed(repeated)}). Each counts, and they pair in order."
    unranked = [r.name for r in rows if r.relevant_ids and r.retrieved_ids is None and not r.error]
    if unranked and any(row.retrieved_ids for row in rows):
        yield (
            f"Ranking leaves out {counted(len(unranked), 'row')} with no retrieved ids "
            f"({listed(unranked, 3)}). Write `[]` where the retriever found nothing."
        )
    votes = report.metrics.get("satisfaction")
    if votes and votes.n < MIN_VOTES:
        yield f"satisfaction is not judged under {MIN_VOTES} votes."
    if "answer_correctness" in report.metrics and not report.correctness_curve:
        yield (
            "answer_correctness is not calibrated for this scorer. It is 0.75 × claim F1 + 0.25 × "
            "similarity, which is low for many answers that people accept."
        )
    flagged, rates = report.metrics.get("hallucination_rate"), report.error_rates
    if flagged and rates:
        yield (
            f"The corrected hallucination_rate assumes that the scorer flags "
            f"{rates.true_positive_rate:.0%} of hallucinated answers and "
            f"{rates.false_positive_rate:.0%} of faithful ones (source: {rates.source}). On other "
            "kinds of answer, such as much shorter ones, the flagged rate can be nearer the truth. "
            "`rag-monitor calibrate` replaces these rates with ones measured on your labels."
        )
    if flagged and not rates:
        yield (
            "This scorer has no measured error rates, so the threshold on hallucination_rate "
            "applies to the flagged share as it is."
        )
