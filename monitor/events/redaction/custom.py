"""The user's own patterns. They may backtrack, and `regex`, unlike `re`, can be interrupted."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

import regex

from monitor.events.bounds.pacing import pace_of
from monitor.events.redaction.findings import Finding, finding_of
from monitor.events.schema import Content

WITHHELD = "[Not kept: a pattern in redact_patterns took too long on this text.]"

_FREE_SECONDS = 0.002
_FREE_SECONDS_A_CHARACTER = 1e-6

# To `re`, a brace that starts no count and a bracket in a set are plain characters. `regex` would
# read `{e}` as an inexact match and `[:alpha:]` as a class. The other tokens are stepped over.
_TOKEN = re.compile(
    r"\\N\{[^}]*\} | \\. | \{(?:\d+|\d*,\d*)\} | \(\?\#[^)]*\)"
    r"| \[(?P<set>\^?\]?(?:\\.|[^\]\\])*+)\] | (?P<brace>\{)",
    re.VERBOSE | re.DOTALL,
)
_IN_SET = re.compile(r"(\\.)|\[", re.DOTALL)


@dataclass(frozen=True)
class CustomRule:
    pattern: str
    compiled: Any = field(compare=False)

    @classmethod
    def create(cls, pattern: str) -> "CustomRule":
        """From a pattern in the syntax of Python's `re`."""
        return cls(pattern, regex.compile(_TOKEN.sub(_as_re_reads_it, pattern), regex.VERSION0))

    def find(self, kind: str, text: str) -> list[Finding] | None:
        """None if it ran out of time. A pattern in debt still gets the time for an easy text."""
        pace, started = pace_of(self.pattern), time.thread_time()
        free = _FREE_SECONDS + _FREE_SECONDS_A_CHARACTER * len(text)
        limit = timeout = free + max(0, pace.credit())
        while time.thread_time() - started < limit / 2:
            try:
                # Giving up the GIL for each match would mean waiting to get it back.
                matches = list(self.compiled.finditer(text, timeout=timeout, concurrent=False))
            except TimeoutError:  # Its clock also runs while this thread does not.
                timeout *= 1.5
                continue
            pace.charge(time.thread_time() - started - free)
            return [found for match in matches if (found := finding_of(match, kind))[3]]
        pace.charge(time.thread_time() - started)
        pace.warn(
            "A pattern in `redact_patterns` took too long, so a text was not kept or scored. "
            "Simplify it: avoid a repeat inside a repeat.",
            name=kind.lower(),
        )
        return None


def is_withheld(content: Content) -> bool:
    """Whether a text that the scorer needs is missing for this reason."""
    return WITHHELD in (content.query, content.answer, *(one.text for one in content.contexts))


def _as_re_reads_it(token: re.Match[str]) -> str:
    if token["brace"]:
        return r"\{"
    if token["set"] is None:
        return token[0]
    return "[" + _IN_SET.sub(lambda part: part[1] or r"\[", token["set"]) + "]"
