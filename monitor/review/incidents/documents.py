"""The documents that an incident names, for as long as their answers are kept."""

from dataclasses import asdict, dataclass
from typing import Any

from monitor.drift.incident import Incident
from monitor.review.documents.names import Document, describe_documents
from monitor.store.database import Connection
from monitor.store.documents.reading import documents_of


@dataclass(frozen=True)
class NamedDocument:
    document: Document | None  # None once its answers have expired or been erased.
    signal: str
    before: float | None
    after: float
    count: int
    share_before: float
    share_after: float
    is_inseparable: bool

    def view(self) -> dict[str, Any]:
        figures = asdict(self)
        document: dict[str, Any] = figures.pop("document") or dict.fromkeys(("id", "key", "text"))
        return document | figures


def incident_documents(connection: Connection, incident: Incident) -> list[NamedDocument]:
    """Those of the chief signal or, if it names none, of the first that does."""
    signals = (incident.chief_signal, *incident.alarms)
    signal = next((name for name in signals if incident.alarms[name].documents), None)
    if signal is None:
        return []
    service, faulty = incident.service, incident.alarms[signal].documents
    kept = documents_of(connection, {(service, id_) for one in faulty for id_, _ in one.examples})
    named = []
    for one in faulty:
        examples = [((service, event_id), place) for event_id, place in one.examples]
        keys = [kept[key][place] for key, place in examples if place < len(kept.get(key, ()))]
        answers = [key for key, _ in examples]
        document = describe_documents(connection, {keys[0]: answers})[keys[0]] if keys else None
        figures = (one.before, one.after, one.count, one.share_before, one.share_after)
        named.append(NamedDocument(document, signal, *figures, one.is_inseparable))
    return named
