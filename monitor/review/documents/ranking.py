"""The documents behind a service's unsupported claims and thumbs-down votes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson

from monitor.durations import DAY
from monitor.events.documents import KEY_LENGTH, written_key
from monitor.review.documents.names import Document, describe_documents
from monitor.stats.culprits import MAX_INSEPARABLE, Flags, Indexes, Sightings, find_culprits
from monitor.stats.intervals import wilson
from monitor.store.database import Connection
from monitor.store.documents.reading import (
    AnswerColumns,
    Period,
    documents_per_answer,
    sampled_answers,
    voted_answers,
)

# Of each measure, the latest are read. These two bound what a page costs.
MAX_ANSWERS = 100_000
_MAX_SIGHTINGS = 1_000_000  # One for each document of each answer.
MAX_NAMED = 25
_CHANCE = 0.01  # For each measure, that a healthy corpus has a suspect.
_RECENT_PARTS = (4, 16, 64)  # The latest quarter of the answers is searched again, and so on.
_RECENT_CHANCE = 0.002
_MIN_RECENT = 50
_MAX_TURNS = 20  # A session with this many answers is an id that many share, not a conversation.
_EXAMPLES = 3


@dataclass(frozen=True)
class FailureRate:
    """The rate is weighted by each answer's chance of being sampled; the counts are not."""

    count: int
    failed: int
    rate: float | None
    low: float | None
    high: float | None
    since: float | None = None  # Set if it is of the latest answers only.


@dataclass(frozen=True)
class Measure:
    """The answers that were read for unsupported claims, or for votes."""

    count: int
    documents: int
    others: FailureRate  # Of the answers that have no suspect.
    read_since: float | None  # Set if the period has more answers than were read.
    has_more_suspects: bool


@dataclass(frozen=True)
class SuspectDocument:
    document: Document
    reasons: list[str]  # The measures in which it stands out.
    evidence: float
    rates: dict[str, FailureRate]  # By measure.
    inseparable_from: list[Document]
    last_failed_at: float
    examples: list[str]  # The ids of its latest failed answers.


@dataclass(frozen=True)
class DocumentRanking:
    suspects: list[SuspectDocument]
    measures: dict[str, Measure]  # `unsupported` and `voted_down`.


def rank_documents(
    connection: Connection, period: Period, release_labels: Sequence[str]
) -> DocumentRanking:
    limit = min(MAX_ANSWERS, int(_MAX_SIGHTINGS / max(1, documents_per_answer(connection, period))))
    measured = {
        name: Answers(read(connection, period, limit + 1), limit, release_labels)
        for name, read in (("unsupported", sampled_answers), ("voted_down", voted_answers))
    }
    keys = list(dict.fromkeys(key for one in measured.values() for key in one.evidence))
    failures = {
        key: sorted({pair for one in measured.values() for pair in one.failures(key)}, reverse=True)
        for key in keys
    }
    named = describe_documents(
        connection, {key: [(period.service, id_) for _, id_ in failures[key]] for key in keys}
    )
    suspects = []
    for key in keys:
        reasons = {name: one for name, one in measured.items() if key in one.evidence}
        partners = [one.partners[key] for one in reasons.values()]
        # One measure can tell apart what the other cannot.
        inseparable = [named[other] for other in sorted(set.intersection(*partners))]
        suspects.append(
            SuspectDocument(
                named[key],
                list(reasons),
                sum(one.evidence[key] for one in reasons.values()),
                {name: one.rate_of(key) for name, one in measured.items()},
                inseparable,
                failures[key][0][0],
                [event_id for _, event_id in failures[key][:_EXAMPLES]],
            )
        )
    leads = {written_key(key) for one in measured.values() for key in one.leads}
    suspects.sort(key=lambda one: (one.document.key not in leads, -one.evidence))
    return DocumentRanking(suspects, {name: one.measure() for name, one in measured.items()})


class Answers:
    """One measure's answers, newest first, and the documents that stand out among them."""

    def __init__(self, read: AnswerColumns, limit: int, release_labels: Sequence[str]) -> None:
        self._is_cut = len(read.ids) > limit
        columns: list[Any] = [column[:limit] for column in read]
        self._ids, times, documents, labels, sessions, inclusions, failed = columns
        self._times, self._weights = np.array(times), 1 / np.array(inclusions)
        hashes = np.frombuffer(bytes.fromhex("".join(documents)), ">u8").astype(np.uint64)
        self._hashes, numbers = np.unique(hashes, return_inverse=True)
        sizes = np.fromiter(map(len, documents), np.intp) // (KEY_LENGTH + 1)
        answers = np.repeat(np.arange(len(sizes)), sizes)
        self._seen = Sightings(
            np.array(failed, dtype=bool),
            answers,
            numbers,
            _repeats(sessions, answers, numbers),
            _groups(labels, self._times, release_labels),
        )
        self.leads: list[str] = []
        self.evidence: dict[str, float] = {}
        self.partners: dict[str, set[str]] = {}
        self.recent: dict[str, int] = {}  # For one that stands out only lately: among how many.
        self._has_more = False
        self._has_suspect = np.zeros(len(sizes), dtype=bool)
        self._name(self._seen, _CHANCE, None)
        # A long healthy past hides a document that has just gone stale.
        for latest in (len(sizes) // part for part in _RECENT_PARTS):
            if latest >= _MIN_RECENT:
                is_open = ~self._has_suspect & (np.arange(len(sizes)) < latest)
                self._name(self._seen.only(is_open), _RECENT_CHANCE, latest)

    def _name(self, seen: Sightings, chance: float, latest: int | None) -> None:
        for culprit in find_culprits(seen, chance, MAX_NAMED - len(self.leads)):
            keys = [f"{self._hashes[n]:016x}" for n in (culprit.document, *culprit.inseparable)]
            self.leads.append(keys[0])
            self._has_suspect[self.having(keys[0])] = True
            self._has_more |= len(self.leads) == MAX_NAMED or len(keys) > MAX_INSEPARABLE
            for key in keys:
                if latest and key not in self.evidence:
                    self.recent[key] = latest
                self.evidence.setdefault(key, culprit.evidence)
                self.partners.setdefault(key, set()).update(set(keys) - {key})

    def rate_of(self, key: str) -> FailureRate:
        own, latest = self.having(key), self.recent.get(key)
        if latest is None:
            return self._rate(own)
        return replace(self._rate(own[own < latest]), since=float(self._times[latest - 1]))

    def having(self, key: str) -> Indexes:
        numbers = np.flatnonzero(self._hashes == np.uint64(int(key, 16)))
        is_its: Flags = self._seen.document == (numbers[0] if len(numbers) else -1)
        return self._seen.answer[is_its]

    def failures(self, key: str) -> list[tuple[float, str]]:
        """The time and id of the failed answers that have this document."""
        own = self.having(key)
        return [(float(self._times[n]), self._ids[n]) for n in own[self._seen.failed[own]]]

    def _rate(self, answers: Indexes) -> FailureRate:
        if not len(answers):
            return FailureRate(0, 0, None, None, None)
        weights, failed = self._weights[answers], self._seen.failed[answers]
        share = min(1.0, float(weights[failed].sum() / weights.sum()))
        found = wilson(share, float(weights.sum() ** 2 / (weights**2).sum()))
        return FailureRate(len(answers), int(failed.sum()), share, found.low, found.high)

    def measure(self) -> Measure:
        return Measure(
            len(self._ids),
            len(self._hashes),
            self._rate(np.flatnonzero(~self._has_suspect)),
            float(self._times[-1]) if self._is_cut else None,
            self._has_more,
        )


def _repeats(sessions: list[str | None], answers: Indexes, documents: Indexes) -> Flags | None:
    """The entries whose document came earlier in the same conversation."""
    turns = Counter(sessions)
    talks = [name for name, count in turns.items() if name and 1 < count < _MAX_TURNS]
    if not talks:
        return None
    numbers = {name: number for number, name in enumerate(talks)}
    talk = np.array([numbers.get(name or "", -1) for name in sessions])[answers]
    entries = np.flatnonzero(talk >= 0)[::-1]
    pairs = talk[entries] * (documents.max() + 1) + documents[entries]
    is_repeat = talk >= 0
    is_repeat[entries[np.unique(pairs, return_index=True)[1]]] = False
    return is_repeat


def _groups(labels: list[str], times: Any, release_labels: Sequence[str]) -> Indexes:
    """A number for each release on each day, so that neither's faults are laid on its documents."""
    kinds = list(set(labels))
    releases = (tuple(map(orjson.loads(kind).get, release_labels)) for kind in kinds)
    release_of = dict(zip(kinds, _numbered(releases), strict=True))
    release = np.fromiter(map(release_of.__getitem__, labels), np.intp)
    return np.unique((times // DAY).astype(np.intp) * len(kinds) + release, return_inverse=True)[1]


def _numbered(values: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
