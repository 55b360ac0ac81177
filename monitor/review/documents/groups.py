"""The queue's answers, counted by document."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from monitor.review.documents.names import describe_documents
from monitor.review.queue import MAX_EXAMINED, matching_rows
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.documents.reading import documents_of
from monitor.store.events.votes import voted_down
from monitor.store.review.queue import FAITHFUL_BELOW, Cursor, QueueFilter

GROUP_FIELDS = ("service", "id", "key", "text", "answers", "unsupported", "voted_down")
_EXAMPLES = 3


@dataclass(slots=True)
class DocumentGroup:
    service: str
    key: str
    answers: int = 0
    unsupported: int = 0
    voted_down: int = 0
    examples: list[Key] = field(default_factory=list)  # Where its id and text are looked up.


@dataclass(frozen=True)
class _Stretch:
    answers: list[tuple[Key, list[str], bool, bool]]  # With documents, unsupported, voted down.
    next: Cursor | None


class DocumentGroups:
    """Takes the matching answers a stretch at a time, each read in a transaction of its own."""

    def __init__(self, wanted: QueueFilter) -> None:
        self._wanted = wanted
        self._groups: dict[tuple[str, str], DocumentGroup] = {}
        self._next: Cursor | None = None
        self.is_complete = False
        self.counted = 0
        self.without_documents = 0

    def read(self, connection: Connection) -> _Stretch:
        rows, after = matching_rows(connection, self._wanted, self._next, MAX_EXAMINED)
        flagged = {
            (row.service, row.event_id): row.unfaithfulness >= FAITHFUL_BELOW for row in rows
        }
        documents, disliked = documents_of(connection, flagged), voted_down(connection, flagged)
        answers = [(key, documents.get(key, []), flagged[key], key in disliked) for key in flagged]
        return _Stretch(answers, after)

    def add(self, stretch: _Stretch) -> None:
        for answer, documents, is_unsupported, is_disliked in stretch.answers:
            self.without_documents += not documents
            for document in documents:
                name = answer[0], document
                group = self._groups.get(name) or self._groups.setdefault(
                    name, DocumentGroup(*name)
                )
                group.answers += 1
                group.unsupported += is_unsupported
                group.voted_down += is_disliked
                if len(group.examples) < _EXAMPLES:
                    group.examples.append(answer)
        self.counted += len(stretch.answers)
        self._next, self.is_complete = stretch.next, stretch.next is None

    def ranked(self) -> list[DocumentGroup]:
        """Those with the most failed answers first."""
        return sorted(
            self._groups.values(),
            key=lambda one: (-one.unsupported - one.voted_down, -one.answers, one.service, one.key),
        )


def describe_groups(
    connection: Connection, groups: Sequence[DocumentGroup]
) -> list[dict[str, Any]]:
    """Each group's `GROUP_FIELDS`."""
    examples: dict[str, dict[str, list[Key]]] = defaultdict(dict)
    for group in groups:
        examples[group.service][group.key] = group.examples
    named = {service: describe_documents(connection, own) for service, own in examples.items()}
    views = (asdict(group) | asdict(named[group.service][group.key]) for group in groups)
    return [{name: view[name] for name in GROUP_FIELDS} for view in views]
