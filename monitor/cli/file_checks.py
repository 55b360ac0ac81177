"""What `score` and `replay` both do about a file's faults."""

import sys
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeVar

from monitor.errors import UserError
from monitor.events.fields import is_missing, read_failed, read_timestamp
from monitor.events.files import file_name
from monitor.events.files.names import listed
from monitor.events.rejects import BadEventError

END_OF_TIME = 32_503_680_000  # The year 3000. As the present, it lets any later time pass.
_WRONG_THROUGHOUT = 1000  # Bad rows at the start, after which no good one is expected.


class _MayBeBad(Protocol):
    @property
    def place(self) -> str: ...

    @property
    def fault(self) -> str | None: ...


_Item = TypeVar("_Item", bound=_MayBeBad)


def with_a_good_row(path: Path, items: Iterator[_Item], wanted: str) -> Iterator[_Item]:
    """The same items. A file that is wrong throughout gets one message, before any work."""
    head = []
    for item in items:
        head.append(item)
        if item.fault is None:
            return chain(head, items)
        if len(head) == _WRONG_THROUGHOUT:
            break
    if not head:
        raise UserError(f"{file_name(path)} has no {wanted}.")
    first = f"{file_name(path)}, {head[0].place}: {head[0].fault}."
    others = f" Nor can the next {counted(len(head) - 1, 'row')} be used." if head[1:] else ""
    raise UserError(first + others)


def is_unanswered(data: Mapping[str, Any]) -> bool:
    """A whole exchange that did not fail, and yet has no answer, not even an empty one."""
    kind = str(data.get("type") or "exchange").strip().lower()
    return (
        kind == "exchange" and is_missing(data.get("answer")) and not read_failed(data.get("error"))
    )


def no_answer(data: Mapping[str, Any]) -> str:
    if "answer" in data:
        return "`answer` is null"
    if "rating" in data:
        return 'there is no `answer`, and a vote needs "type": "feedback"'
    fields = listed(data) or "its fields"
    return f"there is no `answer` among {fields}. Name yours with --map answer=NAME"


def usable_time(data: Mapping[str, Any]) -> float | None:
    try:
        return read_timestamp(data.get("timestamp"), END_OF_TIME)
    except BadEventError:
        return None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def note(text: str) -> None:
    print(text, file=sys.stderr)
