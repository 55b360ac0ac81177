"""Reading the metrics that a service exports."""

from functools import cached_property

from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families


def _parse(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


class Scrape:
    def __init__(self, text):
        self._text = text

    @cached_property
    def samples(self):
        return _parse(self._text)

    @classmethod
    def of(cls, registry):
        return cls(generate_latest(registry).decode())

    def matching(self, name, **labels):
        # Tests poll for one metric, and parsing all the others would keep a core busy.
        lines = [line for line in self._text.split("\n") if line.startswith(name)]
        found = _parse("\n".join(lines))
        return [s for s in found if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        """The sum over the series that have these labels; 0 if there is none."""
        return sum(sample.value for sample in self.matching(name, **labels))

    def counts(self):
        """Everything that a redelivery must leave alone."""
        return {
            (sample.name, *sorted(sample.labels.items())): round(sample.value, 6)
            for sample in self.samples
            if sample.name.startswith("rag_")
            and sample.name.endswith(("_total", "_count", "_sum", "_bucket"))
            and not sample.name.startswith(("rag_events_duplicate", "rag_scoring_duration"))
        }
