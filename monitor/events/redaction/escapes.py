"""Looking behind the escapes of JSON, URLs, HTML and Markdown, and finding the way back."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from monitor.events.redaction.findings import Finding

Finder = Callable[[str], Iterable[Finding]]

_ENTITIES = {"commat": "@", "nbsp": " ", "plus": "+", "quot": '"', "amp": "&"}


@dataclass(frozen=True)
class Escaping:
    """Escapes that each stand for one character."""

    pattern: re.Pattern[str]
    character: Callable[[re.Match[str]], str]

    def find_behind(self, text: str, find: Finder) -> list[Finding] | None:
        """What `find` gives for the unescaped text, at its places in `text`. None if none is."""
        plain, count = self.pattern.subn(self.character, text)
        if not count:
            return None
        if not (found := list(find(plain))):
            return []
        # Each escape's place in `plain`, and the length lost up to it.
        places, shifts = array("q"), array("q", [0])
        for escape in self.pattern.finditer(text):
            places.append(escape.start() - shifts[-1])
            shifts.append(shifts[-1] + len(escape[0]) - 1)

        def in_text(place: int) -> int:
            return place + shifts[bisect_left(places, place)]

        return [(in_text(start), in_text(end), kind, value) for start, end, kind, value in found]


def _entity(escape: re.Match[str]) -> str:
    if escape[3]:
        return _ENTITIES[escape[3]]
    return chr(int(escape[1]) if escape[1] else int(escape[2], 16))


BACKSLASHES = Escaping(
    re.compile(r"\\(?:u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|([/_.+@()-])|[nrt])"),
    lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[2] or "\n",
)
# A URL inside a URL is encoded twice.
PERCENTS = Escaping(
    re.compile(r"%(?:25)?(0[9aAdD]|[2-7][0-9a-fA-F])"), lambda escape: chr(int(escape[1], 16))
)
ENTITIES = Escaping(
    re.compile(rf"&(?:#([0-9]{{2,4}})|#[xX]([0-9a-fA-F]{{2,3}})|({'|'.join(_ENTITIES)}));"), _entity
)
