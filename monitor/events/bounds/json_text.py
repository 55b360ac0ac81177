"""Finding the parts of JSON without parsing it, which can take fifty times its size in memory.

Only brackets and strings are looked at, so the parts may still be wrong inside. Where even those
are wrong, these raise `ValueError`.
"""

import json
import re
from collections.abc import Iterator

from monitor.events.limits import MAX_VALUES
from monitor.events.rejects import BadEventError, Reason

Buffer = bytes | bytearray
Extent = tuple[int, int]

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_FLAT = _STRING + rb'[^"\[\]{}]*+|[^"\[\]{}]++'
_STRINGS = re.compile(_STRING + b"?", re.DOTALL)
_SCALAR = re.compile(_STRING + rb'|[^\s",:\[\]{}]++', re.DOTALL)
# Passes over two levels of brackets too, which saves most turns of the loop.
_UP_TO_A_BRACKET = re.compile(
    rb"(?:%b|[\[{](?:%b|[\[{](?:%b)*+[\]}])*+[\]}])*+[\[\]{}]" % (_FLAT, _FLAT, _FLAT), re.DOTALL
)
_KEY = re.compile(rb"(%b)\s*+:\s*+" % _STRING, re.DOTALL)
_SPACE = re.compile(rb"\s*+")


def check_values(text: bytes) -> None:
    """Raise `BadEventError` if parsing it would make over `MAX_VALUES` values."""
    if len(text) <= 2 * MAX_VALUES or _marks(text) <= MAX_VALUES:
        return
    structure, strings = _STRINGS.subn(b"", text, 2 * MAX_VALUES)  # A value may have a key.
    if strings == 2 * MAX_VALUES or _marks(structure) > MAX_VALUES:
        raise BadEventError(Reason.TOO_LARGE, f"the JSON has more than {MAX_VALUES:,} values")


def _marks(text: bytes) -> int:
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def as_utf8(text: Buffer) -> Buffer:
    """Without a byte order mark, and not in UTF-16. It stays as it is if it cannot be decoded."""
    if (encoding := json.detect_encoding(bytes(text[:4]))) == "utf-8":
        return text
    if encoding == "utf-8-sig":
        return text[3:]
    try:
        return text.decode(encoding).encode()
    except UnicodeDecodeError:
        return text


def skip_space(text: Buffer, place: int) -> int:
    return _match(_SPACE, text, place).end()


def end_of_value(text: Buffer, start: int) -> int:
    if text[start : start + 1] not in (b"[", b"{"):
        return _match(_SCALAR, text, start).end()
    depth, place = 1, start + 1
    while depth:
        place = _match(_UP_TO_A_BRACKET, text, place).end()
        depth += 1 if text[place - 1] in b"[{" else -1
    return place


def array_items(text: Buffer, start: int) -> Iterator[Extent]:
    """Where each item lies, of the array that starts here."""
    place = _first(text, start, b"[", b"]")
    while place is not None:
        end = end_of_value(text, place)
        yield place, end
        place = _next(text, end, b"]")


def object_members(text: Buffer, start: int) -> Iterator[tuple[bytes, Extent]]:
    """Each key, in its quotes, and where its value lies, of the object that starts here."""
    place = _first(text, start, b"{", b"}")
    while place is not None:
        key = _match(_KEY, text, place)
        end = end_of_value(text, key.end())
        yield bytes(key[1]), (key.end(), end)
        place = _next(text, end, b"}")


def _first(text: Buffer, start: int, opening: bytes, closing: bytes) -> int | None:
    if not text.startswith(opening, start):
        raise ValueError("another kind of value")
    place = skip_space(text, start + 1)
    return None if text.startswith(closing, place) else place


def _next(text: Buffer, end: int, closing: bytes) -> int | None:
    place = skip_space(text, end)
    if text.startswith(closing, place):
        return None
    if not text.startswith(b",", place):
        raise ValueError("no comma")
    return skip_space(text, place + 1)


def _match(pattern: re.Pattern[bytes], text: Buffer, place: int) -> re.Match[bytes]:
    if (match := pattern.match(text, place)) is None:
        raise ValueError("not JSON")
    return match
