"""Keeping a slow pattern from holding up ingest. RE2 is linear, but a large pattern costs more."""

import time
from dataclasses import dataclass
from functools import cache

from monitor.signals.own.patterns import PatternCheck

_FREE_SECONDS = 0.001  # For each answer. Ordinary patterns take a few microseconds.
_SHARE_OF_TIME = 0.05  # That a check may use beyond that.
_MOST_OWED_SECONDS = 0.5


@dataclass
class PacedCheck:
    check: PatternCheck
    owed: float = 0
    run_at: float = 0

    def passes(self, answer: bytes) -> bool | None:
        """None while it has used up its time."""
        now = time.monotonic()
        self.owed, self.run_at = max(0, self.owed - _SHARE_OF_TIME * (now - self.run_at)), now
        if self.owed > _MOST_OWED_SECONDS:
            return None
        started = time.thread_time()
        passes = self.check.passes(answer)
        self.owed += max(0, time.thread_time() - started - _FREE_SECONDS)
        return passes


@cache
def paced(check: PatternCheck) -> PacedCheck:
    """One for the process, however many services have the check."""
    return PacedCheck(check)
