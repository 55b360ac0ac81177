"""Which of many documents make the answers fail that they are retrieved for.

Documents are named one at a time. Each must stand out among the answers that no named document
was retrieved for, so one that only comes along with a culprit is cleared by its other answers.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]

MAX_INSEPARABLE = 9  # Of one culprit.

_MIN_FAILURES = 3
_EVERYWHERE = 0.9  # A document in more of the answers than this has too few to be compared with.
# Healthy documents differ a little, and enough answers would prove any difference.
_MIN_ODDS_RATIO = 2
_ASSURANCE = 3  # The standard errors by which a rate must exceed that.
_STILL_NEEDED = 1e-3  # The chance under which a document stays named, given those named after it.
_TOLD_APART = 3  # The log-likelihood ratio by which one of two companions is the likelier culprit.
_MAX_PARTS = 4  # The most culprits that are tried in the place of one that comes with them all.
_BOUND_SLACK = 4  # How far the log of an exact chance can lie under minus the log-likelihood ratio.
_PEER_PRIOR = 5  # A group's rate is drawn towards the overall one by this many answers.


@dataclass(frozen=True)
class Sightings:
    """Answers, and an entry for each document of each. Both are numbered from 0."""

    failed: Flags  # By answer.
    answer: Indexes  # By entry, ascending.
    document: Indexes  # By entry.
    is_repeat: Flags | None = None  # By entry: it is no fresh evidence against its document.
    group: Indexes | None = None  # By answer. A culprit must stand out within its groups too.

    def only(self, is_kept: Flags) -> "Sightings":
        """Some of the answers. The documents keep their numbers."""
        entries = is_kept[self.answer]
        return Sightings(
            self.failed[is_kept],
            (np.cumsum(is_kept) - 1)[self.answer[entries]],
            self.document[entries],
            None if self.is_repeat is None else self.is_repeat[entries],
            None if self.group is None else self.group[is_kept],
        )


@dataclass(frozen=True)
class Culprit:
    document: int
    evidence: float  # The log-likelihood ratio of its failing more than the others.
    inseparable: list[int]  # Retrieved with it so often that any of them could be the one.


def find_culprits(
    seen: Sightings, chance: float, limit: int, usual: tuple[int, int] = (0, 0)
) -> list[Culprit]:
    """Up to `limit` culprits, the surest first. If there is none, `chance` bounds naming any.

    `usual` is the number of further answers to compare with, and of those that failed.
    """
    if seen.failed.sum() < _MIN_FAILURES or not len(seen.document):
        return []
    search = _Search(seen, usual)
    bar = chance / max(1, int((search.answers >= _MIN_FAILURES).sum()))
    while len(search.named) < limit and (document := search.next_culprit(bar)) is not None:
        search.name(document)
    for document in list(search.named):
        search.clear(document)
        if search.chance_of(document) >= max(bar, _STILL_NEEDED):
            continue
        if len(search.named) + _MAX_PARTS > limit or not search.name_parts_of(document, bar):
            search.name(search.explanations(document)[0][0])
    culprits = []
    for document in list(search.named):
        search.clear(document)
        evidence = dict(search.explanations(document))
        search.name(document)
        culprits.append(Culprit(document, evidence.pop(document), list(evidence)[:MAX_INSEPARABLE]))
    return sorted(culprits, key=lambda culprit: -culprit.evidence)


def log_likelihood_ratio(answers: Any, failures: Any, total: Any, total_failures: Any) -> Any:
    """Of a part of the answers failing more often than the rest. 0 where it does not."""

    def fit(count: Any, failed: Any) -> Any:
        parts = (failed, count - failed)
        return sum(part * np.log(np.maximum(part, 1) / np.maximum(count, 1)) for part in parts)

    apart = fit(answers, failures) + fit(total - answers, total_failures - failures)
    is_worse = failures * total > total_failures * answers
    return np.where(is_worse, apart - fit(total, total_failures), 0)


def fisher_tail(answers: int, failures: int, total: int, total_failures: int) -> float:
    """The chance of at least so many failures among `answers` drawn from the total."""
    total_good = total - total_failures
    first = log_choose(total_failures, failures) + log_choose(total_good, answers - failures)
    more = np.arange(failures, min(answers, total_failures), dtype=float)
    ratios = (total_failures - more) * (answers - more)
    ratios /= (more + 1) * (total_good - answers + more + 1)
    logs = first - log_choose(total, answers) + np.append(0, np.cumsum(np.log(ratios)))
    return float(np.exp(logs).sum())


def log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


class _Search:
    """Each document's counts among the open answers: those that have no named document."""

    def __init__(self, seen: Sightings, usual: tuple[int, int]) -> None:
        self._seen = seen
        count, self._size = len(seen.failed), int(seen.document.max()) + 1
        self._starts = np.append(0, np.cumsum(np.bincount(seen.answer, minlength=count)))
        self._named_in = np.zeros(count, dtype=np.intp)
        self._is_everywhere = np.bincount(seen.document) > _EVERYWHERE * count
        self._is_like_peers = np.zeros(self._size, dtype=bool)
        self.named: list[int] = []
        self.answers, self.failures = self._counts(np.arange(count))
        self._total, self._total_failures = count + usual[0], int(seen.failed.sum()) + usual[1]

    def name(self, document: int) -> None:
        own = self._answers_with(document)
        self._count(own[self._named_in[own] == 0], -1)
        self._named_in[own] += 1
        self.named.append(document)

    def clear(self, document: int) -> None:
        own = self._answers_with(document)
        self._named_in[own] -= 1
        self._count(own[self._named_in[own] == 0], 1)
        self.named.remove(document)

    def chance_of(self, document: int) -> float:
        own = int(self.answers[document]), int(self.failures[document])
        return fisher_tail(*own, self._total, self._total_failures)

    def next_culprit(self, bar: float, among: Flags | bool = True) -> int | None:
        """Of those that chance does not explain, the one with the highest assured rate.

        By evidence, a harmless document that comes with several culprits would be first.
        """
        may_be = (self.failures >= _MIN_FAILURES) & ~self._is_everywhere & ~self._is_like_peers
        found = np.flatnonzero(may_be & among & (self._evidence() > -math.log(bar) - _BOUND_SLACK))
        found = np.array(
            [one for one in found.tolist() if self.chance_of(one) < bar], dtype=np.intp
        )
        if not len(found):
            return None
        answers, failures = self.answers[found], self.failures[found]
        lowest = _lowest_rate(answers, failures)
        others = (self._total_failures - failures) / np.maximum(self._total - answers, 1)
        # Where culprits are in many answers, each would hide behind the others' failures.
        usual = np.minimum(others, self._rate_without(found))
        for place in np.argsort(-lowest, kind="stable"):
            document = int(found[place])
            if _is_far_above(lowest[place], usual[place]):
                if self._stands_out_from_peers(document, others[place], lowest[place], bar):
                    return document
                self._is_like_peers[document] = True
        return None

    def name_parts_of(self, document: int, bar: float) -> bool:
        """Name the documents that it comes with, if together they explain its failures better."""
        is_companion = self._shared_failures(document) >= _MIN_FAILURES
        is_companion[document] = False
        evidence, total, failures = self._evidence()[document], self._total, self._total_failures
        parts: list[int] = []
        while (
            len(parts) < _MAX_PARTS and (part := self.next_culprit(bar, is_companion)) is not None
        ):
            self.name(part)
            parts.append(part)
        together = total - self._total, failures - self._total_failures
        is_better = log_likelihood_ratio(*together, total, failures) > evidence + _TOLD_APART
        if is_better and self.chance_of(document) >= _STILL_NEEDED:
            return True
        for part in parts:
            self.clear(part)
        return False

    def explanations(self, document: int) -> list[tuple[int, float]]:
        """It and the documents that explain its failures about as well, each with its evidence."""
        shared, evidence = self._shared_failures(document), self._evidence()
        is_rival = (2 * shared > self.failures[document]) & ~self._is_everywhere
        is_rival &= evidence > evidence[document] - _TOLD_APART
        rivals = [int(one) for one in np.flatnonzero(is_rival) if one != document]
        found = [(one, float(evidence[one])) for one in (document, *rivals)]
        return sorted(found, key=lambda pair: -pair[1])

    def _shared_failures(self, document: int) -> Indexes:
        own = self._answers_with(document)
        return self._counts(own[self._named_in[own] == 0])[1]

    def _evidence(self) -> Any:
        return log_likelihood_ratio(self.answers, self.failures, self._total, self._total_failures)

    def _rate_without(self, documents: Indexes) -> float:
        """Of the open answers that have none of these. It is near 1 if few are left."""
        is_listed, has_one = np.zeros(self._size, dtype=bool), np.zeros_like(self._seen.failed)
        is_listed[documents] = True
        has_one[self._seen.answer[is_listed[self._seen.document]]] = True
        failed = self._seen.failed[has_one & (self._named_in == 0)]
        return (self._total_failures - int(failed.sum()) + 1) / (self._total - len(failed) + 1)

    def _stands_out_from_peers(
        self, document: int, overall: float, lowest: float, bar: float
    ) -> bool:
        """Whether it also fails more than the other open answers of its answers' groups."""
        group, failed = self._seen.group, self._seen.failed
        if group is None:
            return True
        is_peer, own = self._named_in == 0, self._answers_with(document)
        own = own[is_peer[own]]
        is_peer[own] = False
        size = int(group.max()) + 1
        failures = np.bincount(group[is_peer & failed], minlength=size) + _PEER_PRIOR * overall
        rates = failures / (np.bincount(group[is_peer], minlength=size) + _PEER_PRIOR)
        rate, count, bad = rates[group[own]].mean(), self.answers[document], self.failures[document]
        others = self._total - count
        evidence = log_likelihood_ratio(count, bad, self._total, bad + rate * others)
        return bool(lowest > rate and evidence > -math.log(bar) - _BOUND_SLACK)

    def _answers_with(self, document: int) -> Indexes:
        answers: Indexes = self._seen.answer[self._seen.document == document]
        return answers

    def _count(self, answers: Indexes, sign: int) -> None:
        own, failures = self._counts(answers)
        self.answers += sign * own
        self.failures += sign * failures
        self._total += sign * len(answers)
        self._total_failures += sign * int(self._seen.failed[answers].sum())

    def _counts(self, answers: Indexes) -> tuple[Indexes, Indexes]:
        """By document, how many of these answers have it, and how many of those failed."""
        seen, starts = self._seen, self._starts[answers]
        sizes = self._starts[answers + 1] - starts
        entries = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        if seen.is_repeat is not None:
            entries = entries[~seen.is_repeat[entries]]
        documents, failed = seen.document[entries], seen.failed[seen.answer[entries]]
        size = self._size
        return np.bincount(documents, minlength=size), np.bincount(documents[failed], None, size)


def _lowest_rate(answers: Indexes, failures: Indexes) -> Any:
    """The lower end of Wilson's interval."""
    z = _ASSURANCE
    spread = z * np.sqrt(failures * (answers - failures) / answers + z**2 / 4)
    return (failures + z**2 / 2 - spread) / (answers + z**2)


def _is_far_above(rate: float, other: float) -> bool:
    return bool(rate * (1 - other) >= _MIN_ODDS_RATIO * other * (1 - rate))
