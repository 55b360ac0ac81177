"""Erasing what a person wrote, and remembering whose text must never be stored again."""

from collections.abc import Collection, Iterable
from hashlib import sha256
from typing import NamedTuple
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from monitor.store.dialects import (
    Key,
    among,
    delete_keys,
    insert_new,
    lock,
    matching,
    select_in_parts,
)
from monitor.store.events.rejects import erase_excerpts
from monitor.store.events.spans import erase_traces, find_traces
from monitor.store.events.texts import delete_texts
from monitor.store.review.labels import erase_label_text
from monitor.store.rewrites.requests import request_rewrites
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.tables import endings, erasures, evaluations, exchanges, votes
from monitor.store.waits import allow_long_statements

_LOCK = "erasure"
_MADE_FROM_TEXT = ("query_embedding", "sketch", "question_key")
_LOOKED_UP_DIRECTLY = 1000
_DIGESTS_IN_MEMORY = 100_000

_read_digests: WeakKeyDictionary[sa.Engine, tuple[object, set[str]]] = WeakKeyDictionary()


class Subject(NamedTuple):
    """Whose text to erase. With no service, it is erased in all of them."""

    field: str  # id, session_id or user_id
    value: str
    service: str | None = None


def forbid(connection: sa.Connection, subject: Subject, now: float) -> None:
    """Keep the subject's text from being stored from now on."""
    lock(connection, _LOCK)
    _remember(connection, [subject], now)


def erase(
    connection: sa.Connection, subject: Subject, now: float, keys: Collection[Key] | None = None
) -> int:
    """Remove the text and the personal ids, and leave the counts. Gives the exchanges found.

    Ingest waits for it, so give it some of the `keys` of a `search` that was made after `forbid`.
    """
    forbid(connection, subject, now)
    keys = search(connection, subject) if keys is None else keys
    erase_exchanges(connection, keys, now)
    traces = find_traces(connection, *subject)
    erase_traces(connection, traces)
    # A reject could not be read, so nobody can tell which person's text it holds.
    erase_excerpts(connection, subject.service)
    request_rewrites(connection, now)
    return len(keys) + len(traces)


def erase_exchanges(connection: sa.Connection, keys: Collection[Key], now: float) -> None:
    """Erase them, and remember their ids: a part that is yet to come may not name the person."""
    _remember(connection, [Subject("id", event_id, service) for service, event_id in keys], now)
    delete_texts(connection, keys)
    erase_label_text(connection, keys)
    for table, columns in (
        (exchanges, ("session_id", "user_id")),
        # Without its lease, a scorer that has the text now cannot write its embedding afterwards.
        (evaluations, ("session_id", "lease", "lease_until", *_MADE_FROM_TEXT)),
        (endings, ("session_id", "question_key", "open_end")),
        (votes, ("session_id", "user_id", "comment")),
    ):
        for condition in matching(table, keys):
            connection.execute(table.update().where(condition), dict.fromkeys(columns))
    delete_keys(connection, retrievals, keys)  # Last, after any writer that held those rows.


def has_erasures(connection: sa.Connection) -> bool:
    """Whether anyone was ever erased. New erasures then wait until the transaction ends."""
    lock(connection, _LOCK, shared=True)
    return connection.scalar(sa.select(erasures.c.digest).limit(1)) is not None


def erased_among(
    connection: sa.Connection, subjects: Iterable[tuple[str, str, str | None]]
) -> set[Subject]:
    """Those of the subjects that were erased. They may be plain tuples, which are quicker made."""
    by_digest = {_digest(subject): subject for subject in subjects}
    digests: Collection[str] = by_digest
    if len(digests) > _LOOKED_UP_DIRECTLY and (known := _all_digests(connection)) is not None:
        digests = by_digest.keys() & known
    rows = select_in_parts(connection, erasures.select(), among(erasures.c.digest, digests))
    return {Subject(*by_digest[row.digest]) for row in rows}


def _all_digests(connection: sa.Connection) -> set[str] | None:
    """All that was erased, read again only if it has changed. None if it is too much to hold."""
    rows = erasures.select().limit(_DIGESTS_IN_MEMORY).subquery()
    version = connection.execute(sa.select(sa.func.count(), sa.func.max(rows.c.erased_at))).one()
    if version[0] == _DIGESTS_IN_MEMORY:
        return None
    read = _read_digests.get(connection.engine)
    if read is None or read[0] != version:
        digests = set(connection.scalars(sa.select(erasures.c.digest)))
        read = _read_digests[connection.engine] = (version, digests)
    return read[1]


def search(connection: sa.Connection, subject: Subject) -> set[Key]:
    """The subject's exchanges. It reads every stored id."""
    allow_long_statements(connection)
    column = "event_id" if subject.field == "id" else subject.field
    wanted = {column: subject.value}
    if subject.service is not None:
        wanted["service"] = subject.service
    keys: set[Key] = set()
    for table in (exchanges, evaluations, endings, votes, retrievals):
        if column in table.c:
            query = sa.select(table.c.service, table.c.event_id).filter_by(**wanted)
            keys.update((row.service, row.event_id) for row in connection.execute(query))
    return keys


def _remember(connection: sa.Connection, subjects: Iterable[Subject], now: float) -> None:
    digests = sorted(map(_digest, subjects))
    insert_new(connection, erasures, [{"digest": digest, "erased_at": now} for digest in digests])


def _digest(subject: tuple[str, str, str | None]) -> str:
    field, value, service = subject
    return sha256(f"{field}\0{value}\0{service or ''}".encode()).hexdigest()[:32]
