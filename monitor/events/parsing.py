"""From bytes to JSON values whose strings are safe to store."""

import json
import re
from typing import Any

import orjson

from monitor.events.limits import MAX_NESTING
from monitor.events.rejects import BadEventError, Reason

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ALL_BUT_MARKS = bytes(byte for byte in range(256) if byte not in b"{[\\")


def parse_json(payload: bytes) -> Any:
    """Parse one JSON value. NUL and lone surrogates, which databases refuse, become U+FFFD."""
    try:
        value = orjson.loads(payload)
    except orjson.JSONDecodeError:
        return _clean_in_place(_parse_leniently(payload))
    if _has_rounded_id(value):
        del value  # It may be large.
        return _clean_in_place(_parse_leniently(payload))
    # Walking the value costs more than parsing it, so one pass over the bytes rules that out.
    marks = payload.translate(None, _ALL_BUT_MARKS)
    escapes = marks.count(b"\\")
    could_nest_deeply = len(marks) - escapes > MAX_NESTING
    has_nul = escapes and b"\\u0000" in payload
    return _clean_in_place(value) if could_nest_deeply or has_nul else value


def clean(value: Any, depth: int = 0) -> Any:
    """A copy of a JSON value with storable strings. Raises if it nests too deeply."""
    if isinstance(value, str):
        is_plain = value.isascii() and "\0" not in value
        return value if is_plain else _UNSTORABLE.sub("\ufffd", value)
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_NESTING:
        raise _too_deep()
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    return {clean(key): clean(item, depth + 1) for key, item in value.items()}


def _clean_in_place(value: Any, depth: int = 0) -> Any:
    """As `clean`, without the memory for a copy."""
    if type(value) not in (dict, list):
        return clean(value)
    if depth >= MAX_NESTING:
        raise _too_deep()
    if type(value) is list:
        for index, item in enumerate(value):
            value[index] = _clean_in_place(item, depth + 1)
        return value
    cleaned = {clean(key): _clean_in_place(item, depth + 1) for key, item in value.items()}
    value.clear()
    return cleaned


def _has_rounded_id(value: Any) -> bool:
    """orjson reads an integer past 64 bits as a float, which makes neighbouring ids one."""
    if type(value) is dict:
        return type(value.get("id")) is float
    return type(value) is list and any(
        type(item) is dict and type(item.get("id")) is float for item in value
    )


def _parse_leniently(payload: bytes) -> Any:
    """Python's own encoder writes NaN and lone surrogates, and Windows a mark or UTF-16."""
    try:
        return json.loads(payload)
    except UnicodeDecodeError as error:
        cause = f"byte {error.start} is not UTF-8; encode the JSON as UTF-8"
        raise BadEventError(Reason.NOT_UTF8, cause) from None
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise BadEventError(Reason.NOT_JSON, cause) from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise BadEventError(Reason.TOO_LARGE, "a number has thousands of digits") from None


def _too_deep() -> BadEventError:
    return BadEventError(Reason.TOO_LARGE, f"the JSON nests more than {MAX_NESTING} levels deep")
