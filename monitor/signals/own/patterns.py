"""The patterns of checks. RE2 takes time linear in the answer, whatever the pattern."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from monitor.events.bounds.pacing import pace_of, paced_search
from monitor.signals.re2_patterns import compile_re2

# At worst RE2 runs each instruction on each byte, and ingest waits for it.
_MOST_INSTRUCTIONS = 5000


@cache
def compile_check(pattern: str) -> Any:
    """Raises `ValueError`."""
    compiled = compile_re2(pattern, case_sensitive=True)
    if compiled.programsize > _MOST_INSTRUCTIONS:
        raise ValueError(
            f"{pattern!r} is too large to run on every answer. Use smaller counts in {{}}"
        )
    return compiled


@dataclass(frozen=True, slots=True)
class PatternCheck:
    must_match: str | None
    must_not_match: str | None

    def passes(self, answer: bytes) -> bool | None:
        """None if a pattern has used up its time."""
        for pattern, is_wanted in ((self.must_match, True), (self.must_not_match, False)):
            if pattern:
                is_found = paced_search(compile_check(pattern), pace_of(pattern), answer)
                if is_found != is_wanted:
                    return None if is_found is None else False
        return True
