"""The values that span conventions share: names, JSON in strings, reprs, flattened lists."""

import ast
import re
from collections.abc import Mapping
from itertools import repeat
from typing import Any

from monitor.events import limits
from monitor.events.bounds.json_text import check_values
from monitor.events.messages import text_of
from monitor.events.parsing import clean, parse_json
from monitor.events.rejects import BadEventError

_REPR = re.compile(
    r"\[?<[\w.]+\(.*>\]?\Z"  # <NodeWithScore(node=…)>
    r"|\[?<\S.{0,300} at 0x[0-9a-fA-F]+>"  # <generator object ask at 0x7f3a>
    r"|<(?![A-Z_]+>)[\w.]+(?: [^<>\n]{0,200})?>\Z"  # <generator>, <Response [200]>
    r"|\[?[A-Z]\w*(?:\[[\w, ]+\])?\((?:\w+=|\))"  # StopEvent(result=…
    r"|\w+=(?:['\"\[{]|None |[A-Z]\w*\().*? \w+="  # content='…' additional_kwargs={}
    r"|\[object \w+\]\Z",
    re.DOTALL,
)
# Strings, and between them the two things in a print that Python's parser does not take.
_PRINTED_TOKEN = re.compile(
    r"""(?P<string>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)"""
    r"|<[\w.]+: (?P<enum>'\w*')>|(?<!,) (?=\w+=)"
)
_MAX_PRINTED_CHARACTERS = 100_000  # Python's parser takes far more memory than JSON's.


def name_of(value: Any, limit: int = limits.MAX_ID_CHARACTERS) -> str | None:
    """An id or a label. One that is too long is cut, as the rest of its span is still good."""
    if value is None:
        return None
    text = text_of(str(value) if type(value) in (int, float) else value)
    return text and text.strip()[:limit]


def structured(value: Any) -> Any:
    """A value that may come as it is or as JSON in a string. None if that JSON was cut off."""
    if not isinstance(value, str):
        return None if value is None else clean(value)
    if not value.lstrip().startswith(("{", "[")):
        return value
    try:
        check_values(encoded := value.encode())
        return parse_json(encoded)
    except BadEventError:
        return None if value.lstrip().startswith(('{"', "[{", '["')) else value


def unquoted(text: str) -> str:
    """The string that `text` is the JSON of, or else `text`."""
    quoted = structured(f"[{text}]") if text.startswith('"') else None
    return quoted[0] if isinstance(quoted, list) and len(quoted) == 1 else text


def is_repr(text: str) -> bool:
    """Whether it is how a language prints an object, which no user was shown."""
    return bool(_REPR.match(text))


def unprinted(text: str) -> Any:
    """The data in Python's print of it, with each object as its fields. None if it is no such."""
    if len(text) > _MAX_PRINTED_CHARACTERS or not (text[:2] in ("{'", "['", "[{") or is_repr(text)):
        return None
    text = _PRINTED_TOKEN.sub(lambda found: found["string"] or found["enum"] or ", ", text)
    if re.match(r"\w+=", text):  # Pydantic's str() has the fields alone.
        text = f"_({text})"
    try:
        return clean(_data_in(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError, RecursionError, MemoryError, BadEventError):
        return None


def _data_in(node: ast.expr | None) -> Any:
    match node:
        case ast.Call(args=[], keywords=fields):
            return {str(field.arg).lstrip("_"): _data_in(field.value) for field in fields}
        case ast.Dict(keys=keys, values=values):
            return {str(_data_in(k)): _data_in(v) for k, v in zip(keys, values, strict=True)}
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_data_in(item) for item in items]
        case ast.Constant(value=str() | float() | None as value):
            return value
        case ast.Constant(value=int() as number) if number < 2**63:
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            return -_data_in(node.operand)
    raise ValueError("not plain data")


def flattened(attributes: Mapping[str, Any], prefix: str) -> dict[int, dict[str, Any]]:
    """The items of a list written as `prefix.N.key`, in the order of N as a number."""
    items: dict[int, dict[str, Any]] = {}
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            if index.isascii() and index.isdecimal() and len(index) < 7:
                items.setdefault(int(index), {})[rest] = value
    return dict(sorted(items.items())) if len(items) > 1 else items


def has_key_under(attributes: Mapping[str, Any], prefixes: tuple[str, ...]) -> bool:
    return any(map(str.startswith, attributes, repeat(prefixes)))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
