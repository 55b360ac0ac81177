"""Giving a cell's text the type that its field has in JSON.

Text that is not what its field needs stays text, so that whoever reads the field names the fault.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from monitor.events.fields import BLANKS, read_flag
from monitor.events.messages import role_of
from monitor.events.parts import TEXT_PARTS
from monitor.events.rejects import BadEventError
from monitor.files.dialects.names import FLAG_FIELDS, RATIO_FIELDS, squash
from monitor.files.formats.literals import STRING, parse_literal
from monitor.files.rows import BadCellError
from monitor.files.times import DateParser

Convert = Callable[[str], Any]

ID_LISTS = ("retrieved_ids", "candidate_ids", "relevant_ids")
NUMBER_FIELDS = (*RATIO_FIELDS, "latency_ms", "latency_s", "usage", "stars")
_TEXT_LISTS = ("contexts", "reference_contexts", "history")
_NAMES = ("service", "category", "model", "type", "outcome", "rating")
_IDS = ("id", "session_id", "user_id", "trace_id", "span_id", "fingerprint")
_TEXTS = ("query", "answer", "reference", "comment")

_LIST_OF_TEXTS = re.compile(r"""\[\s*\(?(?:u?["']|\{|(?:Document|array|np\.str_)\()""")
_QUOTATION_IN_BRACKETS = re.compile(rf"""\[\s*(?:{STRING})[^]"']*+\]""", re.DOTALL)
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d{1,30}\.?\d*|\.\d+)(?:[eE](?:-\d{1,3}|\+?\d{1,2}))?")
_JSON_NUMBER = re.compile(
    r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE](?:-\d{1,3}|\+?\d{1,2}))?", re.ASCII
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_ONE_COMMA = re.compile(r"-?\d+,\d+(?:[eE](?:-\d{1,3}|\+?\d{1,2}))?")
_SURELY_DECIMAL_COMMA = re.compile(r"(?:0,\d+|\d{4,},\d+|[\d. \xa0]+,(?:\d{1,2}|\d{4,}))\s*%?")
_ID_SEPARATORS = re.compile(r"[,;|\n]")


def uses_decimal_commas(numbers: Iterable[str]) -> bool:
    return any(_SURELY_DECIMAL_COMMA.fullmatch(number.strip()) for number in numbers)


class CellTypes:
    """Converts one file's cells. `decimal_comma` is None where its commas could mean either."""

    def __init__(self, is_table: bool, decimal_comma: bool | None, times: DateParser) -> None:
        self.is_table = is_table
        self._decimal_comma = decimal_comma
        self._times = times

    def converter(self, field: str) -> Convert | None:
        """What to do with text in this field, or in a part such as `usage.input`."""
        root, _, part = field.partition(".")
        if root in NUMBER_FIELDS:
            return lambda text: self._number(text, field)
        if root == "scores":  # Whoever reads it knows each one's range, and names its faults.
            return (lambda text: self._own_score(text, field)) if part else opened
        if field in _TEXT_LISTS:
            return lambda text: self._texts(text, field)
        if field in ID_LISTS or field == "relevant_docs":
            return self._ids
        if field in (*FLAG_FIELDS, "contexts_unknown"):
            return lambda text: _flag(text, field)
        if field in ("labels", "claims", "spans") or root == "required_points":
            return lambda text: _collection(text, field)
        if field in ("service", "category"):
            return _name
        if self.is_table and field in ("query", "answer"):
            return _content_parts
        if not self.is_table or field in _TEXTS:
            return None
        if field == "timestamp":
            return self._times.in_iso_form
        if field in _NAMES or (root == "labels" and part):
            return _name
        if field in _IDS or squash(field).endswith("id"):
            return str.strip
        return _anything

    def _number(self, text: str, field: str) -> Any:
        if _JSON_NUMBER.fullmatch(text) and not self._decimal_comma:
            return _to_number(text)
        plain = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
        if plain in BLANKS:
            return None
        if plain.startswith("{"):
            return _collection(text, field)
        unit = "%" if field in RATIO_FIELDS else "ms" if field.startswith("latency_ms") else ""
        is_percentage = unit == "%" and plain.endswith(unit)
        plain = self._without_commas(plain.removesuffix(unit).strip(), field)
        if not _PLAIN_NUMBER.fullmatch(plain):
            return text
        return float(f"{float(plain) / 100:.15g}") if is_percentage else _to_number(plain)

    def _own_score(self, text: str, field: str) -> Any:
        try:
            return self._number(text, field)
        except BadCellError:
            return text

    def _without_commas(self, text: str, field: str) -> str:
        if field not in RATIO_FIELDS and (grouped := _GROUPED.fullmatch(text)):
            mark = grouped[1]
            if mark in ",." and sum(not character.isdecimal() for character in text) == 1:
                if mark == "," and self._decimal_comma is None:
                    raise BadCellError(
                        f"`{field}` is {text}, which could be {text.replace(',', '')} or "
                        f"{text.replace(',', '.')}. Write one of those"
                    )
                if (mark == ",") == bool(self._decimal_comma):
                    return text.replace(",", ".")
            return text.replace(mark, "").replace(",", ".")
        return text.replace(",", ".") if _ONE_COMMA.fullmatch(text) else text

    def _texts(self, text: str, field: str) -> Any:
        """The list of texts that a cell spells. Other text is one item, however it starts."""
        start = text.strip()
        if self.is_table and start in ("nan", "NaN", "null", "NULL", "None"):
            return None
        is_map = self.is_table and start.startswith("{")
        if is_map or start.startswith(("[", "('", '("', "array(")):
            try:
                value = parse_literal(start)
            except ValueError:
                if _LIST_OF_TEXTS.match(start) and not _QUOTATION_IN_BRACKETS.match(start):
                    raise broken_cell(field, text) from None
            else:
                if isinstance(value, list | dict):
                    return value if isinstance(value, list) else [value]
        return [text] if text else []

    def _ids(self, text: str) -> Any:
        text = text.strip()
        if text.lower() in BLANKS:
            return None
        if text.startswith(("[", "{", "(", "array(")):
            try:
                return parse_literal(text)
            except ValueError:
                if "'" in text or '"' in text or not text.endswith("]"):
                    raise broken_cell("a list of ids", text) from None
                text = text[1:-1]
        elif not self.is_table:
            return [text]
        return [item for part in _ID_SEPARATORS.split(text) if (item := part.strip())]


def _to_number(text: str) -> int | float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _name(text: str) -> str:
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.strip())


def _flag(text: str, field: str) -> Any:
    try:
        return read_flag(text, field)
    except BadEventError:
        return text


def _collection(text: str, field: str) -> Any:
    start = text.strip()
    if start.lower() in BLANKS:
        return None
    if not start.startswith(("[", "{")):
        return text
    try:
        return parse_literal(start)
    except ValueError:
        raise broken_cell(field, text) from None


def _content_parts(text: str) -> Any:
    """The content parts or messages that a cell spells. Any other JSON is the text itself."""
    items = opened(text) if text.startswith("[{") else None
    if type(items) is not list or not all(type(item) is dict for item in items):
        return text
    is_said = any(role_of(item) in (*TEXT_PARTS, "user", "assistant") for item in items)
    has_text = any(key in item for item in items for key in ("text", "content", "parts"))
    return items if is_said and has_text else text


def _anything(text: str) -> Any:
    """Convert a cell of a column that we do not know, if JSON or Python could have printed it."""
    if _JSON_NUMBER.fullmatch(text):
        return _to_number(text)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return opened(text)


def opened(value: Any) -> Any:
    """The list or map that a text spells, or else the value as it is."""
    if type(value) is str and value.lstrip().startswith(("[", "{")):
        try:
            return parse_literal(value)
        except ValueError:
            pass
    return value


def broken_cell(what: str, text: str) -> BadCellError:
    cause = "Excel cut it off at 32,767 characters" if len(text) == 32_767 else "Write it as JSON"
    name = what if " " in what else f"`{what}`"
    return BadCellError(f"{name} starts like a list or a map but is not a whole one. {cause}")
