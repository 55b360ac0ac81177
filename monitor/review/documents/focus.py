"""One document's answers in a period, beside its service's other answers."""

from collections.abc import Mapping
from typing import Any

from monitor.access.grants import only
from monitor.drift.incident import Incident
from monitor.events.documents import document_key
from monitor.review.documents.names import describe_document
from monitor.review.incidents.documents import incident_documents
from monitor.review.series import Point, point_of
from monitor.store.database import Connection
from monitor.store.documents.reading import Period, evaluations_having, votes_having
from monitor.store.events.summaries import add_result, new_means


class DocumentFocus:
    def __init__(self, connection: Connection, period: Period, name: str) -> None:
        key = document_key(name)
        self.document = describe_document(connection, name, only(period.service))
        # By whether the answers have the document: their votes, and how many were down.
        self.votes = votes_having(connection, period, key)
        self._has_it = evaluations_having(connection, period, key)
        self._means = {True: new_means(), False: new_means()}
        self.count = sum(self._has_it.values())

    @property
    def is_empty(self) -> bool:
        return not (self.count or self.votes[True][0])

    def add(self, result: Mapping[Any, Any]) -> bool:
        """Count a result of the sample, if its documents are known. True if this is among them."""
        has_it = self._has_it.get(result["id"])
        if has_it is not None:
            add_result(self._means[has_it], result)
        return bool(has_it)

    def signals(self, has_it: bool) -> dict[str, Point]:
        return {name: point_of(mean, 0) for name, mean in self._means[has_it].items()}

    def is_named_in(self, connection: Connection, incident: Incident) -> bool:
        named = (one.document for one in incident_documents(connection, incident))
        return any(document and document.key == self.document.key for document in named)
