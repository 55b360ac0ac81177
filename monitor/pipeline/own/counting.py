"""Turning entered own scores into metrics, and telling of those that went unused."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import structlog

from monitor.durations import DAY
from monitor.pipeline.metrics.catalog import Metrics
from monitor.pipeline.own.ledger import EnteredScores
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.own.readings import OTHER_NAMES, Fault, explain
from monitor.store.events.own_scores import OwnScore

log = structlog.get_logger(__name__)

ReleasesOf = Callable[[str, Mapping[str, str]], Iterable[tuple[str, str, str]]]

_MAX_UNUSED_SERIES = 1000


class OwnCounter:
    def __init__(
        self, metrics: Metrics, settings: PipelineSettings, clock: Callable[[], float]
    ) -> None:
        self._metrics = metrics
        self._settings = settings
        self._clock = clock
        self._unused_at: dict[tuple[str, str, Fault], float] = {}

    def names(self, service: str) -> Iterable[str]:
        return self._settings.for_service(service).own.signals

    def add_service(self, service: str) -> None:
        for name, signal in self._settings.for_service(service).own.signals.items():
            self._metrics.weighted_scores.labels(service, name)
            self._metrics.weights.labels(service, name)
            self._metrics.own_offset.labels(service, name).set(min(signal.low, 0))

    def count(
        self, entered: EnteredScores, label: Callable[[str], str], releases_of: ReleasesOf
    ) -> None:
        metrics = self._metrics
        for (service, is_backfill), count in entered.events.items():
            metrics.backfill.labels(service).inc(count * is_backfill)
            metrics.events.labels(service, "score").inc(count)
            metrics.last_event.labels(service).set(self._clock())
        sums: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0])
        for score in entered.scores:
            if score.inclusion and not score.backfill:
                pair = sums[label(score.service), score.signal]
                pair[0] += self._from_offset(score) / score.inclusion
                pair[1] += 1 / score.inclusion
        for series, (total, weight) in sums.items():
            metrics.weighted_scores.labels(*series).inc(total)
            metrics.weights.labels(*series).inc(weight)
        for score, labels in entered.labelled:
            signal = self._settings.for_service(score.service).own.signals.get(score.signal)
            if signal and signal.field == score.definition and not score.backfill:
                for release in releases_of(label(score.service), labels):
                    metrics.release_scores.add((*release, score.signal), self._from_offset(score))
        for (service, name, fault), count in entered.unused.items():
            self._count_unused(service, name, fault, count)

    def forget_idle(self) -> None:
        before = self._clock() - DAY
        for series in [series for series, time in self._unused_at.items() if time < before]:
            del self._unused_at[series]
            self._metrics.own_unused.remove(*series)

    def _from_offset(self, score: OwnScore) -> float:
        """A counter cannot fall, so a range that goes below 0 is counted from its lowest value."""
        signal = self._settings.for_service(score.service).own.signals[score.signal]
        return (score.value or 0) - min(signal.low, 0)

    def _count_unused(self, service: str, name: str, fault: Fault, count: int) -> None:
        series = (service, name, fault)
        if series not in self._unused_at and len(self._unused_at) >= _MAX_UNUSED_SERIES:
            series = (service, OTHER_NAMES, fault)
        if series not in self._unused_at:
            log.warning(" ".join(explain(series[1], fault, count)), service=service)
        self._unused_at[series] = self._clock()
        self._metrics.own_unused.labels(*series).inc(count)
