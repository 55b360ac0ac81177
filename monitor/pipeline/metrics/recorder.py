"""Turning what the store accepted into metrics, after the commit and under bounded labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from monitor.durations import DAY
from monitor.events.joining import ExchangeUpdate
from monitor.pipeline.ingest.batches import WriteResult
from monitor.pipeline.ingest.endings import ending_means, judged_answers
from monitor.pipeline.ingest.traffic import latencies_by_stage
from monitor.pipeline.metrics.catalog import Metrics
from monitor.pipeline.metrics.label_limits import LabelLimiter
from monitor.pipeline.own.counting import OwnCounter
from monitor.pipeline.own.ledger import EnteredScores
from monitor.pipeline.settings import PipelineSettings
from monitor.scoring.results import Outcome, Score
from monitor.signals.registry import SIGNALS, ending_signals, scored_signals
from monitor.signals.values import record_of, score_values
from monitor.store.events.queue import Job
from monitor.store.events.traffic import OVERFLOW
from monitor.store.schema.tables import ScoringPurpose

_EVENT_TYPES = ("exchange", "request", "response", "feedback", "score")
_EXEMPLARS_A_BATCH = 8


def _averaged_signals() -> list[str]:
    """The signals that the release metrics have."""
    signals = scored_signals() | ending_signals()
    return [name for name, signal in signals.items() if not signal.outcome]


class MetricsRecorder:
    """Counts stored events and scores, and keeps the number of label values bounded."""

    def __init__(
        self, metrics: Metrics, settings: PipelineSettings, clock: Callable[[], float]
    ) -> None:
        self._metrics = metrics
        self._backfill_after = settings.backfill_after
        self._settings = settings
        self._clock = clock
        self._own = OwnCounter(metrics, settings, clock)
        self._services: set[str] = set()
        self._exported_releases: set[tuple[str, ...]] = set()
        self._stages = LabelLimiter(settings.max_label_values, clock, metrics.duration.remove)
        self._token_kinds = LabelLimiter(settings.max_label_values, clock, metrics.tokens.remove)
        self._releases = LabelLimiter(settings.max_label_values, clock, self._remove_release)

    def _stage_label(self, service: str, stage: str) -> str:
        return stage if stage == "total" else self._stages.label((service,), stage)

    def add_services(self, services: Iterable[str]) -> None:
        """Export services' series at 0: a counter that is first seen at 1 shows no increase."""
        metrics = self._metrics
        for service in set(services) - self._services:
            self._services.add(service)
            self._own.add_service(service)
            for kind in _EVENT_TYPES:
                metrics.events.labels(service, kind)
            for outcome in Outcome:
                metrics.evaluations.labels(service, outcome.value)
            for rating in ("up", "down"):
                metrics.feedback.labels(service, rating)
            for counter in (metrics.requests, metrics.errors, metrics.hallucinated):
                counter.labels(service)
            for signal in scored_signals() | ending_signals():
                metrics.weighted_scores.labels(service, signal)
                metrics.weights.labels(service, signal)
            metrics.backfill.labels(service)
            metrics.duration.observe((service, "total"), [])
            for histogram in metrics.scores.values():
                histogram.observe((service,), [])

    def add_releases(self, answers: Iterable[tuple[str, Mapping[str, str]]]) -> None:
        """Export at 0 the series of the releases that these services' labels name."""
        for service, labels in answers:
            if service in self._services:
                self._releases_of(service, labels)

    def count_ignored(self, kind: str) -> None:
        self._metrics.ignored.labels(kind).inc()  # Bounded, as only `type_mapping` has such names.

    def count_batch(self, written: WriteResult) -> None:
        metrics, labels, now = self._metrics, written.service_labels, self._clock()
        self.add_services(labels.values())
        metrics.duplicates.inc(written.duplicates)
        for reject in written.rejects:
            metrics.rejected.labels(reject.reason.value).inc()
        votes = Counter((labels[vote.service], vote.rating) for vote in written.votes)
        for (service, rating), count in votes.items():
            metrics.events.labels(service, "feedback").inc(count)
            metrics.feedback.labels(service, rating).inc(count)
            metrics.last_event.labels(service).set(now)
        for vote in written.votes:
            if vote.timestamp < now - self._backfill_after:
                metrics.backfill.labels(labels[vote.service]).inc()
        by_service: dict[str, list[ExchangeUpdate]] = defaultdict(list)
        for update in written.updates:
            by_service[labels[update.exchange.service]].append(update)
        for service, updates in by_service.items():
            self._count_updates(service, updates, now)
        self.count_outcomes(written.ended)
        self.count_own(written.own)

    def count_own(self, entered: EnteredScores) -> None:
        self._own.count(entered, self._label, self._releases_of)

    def count_outcomes(self, outcomes: Iterable[tuple[str, Outcome]]) -> None:
        for (service, outcome), count in Counter(outcomes).items():
            self._metrics.evaluations.labels(self._label(service), outcome.value).inc(count)

    def count_scores(self, results: Sequence[tuple[Job, Score]]) -> None:
        sampled = [(job, score) for job, score in results if job.purpose == ScoringPurpose.SAMPLE]
        self.count_outcomes((job.service, score.outcome) for job, score in sampled)
        for job, score in sampled:
            if not job.backfill:
                self._count_live_score(self._label(job.service), job, score)

    def forget_old_releases(self) -> None:
        self._releases.forget_idle(DAY)
        self._own.forget_idle()

    def _remove_release(self, *release: str) -> None:
        metrics = self._metrics
        self._exported_releases.discard(release)
        metrics.release_requests.remove(*release)
        metrics.release_errors.remove(*release)
        metrics.release_duration.remove(*release)
        for signal in (*SIGNALS, *self._own.names(release[0])):
            metrics.release_scores.remove(*release, signal)

    def _label(self, service: str) -> str:
        return service if service in self._services else OVERFLOW

    def _count_updates(self, service: str, updates: Sequence[ExchangeUpdate], now: float) -> None:
        metrics = self._metrics
        metrics.last_event.labels(service).set(now)
        for kind, count in Counter([update.type for update in updates]).items():
            metrics.events.labels(service, kind).inc(count)
        tokens: dict[str, int] = defaultdict(int)
        for update in updates:
            for kind, count in update.usage.items():
                tokens[kind] += count
        for kind, count in tokens.items():
            metrics.tokens.labels(service, self._token_kinds.label((service,), kind)).inc(count)

        live_since = now - self._backfill_after
        live = [update for update in updates if update.exchange.event_time >= live_since]
        metrics.backfill.labels(service).inc(len(updates) - len(live))
        metrics.requests.labels(service).inc(sum([update.is_first for update in live]))
        metrics.errors.labels(service).inc(sum([update.fails for update in live]))
        for stage, seconds in latencies_by_stage(live).items():
            metrics.duration.observe((service, self._stage_label(service, stage)), seconds)
        slowest = max(live, key=lambda update: update.latency_ms.get("total", 0), default=None)
        for update in [*live[-_EXEMPLARS_A_BATCH:], slowest] if slowest else []:
            for stage, milliseconds in update.latency_ms.items():
                series = (service, self._stage_label(service, stage))
                trace_id = update.exchange.trace_id
                metrics.duration.set_exemplar(series, milliseconds / 1000, trace_id, now)
        self._count_releases(service, [update for update in live if update.completes])
        for signal, mean in ending_means(judged_answers(live)).items():
            metrics.weighted_scores.labels(service, signal).inc(mean.total)
            metrics.weights.labels(service, signal).inc(mean.count)

    def _count_releases(self, service: str, completed: Sequence[ExchangeUpdate]) -> None:
        # Only a complete exchange has all its labels.
        by_labels, names = defaultdict(list), self._release_labels(service)
        for update in completed:
            values = tuple(map(update.exchange.labels.get, names))
            by_labels[values].append(update)
        for updates in by_labels.values():
            exchanges = [update.exchange for update in updates]
            endings = ending_means(judged_answers(updates))
            latencies = [exchange.latency_ms.get("total") for exchange in exchanges]
            seconds = [latency / 1000 for latency in latencies if latency is not None]
            failures = sum([exchange.failed for exchange in exchanges])
            for release in self._releases_of(service, exchanges[0].labels):
                self._metrics.release_requests.labels(*release).inc(len(exchanges))
                self._metrics.release_errors.labels(*release).inc(failures)
                self._metrics.release_duration.observe(release, seconds)
                for signal, mean in endings.items():
                    self._metrics.release_scores.add((*release, signal), mean.total, mean.count)

    def _release_labels(self, service: str) -> list[str]:
        return list(dict.fromkeys(self._settings.for_service(service).drift_release_labels))

    def _releases_of(self, service: str, labels: Mapping[str, str]) -> list[tuple[str, str, str]]:
        releases = [
            (service, name, self._releases.label((service, name), labels[name]))
            for name in self._release_labels(service)
            if name in labels
        ]
        for release in releases:
            if release not in self._exported_releases:
                self._export_release(release)
        return releases

    def _export_release(self, release: tuple[str, str, str]) -> None:
        metrics = self._metrics
        self._exported_releases.add(release)
        metrics.release_requests.labels(*release)
        metrics.release_errors.labels(*release)
        metrics.release_duration.observe(release, [])
        for signal in (*_averaged_signals(), *self._own.names(release[0])):
            metrics.release_scores.add((*release, signal), 0, 0)

    def _count_live_score(self, service: str, job: Job, score: Score) -> None:
        metrics = self._metrics
        releases = self._releases_of(service, job.labels)
        if score.hallucinated:
            metrics.hallucinated.labels(service).inc()
        for signal, value in score_values(record_of(score)).items():
            metrics.weighted_scores.labels(service, signal).inc(value / job.inclusion)
            metrics.weights.labels(service, signal).inc(1 / job.inclusion)
            if SIGNALS[signal].outcome:
                continue  # rag_evaluations_total counts it.
            if histogram := metrics.scores.get(signal):
                histogram.observe((service,), [value])
                histogram.set_exemplar((service,), value, job.trace_id, self._clock())
            for release in releases:
                metrics.release_scores.add((*release, signal), value)
