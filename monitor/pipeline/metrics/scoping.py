"""The part of a scrape that a token for some services may see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from monitor.pipeline.metrics.exposition import SeriesTable


@dataclass
class ServicesOnly(Collector):
    """Series without the label `service` count everyone's events, so they are left out too."""

    whole: Collector
    services: frozenset[str]

    def collect(self) -> Iterator[Metric]:
        for family in self.whole.collect():
            samples: object = family.samples
            if not isinstance(samples, SeriesTable):
                own = [one for one in family.samples if one.labels.get("service") in self.services]
                if own:
                    part = Metric(family.name, family.documentation, family.type)
                    part.samples = own
                    yield part
            elif "service" in samples.label_names:
                place = samples.label_names.index("service")
                if series := [one for one in samples.series if one[0][place] in self.services]:
                    table = replace(samples, series=series)
                    yield table.family(family.name, family.documentation, family.type)
