"""What the Prometheus library lacks: histograms of batches, and gauges built from a snapshot."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from monitor.pipeline.metrics.exposition import Series, SeriesTable, WrittenExemplar
from monitor.stats.buckets import bucket_counts

# An exemplar's labels may have 128 characters in all, and a longer one fails the whole scrape.
_MAX_TRACE_ID = 100
# Label values, and each gauge's value by its suffix. None leaves a series out.
GaugeRow = tuple[Sequence[str], Mapping[str, float | None]]


@dataclass
class _BucketCounts:
    counts: list[int]
    total: float = 0.0
    exemplars: dict[int, WrittenExemplar] = field(default_factory=dict)


class QuickCounter(Counter):
    """The library's counter, made quick to scrape with thousands of series."""

    def collect(self) -> Iterable[Metric]:
        if not self._labelnames:
            return super().collect()
        children: dict[Sequence[str], Any] = self._metrics.copy()
        series: list[Series] = [
            (labels, (), child._value.get(), None) for labels, child in children.items()
        ]
        table = SeriesTable(self._labelnames, [(f"{self._name}_total", None)], series)
        return [table.family(self._name, self._documentation, "counter")]


class BatchHistogram(Collector):
    """Counts a batch at once. The library's histogram locks and walks its buckets per value."""

    def __init__(
        self,
        name: str,
        documentation: str,
        label_names: Sequence[str],
        bounds: Sequence[float],
        registry: CollectorRegistry,
    ) -> None:
        self._name = name
        self._documentation = documentation
        self._labelnames = label_names
        self._bounds = sorted({*bounds, math.inf})
        self._series: dict[tuple[str, ...], _BucketCounts] = {}
        registry.register(self)

    def observe(self, labels: tuple[str, ...], values: Sequence[float]) -> None:
        """Add values to a series. With none, the series is exported at 0."""
        series = self._series.setdefault(labels, _BucketCounts([0] * len(self._bounds)))
        if values:
            added = bucket_counts(values, self._bounds)
            series.counts = [old + new for old, new in zip(series.counts, added, strict=True)]
            series.total += sum(values)

    def set_exemplar(
        self, labels: tuple[str, ...], value: float, trace_id: str | None, now: float
    ) -> None:
        series = self._series.get(labels)
        if series and trace_id and len(trace_id) <= _MAX_TRACE_ID and trace_id.isprintable():
            bucket = bisect_left(self._bounds, value)
            series.exemplars[bucket] = WrittenExemplar.of(trace_id, value, now)

    def remove(self, *labels: str) -> None:
        self._series.pop(labels, None)

    def collect(self) -> Iterator[Metric]:
        bounds = map(floatToGoString, self._bounds)
        lines: list[tuple[str, str | None]] = [(f"{self._name}_bucket", le) for le in bounds]
        lines += [(f"{self._name}_count", None), (f"{self._name}_sum", None)]
        series: list[Series] = []
        # Copies, since scrapes run in a thread.
        for labels, own in self._series.copy().items():
            counts = list(accumulate(own.counts))
            series.append((labels, [*counts, counts[-1]], own.total, own.exemplars.copy()))
        table = SeriesTable(self._labelnames, lines, series)
        yield table.family(self._name, self._documentation, "histogram")


@dataclass(frozen=True)
class GaugeGroup:
    prefix: str
    labels: Sequence[str]
    help_texts: Mapping[str, str]  # By suffix.

    def families(self, rows: Iterable[GaugeRow]) -> list[Metric]:
        """What a collector returns for these rows."""
        series: dict[str, list[Series]] = {suffix: [] for suffix in self.help_texts}
        for labels, values in rows:
            for suffix, value in values.items():
                if value is not None:
                    series[suffix].append((labels, (), value, None))
        families = []
        for suffix, text in self.help_texts.items():
            table = SeriesTable(self.labels, [(self.prefix + suffix, None)], series[suffix])
            families.append(table.family(self.prefix + suffix, text, "gauge"))
        return families


class BatchSummary(Collector):
    def __init__(
        self, name: str, documentation: str, label_names: Sequence[str], registry: CollectorRegistry
    ) -> None:
        self._name = name
        self._documentation = documentation
        self._labelnames = label_names
        self._series: dict[tuple[str, ...], tuple[int, float]] = {}
        registry.register(self)

    def add(self, labels: tuple[str, ...], total: float, count: int = 1) -> None:
        old_count, old_total = self._series.get(labels, (0, 0.0))
        self._series[labels] = (old_count + count, old_total + total)

    def remove(self, *labels: str) -> None:
        self._series.pop(labels, None)

    def collect(self) -> Iterator[Metric]:
        series: list[Series] = [
            (labels, (count,), total, None)
            for labels, (count, total) in self._series.copy().items()
        ]
        lines = [(f"{self._name}_count", None), (f"{self._name}_sum", None)]
        table = SeriesTable(self._labelnames, lines, series)
        yield table.family(self._name, self._documentation, "summary")
