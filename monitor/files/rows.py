"""What goes into the reader, and what comes out."""

import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import orjson

from monitor.progress import Notify

Fields = dict[str, Any]
# A line number with the fields as the file names them, or with why they cannot be read.
RawRecord = tuple[int, Fields | str]
FromPrompt = bool | Callable[[str], bool]


class BadFileError(Exception):
    """A fault of the whole file. The reader adds the file's name."""


class BadCellError(Exception):
    """A fault of one row. The message never quotes the users' text."""


@dataclass(slots=True)
class Row:
    line: int
    data: Fields
    error: str | None = None  # Why the row could not be read.
    number: int = 0  # Counts rows from 1, so that titles and blank lines do not shift it.
    shares_line: bool = False

    @property
    def type(self) -> str:
        return str(self.data.get("type") or "exchange").strip().lower()

    @property
    def place(self) -> str:
        return f"line {self.line}, item {self.number}" if self.shares_line else f"line {self.line}"

    @property
    def default_id(self) -> str:
        try:
            content = orjson.dumps(self.data, option=orjson.OPT_SORT_KEYS)
        except orjson.JSONEncodeError:  # An integer of more than 64 bits.
            content = json.dumps(self.data, sort_keys=True).encode()
        return blake2b(b"%d\0%s" % (self.number, content), digest_size=10).hexdigest()


def to_standard_error(note: str) -> None:
    print(note, file=sys.stderr)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left at its default is detected."""

    dialect: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)  # `--map`: our field, their path.
    encoding: str | None = None
    sheet: str | None = None
    # The settings of these names. They describe a team's events, and other files pass them by.
    mapping: Mapping[str, str] = field(default_factory=dict)
    type_mapping: Mapping[str, str] = field(default_factory=dict)
    notify: Notify = to_standard_error  # Told what was detected or left out.
    # The setting of this name, for files of traces. It may go by the service.
    contexts_from_prompt: FromPrompt = False
    default_service: str | None = None  # For rows that name none.
