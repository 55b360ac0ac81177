"""Finding the parts of a Protobuf message without parsing it. Bad bytes raise `ValueError`."""

from collections.abc import Iterator
from typing import Any

from monitor.events.bounds.json_text import Buffer
from monitor.events.limits import MAX_ITEMS
from monitor.events.rejects import BadEventError, Reason

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def read_fields(data: Buffer, start: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field's tag, where it starts, where its value does, and where it ends."""
    while start < end:
        tag, value = _read_varint(data, start)
        if tag & 7 == _DELIMITED:
            size, value = _read_varint(data, value)
            after = value + size
        elif tag & 7 == _VARINT:
            after = _read_varint(data, value)[1]
        elif tag & 7 in _FIXED_SIZES:
            after = value + _FIXED_SIZES[tag & 7]
        else:
            raise ValueError("no such type of field")
        if after > end:
            raise ValueError("cut off")
        yield tag, start, value, after
        start = after


def tag_of_message(number: int) -> int:
    return number << 3 | _DELIMITED


def write_message(number: int, message: bytes) -> bytes:
    """A field, of a number under 16, that holds the message."""
    head, size = [tag_of_message(number)], len(message)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + message


def check_messages(data: bytes, descriptor: Any) -> None:
    """Raise `BadEventError` if a message of this type holds over `MAX_ITEMS` others."""
    if len(data) <= 2 * MAX_ITEMS:  # Each takes two bytes at least.
        return
    unread, count = [(descriptor, 0, len(data))], 0
    while unread:
        kind, start, end = unread.pop()
        for tag, _, value, after in read_fields(data, start, end):
            field = kind.fields_by_number.get(tag >> 3) if tag & 7 == _DELIMITED else None
            if field is not None and field.message_type is not None:
                unread.append((field.message_type, value, after))
                if (count := count + 1) > MAX_ITEMS:
                    cause = f"the Protobuf holds more than {MAX_ITEMS:,} messages"
                    raise BadEventError(Reason.TOO_LARGE, cause)


def _read_varint(data: Buffer, place: int) -> tuple[int, int]:
    number = shift = 0
    for byte in data[place : place + 10]:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, place + shift // 7
    raise ValueError("not a number")
