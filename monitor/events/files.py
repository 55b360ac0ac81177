"""Rows of a user's file: JSON Lines or a JSON array, plain or gzipped, or standard input."""

import codecs
import gzip
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson

from monitor.errors import UserError
from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    data: dict[str, Any]
    error: str | None = None  # Why the line could not be read; `data` is then empty.

    @property
    def default_id(self) -> str:
        content = orjson.dumps(self.data, option=orjson.OPT_SORT_KEYS, default=str)
        return blake2b(b"%d\0%s" % (self.line, content), digest_size=10).hexdigest()


def read_rows(path: Path) -> Iterator[Row]:
    """Stream the rows. A fault of the whole file is a `UserError`; a bad row has an `error`."""
    try:
        with ExitStack() as stack:
            raw: Any = (
                sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            )
            if raw.peek(2)[:2] == b"\x1f\x8b":
                raw = stack.enter_context(gzip.open(raw))
            if raw.peek(64).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):
                yield from (_row(n, item) for n, item in enumerate(parse_json(raw.read()), 1))
                return
            for number, line in enumerate(raw, 1):
                if line.removeprefix(codecs.BOM_UTF8).strip():
                    try:
                        yield _row(number, parse_json(line))
                    except BadEventError as error:
                        yield Row(number, {}, str(error))
    except (OSError, EOFError, BadEventError) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', '') or error}") from None


def _row(line: int, value: Any) -> Row:
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, "not a JSON object")


def count_rows(path: Path) -> int | None:
    """For a progress bar. None where the file cannot be read twice."""
    return sum(1 for _ in read_rows(path)) if path.is_file() else None
