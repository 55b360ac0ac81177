"""Keeps one conversation, or one question, from counting as many independent answers."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from monitor.drift.observations import Observation, label_of

# A session counts again after this many rows of the service.
_MEMORY = 1000
# It counts sooner if it is long and others have had their say, so that a service with a handful
# of everlasting sessions is still watched.
_OWN_TURNS = 10
_OTHERS_TURNS = 50

_QUESTIONS = 200  # How many are remembered.


@dataclass(slots=True)
class SessionFilter:
    """Admits about one row a session. It measures in rows, so it works alike at any traffic."""

    rows: int = 0
    # By a hash of the session: the row at which it last counted, and its turns since.
    counted: dict[int, tuple[int, int]] = field(default_factory=dict)

    def admits(self, session_id: str | None) -> bool:
        self.rows += 1
        if session_id is None:
            return True
        key = zlib.crc32(session_id.encode())
        if known := self.counted.get(key):
            row, turns = known
            passed = self.rows - row
            if passed < _MEMORY and (turns < _OWN_TURNS or passed - turns < _OTHERS_TURNS):
                self.counted[key] = (row, turns + 1)
                return False
        self.counted[key] = (self.rows, 0)
        if len(self.counted) > 1.5 * _MEMORY:
            oldest = self.rows - _MEMORY
            self.counted = {key: seen for key, seen in self.counted.items() if seen[0] > oldest}
        return True


@dataclass(slots=True)
class QuestionFilter:
    """Admits a question again once each other question that it remembers could have had a turn.

    So none weighs much among many, and a service with only a few questions is still watched.
    """

    rows: int = 0
    # By a hash of the question and one of its releases: the row at which it last counted. The
    # question that counted longest ago is first.
    counted: dict[int, dict[int, int]] = field(default_factory=dict)

    def admits(self, question: str | None, releases: Iterable[str]) -> bool:
        """Another release's answer to the same question is no repeat."""
        self.rows += 1
        if question is None:
            return True
        counted, key = self.counted, zlib.crc32(question.encode())
        release = zlib.crc32(" ".join(releases).encode())
        since = self.rows - len(counted)
        recent = {name: row for name, row in counted.get(key, {}).items() if row > since}
        if release in recent:
            return False
        counted.pop(key, None)
        counted[key] = recent | {release: self.rows}
        # Questions that are no longer asked must not keep the others waiting.
        while True:
            oldest = next(iter(counted))
            if len(counted) <= _QUESTIONS and max(counted[oldest].values()) > self.rows - _MEMORY:
                return True
            del counted[oldest]


def one_per_session(
    rows: Iterable[Observation], release_labels: Collection[str] = ()
) -> list[Observation]:
    """Keep the rows that the detector would count, so that a baseline is of the same kind."""
    sessions: dict[str, SessionFilter] = defaultdict(SessionFilter)
    questions: dict[str, QuestionFilter] = defaultdict(QuestionFilter)
    return [
        row
        for row in rows
        if row.levels
        and sessions[row.stream].admits(row.session_id)
        and questions[row.stream].admits(
            row.question, (name for name in row.segments if label_of(name) in release_labels)
        )
    ]
