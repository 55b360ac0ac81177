"""Writing out a scrape. The library takes seconds for 500 services, at an object for each line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from prometheus_client.core import Exemplar, Metric, Sample
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

_END = b"# EOF\n"
_SERIES_AT_A_TIME = 500

_number = lru_cache(1024)(floatToGoString)


@lru_cache(2**15)
def _escaped(value: str) -> str:
    return value.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")


class WrittenExemplar(NamedTuple):
    exemplar: Exemplar
    text: str

    @classmethod
    def of(cls, trace_id: str, value: float, now: float) -> "WrittenExemplar":
        quoted = _escaped.__wrapped__(trace_id)
        text = f' # {{trace_id="{quoted}"}} {float(value)!r} {now}'
        return cls(Exemplar({"trace_id": trace_id}, value, now), text)


# Label values, the whole numbers of all lines but the last, its value, and exemplars by line.
Series = tuple[Sequence[str], Sequence[int], float, Mapping[int, WrittenExemplar] | None]


@dataclass
class SeriesTable:
    """Stands for a family's list of samples, and makes their objects only if it is iterated."""

    label_names: Sequence[str]
    lines: Sequence[tuple[str, str | None]]  # Of each series: the sample's name, and its `le`.
    series: list[Series]

    def family(self, name: str, documentation: str, kind: str) -> Metric:
        family = Metric(name, documentation, kind)
        family.samples = self  # type: ignore[assignment]
        return family

    def __iter__(self) -> Iterator[Sample]:
        for values, counts, last, exemplars in self.series:
            labels = dict(zip(self.label_names, values, strict=True))
            for line, value in enumerate([*counts, last]):
                name, bound = self.lines[line]
                own = labels if bound is None else labels | {"le": bound}
                written = exemplars.get(line) if exemplars else None
                yield Sample(name, own, value, None, written.exemplar if written else None)

    def write(self, with_exemplars: bool) -> Iterator[bytes]:
        plain, marked = self._template(False).format, self._template(True).format
        for start in range(0, len(self.series), _SERIES_AT_A_TIME):
            texts = []
            for labels, counts, last, exemplars in self.series[start : start + _SERIES_AT_A_TIME]:
                if with_exemplars and exemplars:
                    endings = [""] * len(self.lines)
                    for line, written in exemplars.items():
                        endings[line] = written.text
                    texts.append(marked(*map(_escaped, labels), *counts, _number(last), *endings))
                else:
                    texts.append(plain(*map(_escaped, labels), *counts, _number(last)))
            yield "".join(texts).encode()

    def _template(self, with_exemplars: bool) -> str:
        """A series' lines. Its arguments are the labels, the values, and then the exemplars."""
        fields = {name: f"{{{place}}}" for place, name in enumerate(self.label_names)}
        lines = []
        for line, (name, bound) in enumerate(self.lines):
            place = len(fields) + line
            value = f"{{{place}}}" + (".0" if line < len(self.lines) - 1 else "")
            exemplar = f"{{{place + len(self.lines)}}}" if with_exemplars else ""
            labels = _label_template(fields if bound is None else fields | {"le": bound})
            lines.append(f"{name}{labels} {value}{exemplar}\n")
        return "".join(lines)


def _label_template(fields: Mapping[str, str]) -> str:
    pairs = ",".join(f'{name}="{field}"' for name, field in sorted(fields.items()))
    return f"{{{{{pairs}}}}}" if pairs else ""


@dataclass
class _OneFamily(Collector):
    family: Metric

    def collect(self) -> list[Metric]:
        return [self.family]


def write_scrape(registry: Collector, accept: str) -> tuple[Iterator[bytes], str]:
    """The scrape in pieces, as the library would write it for this header, and its type."""
    encode, content_type = choose_encoder(accept)
    is_open_metrics = "openmetrics" in content_type
    renames = "escaping=dots" in content_type  # The one scheme that changes names such as ours.

    def pieces() -> Iterator[bytes]:
        for family in registry.collect():
            if renames or (table := _table_of(family)) is None:
                yield encode(_OneFamily(family)).removesuffix(_END)
            else:
                heading = Metric(family.name, family.documentation, family.type)
                yield encode(_OneFamily(heading)).removesuffix(_END)
                yield from table.write(is_open_metrics)
        if is_open_metrics:
            yield _END

    return pieces(), content_type


def _table_of(family: Metric) -> SeriesTable | None:
    samples: object = family.samples
    return samples if isinstance(samples, SeriesTable) else None
