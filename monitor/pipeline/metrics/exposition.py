"""Writing out a scrape. The library takes seconds for 500 services, at an object for each line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from prometheus_client.core import Exemplar, Metric, Sample
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

_END = b"# EOF\n"
_SERIES_AT_A_TIME = 500
# Stand for the labels before `le` and after it. No text in UTF-8 has these bytes.
_BEFORE, _AFTER = b"\xfe", b"\xff"


@lru_cache(1024)
def _number(value: float) -> bytes:
    if 0 <= value < 1e6:  # Up to there, Go writes a number as Python does.
        return repr(float(value)).encode()
    return str(floatToGoString(value)).encode()  # type: ignore[no-untyped-call]


@lru_cache(2**15)
def _escaped(value: str) -> bytes:
    return value.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"").encode()


class WrittenExemplar(NamedTuple):
    exemplar: Exemplar
    text: bytes

    @classmethod
    def of(cls, trace_id: str, value: float, now: float) -> "WrittenExemplar":
        quoted = _escaped.__wrapped__(trace_id)
        text = b' # {trace_id="%b"} %a %a' % (quoted, float(value), now)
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
        for start in range(0, len(self.series), _SERIES_AT_A_TIME):
            part = self.series[start : start + _SERIES_AT_A_TIME]
            is_histogram = self.lines[0][1] is not None
            yield self._histograms(part, with_exemplars) if is_histogram else self._plain(part)

    def _plain(self, part: list[Series]) -> bytes:
        """Column by column, so that no Python code runs for each line."""
        labels, counts, values, _ = zip(*part, strict=True)
        columns = dict(zip(self.label_names, zip(*labels, strict=True), strict=True))
        names = sorted(columns)
        escaped = [list(map(_escaped, columns[name])) for name in names]
        braced = b"{%b}" % b",".join(_pairs(names)) if names else b""
        numbers = [*zip(*counts, strict=True), list(map(_number, values))]
        template, arguments = b"", []
        for (name, _), column in zip(self.lines, numbers, strict=True):
            template += name.encode() + braced + (b" %b\n" if column is numbers[-1] else b" %d.0\n")
            arguments += [*escaped, column]
        return template * len(part) % tuple(chain.from_iterable(zip(*arguments, strict=True)))

    def _histograms(self, part: list[Series], with_exemplars: bool) -> bytes:
        """The numbers go in first, and the labels, which are most of the text, by replacing."""
        order = sorted(range(len(self.label_names)), key=self.label_names.__getitem__)
        names = [self.label_names[place] for place in order]
        split = sum(name < "le" for name in names)
        before, after = b",".join(_pairs(names[:split])), b",".join(_pairs(names[split:]))
        lines = []
        for name, bound in self.lines:
            own = [before and _BEFORE, bound and f'le="{bound}"'.encode(), after and _AFTER]
            labels = b",".join(filter(None, own))  # type: ignore[arg-type]
            lines.append(name.encode() + (b"{%b} " % labels if labels else b" "))
        plain = b"%d.0\n".join(lines) + b"%b\n"
        marked = b"%d.0%b\n".join(lines) + b"%b\n"
        texts = []
        for values, counts, last, exemplars in part:
            if with_exemplars and exemplars:
                fields: list[object] = [b""] * (2 * len(counts))
                fields[::2] = counts
                for line, written in exemplars.items():
                    fields[2 * line + 1] = written.text
                text = marked % (*fields, _number(last))
            else:
                text = plain % (*counts, _number(last))
            escaped = tuple([_escaped(values[place]) for place in order])
            text = text.replace(_BEFORE, before % escaped[:split])
            texts.append(text.replace(_AFTER, after % escaped[split:]))
        return b"".join(texts)


def _pairs(names: Sequence[str]) -> list[bytes]:
    return [name.encode() + b'="%b"' for name in names]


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
