"""Cutting an OTLP export into small exports, which can be decoded one at a time.

Traces and logs both have three levels: resources, their scopes, and the scopes' records.
"""

from array import array
from collections.abc import Iterator
from itertools import chain, islice
from typing import Protocol

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from monitor.events.bounds import json_text, protobuf_wire
from monitor.events.bounds.json_text import Buffer, Extent
from monitor.events.limits import MAX_ITEMS
from monitor.events.rejects import BadEventError, Reason

PART_SIZE = 128 * 2**10

_RECORDS = 2  # The depth at which an export's children are spans or log records.
_FIELD_NUMBERS = (1, 2, 2)
_JSON_KEYS = {
    False: ("resourceSpans resource_spans", "scopeSpans scope_spans", "spans"),
    True: ("resourceLogs resource_logs", "scopeLogs scope_logs", "logRecords log_records"),
}


def split_export(payload: Buffer, is_json: bool, holds_logs: bool) -> Iterator[bytes]:
    """Exports of about `PART_SIZE`, or of one larger record, with all records between them.

    Raises `BadEventError` if it is none.
    """
    if len(payload) <= PART_SIZE:
        yield bytes(payload)
        return
    try:
        if not is_json:
            yield from _split(_Protobuf(), payload, (0, len(payload)), 0, PART_SIZE)
            return
        payload = json_text.as_utf8(payload)
        whole = json_text.skip_space(payload, 0), len(payload)
        if json_text.skip_space(payload, json_text.end_of_value(payload, whole[0])) < whole[1]:
            raise ValueError("more follows")
        yield from _split(_Json(holds_logs), payload, whole, 0, PART_SIZE)
    except ValueError:
        if is_json:
            cause = "not an OTLP export: it must be one JSON object, with lists of objects"
            raise BadEventError(Reason.WRONG_SHAPE, cause) from None
        cause = "not an OTLP export in protobuf; Jaeger and Zipkin encodings are not read"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause) from None


def check_part(part: bytes, is_json: bool, holds_logs: bool, max_size: int) -> None:
    """Raise `BadEventError` if the part is one record that is too large to decode."""
    if len(part) > max(max_size, 3 * PART_SIZE):
        cause = f"a span or log record is over twice `max_event_size` ({max_size:,} bytes)"
        raise BadEventError(Reason.TOO_LARGE, cause)
    if is_json:
        return json_text.check_values(part)
    request = ExportLogsServiceRequest if holds_logs else ExportTraceServiceRequest
    try:
        protobuf_wire.check_messages(part, request.DESCRIPTOR)
    except ValueError:
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, "a record is not OTLP's protobuf") from None


class _Encoding(Protocol):
    def children(
        self, data: Buffer, message: Extent, depth: int, rest: bytearray
    ) -> Iterator[Extent]:
        """Where a message's children lie. Its other fields are added to `rest`."""

    def write(self, rest: bytes, children: list[bytes], depth: int) -> bytes: ...


class _Protobuf:
    def children(
        self, data: Buffer, message: Extent, depth: int, rest: bytearray
    ) -> Iterator[Extent]:
        wanted = protobuf_wire.tag_of_message(_FIELD_NUMBERS[depth])
        for tag, start, value, end in protobuf_wire.read_fields(data, *message):
            if tag == wanted:
                yield value, end
            else:
                rest += data[start:end]

    def write(self, rest: bytes, children: list[bytes], depth: int) -> bytes:
        number = _FIELD_NUMBERS[depth]
        return b"".join([rest, *(protobuf_wire.write_message(number, one) for one in children)])


class _Json:
    def __init__(self, holds_logs: bool) -> None:
        self._keys = [
            [f'"{key}"'.encode() for key in keys.split()] for keys in _JSON_KEYS[holds_logs]
        ]

    def children(
        self, data: Buffer, message: Extent, depth: int, rest: bytearray
    ) -> Iterator[Extent]:
        for key, (start, end) in json_text.object_members(data, message[0]):
            if key not in self._keys[depth]:
                rest += b"%b:%b," % (key, bytes(data[start:end]))
            elif not data.startswith(b"null", start):
                yield from json_text.array_items(data, start)

    def write(self, rest: bytes, children: list[bytes], depth: int) -> bytes:
        return b"{%b%b:[%b]}" % (rest, self._keys[depth][0], b",".join(children))


def _split(
    encoding: _Encoding, data: Buffer, message: Extent, depth: int, size: int
) -> Iterator[bytes]:
    """Copies of the message, each with some of its children."""
    other_fields = bytearray()
    found = islice(encoding.children(data, message, depth, other_fields), MAX_ITEMS + 1)
    places = array("q", chain.from_iterable(found))
    if len(places) > 2 * MAX_ITEMS:
        cause = f"a list in the export has more than {MAX_ITEMS:,} items; send it in parts"
        raise BadEventError(Reason.TOO_LARGE, cause)
    rest = bytes(other_fields)
    other_fields.clear()
    size = max(size, len(rest))  # What each copy repeats must not outweigh what it adds.
    group: list[bytes] = []
    filled = 0
    for start, end in zip(places[::2], places[1::2], strict=True):
        if group and filled + end - start > size:
            yield encoding.write(rest, group, depth)
            group, filled = [], 0
        if end - start > size and depth < _RECORDS:
            for inner in _split(encoding, data, (start, end), depth + 1, size):
                yield encoding.write(rest, [inner], depth)
        else:
            group.append(bytes(memoryview(data)[start:end]))
            filled += end - start + 2
    if group or not places:
        yield encoding.write(rest, group, depth)
