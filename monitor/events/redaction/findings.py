"""What every rule gives: where a value is, and what it is."""

import re
from collections.abc import Iterator

Finding = tuple[int, int, str, str]  # Start, end, kind, and the value in its canonical form.


def finding_of(match: re.Match[str], kind: str) -> Finding:
    """The match, or its group `value` if the pattern has one."""
    group = "value" if "value" in match.re.groupindex else 0
    return match.start(group), match.end(group), kind, match[group]


def find_matches(pattern: re.Pattern[str], kind: str, text: str) -> Iterator[Finding]:
    return (found for match in pattern.finditer(text) if (found := finding_of(match, kind))[3])


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
