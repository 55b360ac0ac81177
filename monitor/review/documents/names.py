"""Finding a document's id and text again, in answers whose text is still kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from monitor.access.grants import Scope
from monitor.events.documents import document_key, document_name, document_names, written_key
from monitor.phrasing import one_line
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.documents.reading import documents_of, latest_with
from monitor.store.events.texts import load_texts

_EXCERPT = 300
_ANSWERS_TRIED = 50


@dataclass(frozen=True)
class Document:
    id: str  # The same as `key` if it has no id, or that is no longer kept.
    key: str  # As people see it.
    text: str | None  # Its start. None once that has expired or been erased.

    @property
    def title(self) -> str:
        return self.text if self.id == self.key and self.text else self.id


def describe_documents(
    connection: Connection, answers: Mapping[str, Sequence[Key]]
) -> dict[str, Document]:
    """Each document, by its key, as it is in the first of its `answers` that has text."""
    found: dict[str, Document] = {}
    for tried in (slice(1), slice(1, _ANSWERS_TRIED)):
        wanted = {key: own[tried] for key, own in answers.items() if key not in found}
        contents = load_texts(connection, {answer for own in wanted.values() for answer in own})
        for key, own in wanted.items():
            contexts = (one for a in own if a in contents for one in contents[a].contexts)
            matches = (one for one in contexts if document_key(document_name(one) or "") == key)
            if context := next(matches, None):
                name, text = (context.id or "").strip(), one_line(context.text, _EXCERPT)
                found[key] = Document(name or written_key(key), written_key(key), text)
    unknown = {key: Document(written_key(key), written_key(key), None) for key in answers}
    return unknown | found


def describe_document(connection: Connection, name: str, scope: Scope) -> Document:
    """The document with this id or written key, as its latest answers have it."""
    key = document_key(name)
    answers = latest_with(connection, key, scope, _ANSWERS_TRIED)
    found = describe_documents(connection, {key: answers})[key]
    return found if found.text is not None else Document(name, found.key, None)


def answers_documents(connection: Connection, answers: Sequence[Key]) -> dict[Key, list[str]]:
    """The name of each document of each answer or, without its text, the written key."""
    contents = load_texts(connection, answers)
    keys = documents_of(connection, [answer for answer in answers if answer not in contents])
    hashed = {answer: list(map(written_key, own)) for answer, own in keys.items()}
    return hashed | {key: list(document_names(one.contexts)) for key, one in contents.items()}
