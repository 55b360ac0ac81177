"""Keeping erased people's text out of the store, when a replay of the topic brings it again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from monitor.events.rejects import Reject
from monitor.events.schema import DEFAULT_SERVICE, Content, Event, Feedback, ScoreEvent
from monitor.events.traces.spans import Span
from monitor.store.database import Connection
from monitor.store.erasure import erase_exchanges, erased_among, has_erasures

T = TypeVar("T")
_Named = tuple[str, str, str | None]  # The fields of a `Subject`.

_NAMED_ID = re.compile(rb'"(id|session_id|user_id|service)"\s*+:\s*+(?:"([^"]*+)"|(-?\d+))')


def strip_erased(connection: Connection, events: Sequence[Event], now: float) -> Sequence[Event]:
    """The events, with those of erased subjects stripped to what may be counted."""
    erased = _of_erased(connection, events, lambda event: _subjects(event.id, event))
    if not erased:
        return events
    keys = {(event.service, event.id) for event in erased}
    erase_exchanges(connection, keys, now)
    return [_stripped(event) if (event.service, event.id) in keys else event for event in events]


def erased_traces(connection: Connection, spans: Sequence[Span], now: float) -> set[str]:
    """The keys of the traces in which a span names an erased subject."""
    erased = _of_erased(connection, spans, lambda span: _subjects(span.trace_id, span))
    erase_exchanges(connection, {(span.service, span.trace_id) for span in erased}, now)
    return {span.trace_key for span in erased}


def erased_positions(connection: Connection, rejects: Sequence[Reject]) -> set[str]:
    """The positions of the rejects whose payload names an erased subject."""
    return {reject.position for reject in _of_erased(connection, rejects, _subjects_in_payload)}


def _of_erased(
    connection: Connection, items: Sequence[T], subjects_of: Callable[[T], list[_Named]]
) -> list[T]:
    if not items or not has_erasures(connection):
        return []
    erased = erased_among(connection, set(chain.from_iterable(map(subjects_of, items))))
    return [item for item in items if not erased.isdisjoint(subjects_of(item))] if erased else []


def _subjects(event_id: str, item: Event | Span) -> list[_Named]:
    service = item.service
    named: list[_Named] = [("id", event_id, service), ("id", event_id, None)]
    if (session := item.session_id) is not None:
        named += ("session_id", session, service), ("session_id", session, None)
    if (user := item.user_id) is not None:
        named += ("user_id", user, service), ("user_id", user, None)
    return named


def _subjects_in_payload(reject: Reject) -> list[_Named]:
    # A reject need not be JSON, so its ids are found by their looks.
    named = [
        (field.decode(), (text or number).decode(errors="replace").strip())
        for field, text, number in dict.fromkeys(
            found.groups(b"") for found in _NAMED_ID.finditer(reject.payload)
        )
    ]
    service = next((value for field, value in named if field == "service"), DEFAULT_SERVICE)
    return [(field, value, scope) for field, value in named for scope in (service, None)]


def _stripped(event: Event) -> Event:
    if isinstance(event, Feedback):
        return replace(event, comment=None, session_id=None, user_id=None)
    if isinstance(event, ScoreEvent):
        return replace(event, session_id=None, user_id=None)
    return replace(event, content=Content(), session_id=None, user_id=None)
