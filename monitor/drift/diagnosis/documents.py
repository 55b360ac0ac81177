"""Which few documents explain a fall, if they do so better than a label or a fall of everything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field

from monitor.drift.observations import Observation
from monitor.drift.tallies import Tally
from monitor.stats.culprits import (
    Flags,
    Sightings,
    find_culprits,
    log_choose,
    log_likelihood_ratio,
)

MAX_DOCUMENTS = 10
_CHANCE = 0.01
# In natural logs of likelihood. The documents must fit better than "everything fell" by this
# much, on top of what a free choice of them gains by chance. An alarm is looked at many times.
_OVER_EVERYTHING = 4
_OVER_A_RELEASE = 3
_MIN_EXPLAINED = 0.6  # Of the fall.
_MIN_EARLIER = 30  # Fewer answers from before the onset say less than the baseline does.
_EXAMPLES = 10
_NEWLY_RETRIEVED = 4  # Times their earlier share of the answers.


@dataclass(slots=True)
class FaultyDocument:
    """A document behind a fall. It is saved as its places in answers, and forgotten with them."""

    before: float | None  # The mean of its answers. None if it was not retrieved then.
    after: float
    count: int
    share_before: float
    share_after: float
    examples: list[tuple[str, int]]  # An event id, and the place among that answer's documents.
    is_inseparable: bool = False  # It shares its failures with another, which may be the one.
    name: Annotated[str, Field(exclude=True)] = field(default="", compare=False)


class CorpusWindow:
    """One signal's answers with known documents, before the onset of a fall and since."""

    def __init__(self, signal: str, rows: Sequence[Observation], start: int, normal: Tally) -> None:
        self._rows = [row for row in rows[:start] if row.documents]
        self._start = len(self._rows)
        self._rows += [row for row in rows[start:] if row.documents]
        self._levels = np.array([row.levels[signal] for row in self._rows])
        self._normal = normal.mean
        least_loss = min(math.sqrt(normal.variance), normal.mean) / 2
        self._failed = self._levels < normal.mean - least_loss - 1e-9

    def faulty_documents(self, rival: str | None, is_release: bool) -> list[FaultyDocument]:
        """The documents that explain the fall. `rival` is a segment that may explain it too."""
        start, (names, among) = self._start, self._culprits()
        if not names:
            return []
        has = {name: np.array([name in row.documents for row in self._rows]) for name in names}
        has_any = np.any(list(has.values()), axis=0)
        fit = self._fit(has_any[start:])
        if fit < among + _OVER_EVERYTHING or not self._explains(has_any):
            return []
        if rival:
            rival_fit = self._fit(np.array([rival in row.segments for row in self._rows[start:]]))
            if fit < rival_fit + (_OVER_A_RELEASE if is_release else -_OVER_A_RELEASE):
                return []
        causes = {name: own for name, own in has.items() if self._does_more(own)}
        found = [self._describe(name, own, names[name]) for name, own in causes.items()]
        return found[:MAX_DOCUMENTS]

    def _culprits(self) -> tuple[dict[str, bool], float]:
        """The documents that stand out since the onset, and the log of the ways to choose them.

        Each comes with whether it is inseparable from another.
        """
        start, failed = self._start, self._failed
        numbers: dict[str, int] = {}
        own = [row.documents for row in self._rows[start:]]
        documents = [numbers.setdefault(name, len(numbers)) for names in own for name in names]
        if not documents:
            return {}, 0
        answers = np.repeat(np.arange(len(own)), [len(names) for names in own])
        seen = Sightings(failed[start:], answers, np.array(documents))
        # The earlier answers show what is usual, which a few bad ones since the onset cannot.
        found = find_culprits(seen, _CHANCE, MAX_DOCUMENTS, (start, int(failed[:start].sum())))
        names = list(numbers)
        chosen = {names[one.document]: bool(one.inseparable) for one in found}
        chosen |= {names[number]: True for one in found for number in one.inseparable}
        return chosen, log_choose(len(names), len(found))

    def _fit(self, is_inside: Flags) -> float:
        """How much better it fits that these answers since the onset fell than that all did."""
        failed = self._failed[self._start :]
        inside = is_inside.sum(), failed[is_inside].sum()
        return float(log_likelihood_ratio(*inside, len(failed), failed.sum()))

    def _explains(self, has_any: Flags) -> bool:
        """Whether most of the fall would be gone, had these answers been like the others."""
        whole = self._loss(np.ones_like(has_any))
        return whole > 0 and self._loss(~has_any) <= (1 - _MIN_EXPLAINED) * whole

    def _loss(self, among: Flags) -> float:
        """By how much, in all, these answers since the onset lie under the earlier ones."""
        start, levels = self._start, self._levels
        earlier, later = levels[:start][among[:start]], levels[start:][among[start:]]
        normal = earlier.mean() if len(earlier) >= _MIN_EARLIER else self._normal
        return float((normal - later).sum())

    def _does_more(self, own: Flags) -> bool:
        """Whether it does twice the harm that it did. One that was always bad is no cause."""
        start, harm = self._start, own & self._failed
        return start < _MIN_EARLIER or bool(harm[start:].mean() >= 2 * harm[:start].mean())

    def _describe(self, name: str, own: Flags, is_inseparable: bool) -> FaultyDocument:
        start, levels = self._start, self._levels
        earlier, later = levels[:start][own[:start]], levels[start:][own[start:]]
        # Spread over the fall, so that one person's erasure is unlikely to take them all.
        failures = start + np.flatnonzero((own & self._failed)[start:])
        rows = [self._rows[index] for index in failures[:: -(len(failures) // _EXAMPLES + 1)]]
        return FaultyDocument(
            float(earlier.mean()) if len(earlier) else None,
            float(later.mean()),
            len(later),
            len(earlier) / max(start, 1),
            len(later) / (len(levels) - start),
            [(row.event_id, row.documents.index(name)) for row in rows if row.event_id],
            is_inseparable,
            name,
        )


def find_documents(
    signal: str,
    rows: Sequence[Observation],
    start: int,
    normal: Tally,
    segment: str | None,
    is_release: bool,
) -> list[FaultyDocument]:
    """The documents behind the fall of `rows[start:]`, whose suspect is `segment`, if any."""
    if not any(row.documents for row in rows[start:]):
        return []
    found = CorpusWindow(signal, rows, start, normal).faulty_documents(segment, is_release)
    if found or segment is None:
        return found
    # A new index can bring a few bad documents to its share of the traffic alone.
    own = [*rows[:start], *(row for row in rows[start:] if segment in row.segments)]
    return CorpusWindow(signal, own, start, normal).faulty_documents(None, False)


def are_newly_retrieved(documents: Sequence[FaultyDocument]) -> bool:
    """Whether they were seldom retrieved before the fall."""
    before = sum(document.share_before for document in documents)
    return sum(document.share_after for document in documents) > _NEWLY_RETRIEVED * before
