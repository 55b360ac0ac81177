"""From the body of a POST (one event, an array, or JSON Lines) to events and rejects."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from monitor.access.grants import Scope, covers
from monitor.events.bounds.json_text import (
    Buffer,
    Extent,
    array_items,
    as_utf8,
    end_of_value,
    skip_space,
)
from monitor.events.bounds.sizes import BATCH_SIZE, event_size, reject_size
from monitor.events.mapping import with_outer_type
from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError, IgnoredEventError, Reason, Reject, out_of_scope
from monitor.events.schema import Event
from monitor.pipeline.ingest.writer import Ingest

MAX_EVENTS_PER_REQUEST = 50_000
"""Events in one HTTP request. A request with more gets 413."""
SMALL_BODY = 256 * 2**10  # Up to this size a body is parsed whole, and is one batch.

_LINE = re.compile(rb"[^\r\n]+")
_NOT_SPACE = re.compile(rb"\S")
_LAST_BRACKET = re.compile(rb"\s*+\]\s*+")
_OBJECT = re.compile(rb"\{.*\}\s*+", re.DOTALL)


class TooManyEventsError(Exception):
    """The body has more than `MAX_EVENTS_PER_REQUEST`."""


@dataclass
class DecodedBatch:
    events: list[Event] = field(default_factory=list)
    rejects: dict[int, Reject] = field(default_factory=dict)  # By their index in the body.
    ignored: int = 0
    size: int = 0


class BodyDecoder:
    """Decodes a body a batch at a time. `outer_type` is that of the CloudEvent that it is in."""

    def __init__(
        self,
        body: Buffer,
        ingest: Ingest,
        request_id: str,
        default_type: str,
        outer_type: str | None,
        scope: Scope,
    ) -> None:
        self.is_small = len(body) <= SMALL_BODY
        self.is_done = False
        self._body = body
        self._ingest = ingest
        self._request_id = request_id
        self._default_type = default_type
        self._outer_type = outer_type
        self._scope = scope
        self._extents: list[Extent] = []
        self._index = 0

    def locate(self) -> int:
        """Find the events of a large body, before its first batch. Gives their number."""
        self._body = as_utf8(self._body)
        self._extents = _locate(self._body)
        return _checked_count(self._extents)

    def next_batch(self) -> DecodedBatch:
        batch = DecodedBatch()
        if self.is_small:
            items = _split(bytes(self._body), self._ingest.decoder.max_size)
            _checked_count(items)
            for item in items:
                self._decode(item, batch)
        with memoryview(self._body) as body:
            while self._index < len(self._extents) and batch.size < BATCH_SIZE:
                start, end = self._extents[self._index]
                self._decode(bytes(body[start:end]), batch)
        self.is_done = self._index >= len(self._extents)
        return batch

    def _decode(self, item: Any, batch: DecodedBatch) -> None:
        ingest, index, is_text = self._ingest, self._index, isinstance(item, bytes)
        self._index += 1
        try:
            data = ingest.decoder.parse(item) if is_text else item
            data = with_outer_type(data, self._outer_type)
            event = ingest.decode(data, f"{self._request_id}-{index}", None, self._default_type)
            if covers(self._scope, event.service):
                batch.events.append(event)
            else:
                batch.rejects[index] = out_of_scope(self._position(index), self._scope, "service")
            batch.size += max(event_size(event), len(item) if is_text else 0)
        except IgnoredEventError:
            batch.ignored += 1
        except BadEventError as error:
            payload = item if is_text else _encode(item)
            reject = Reject(self._position(index), error.reason, str(error), payload, self._scope)
            batch.rejects[index] = reject
            batch.size += reject_size(reject)

    def _position(self, index: int) -> str:
        return f"http:{self._request_id}:{index}"


def _checked_count(items: Sequence[Any]) -> int:
    if len(items) > MAX_EVENTS_PER_REQUEST:
        raise TooManyEventsError(f"The body has over {MAX_EVENTS_PER_REQUEST:,} events")
    return len(items)


def _locate(body: Buffer) -> list[Extent]:
    """Where the events lie, as `_split` would find them, but without parsing any."""
    start, whole = skip_space(body, 0), [(0, len(body))]
    with suppress(ValueError):
        if body.startswith(b"[", start):
            items = _at_most(array_items(body, start))
            end = items[-1][1] if items else start + 1
            if len(items) > MAX_EVENTS_PER_REQUEST or _LAST_BRACKET.fullmatch(body, end):
                return items
        elif skip_space(body, end_of_value(body, start)) == len(body):
            return whole
    return _json_lines(body) or whole


def _at_most(extents: Iterator[Extent]) -> list[Extent]:
    return list(islice(extents, MAX_EVENTS_PER_REQUEST + 1))


def _split(body: bytes, max_event_size: int) -> Sequence[Any]:
    """Each item is a parsed value, or bytes that are still to be parsed and measured."""
    try:
        whole = parse_json(body)
    except BadEventError as error:
        if error.reason == Reason.TOO_LARGE:  # One event's depth is no fault of the others.
            with suppress(ValueError, RecursionError):
                whole = json.loads(body)
                items = whole if isinstance(whole, list) else [whole]
                return [json.dumps(item).encode() for item in items]
        text = bytes(as_utf8(body))
        return [text[start:end] for start, end in _json_lines(text)] or [body]
    items = whole if isinstance(whole, list) else [whole]
    if len(body) <= max_event_size or len(items) > MAX_EVENTS_PER_REQUEST:
        return items
    return [_encode(item) for item in items]


def _json_lines(body: Buffer) -> list[Extent]:
    """The lines that are not blank, or none if the body is not JSON Lines."""
    all_lines = (line.span() for line in _LINE.finditer(body))
    lines = _at_most(line for line in all_lines if _NOT_SPACE.search(body, *line))
    # In a broken, indented document no line is a whole object, and one error says it best.
    return lines if any(_OBJECT.fullmatch(body, *line) for line in lines) else []


def _encode(item: Any) -> bytes:
    return json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode()
