"""Keeping a user's slow pattern from holding up everything else.

RE2 is linear, but at worst it runs each of a pattern's instructions on each byte of a text.
"""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import structlog

log = structlog.get_logger(__name__)

_FREE_SECONDS = 0.001  # For each text. Ordinary patterns take a few microseconds.
_SHARE_OF_TIME = 0.05  # That the slow patterns together may use beyond that.
_MOST_OWED_SECONDS = 0.5
_MOST_STEPS_UNWATCHED = 20_000_000  # Instructions times bytes: about a tenth of a second.
_SECONDS_BETWEEN_LOGS = 60


@dataclass(eq=False)
class Pace:
    """One pattern's account of the processor time that it has used beyond what is free."""

    owed: float = 0
    settled_at: float = field(default_factory=time.monotonic)
    logged_at: float | None = None

    def credit(self) -> float:
        """The seconds that it may use now. None are left at 0 or below."""
        now, sharing = time.monotonic(), max(1, len(_overdrawn))
        self.owed = max(0, self.owed - _SHARE_OF_TIME / sharing * (now - self.settled_at))
        self.settled_at = now
        if not self.owed:
            _overdrawn.discard(self)
        return _MOST_OWED_SECONDS / sharing - self.owed

    def charge(self, seconds: float) -> None:
        if seconds > _FREE_SECONDS:
            self.owed += seconds - _FREE_SECONDS
            if self.credit() <= 0:
                _overdrawn.add(self)

    def warn(self, message: str, **about: str) -> None:
        now = time.monotonic()
        if self.logged_at is None or now - self.logged_at > _SECONDS_BETWEEN_LOGS:
            self.logged_at = now
            log.warning(message, **about)


_overdrawn: set[Pace] = set()
_watched = ThreadPoolExecutor(1, "patterns")
_left_running: set[Future[bool]] = set()


@cache
def pace_of(pattern: str) -> Pace:
    """One for the process, however many services have the pattern."""
    return Pace()


def paced_search(compiled: Any, pace: Pace, text: bytes) -> bool | None:
    """Whether an RE2 pattern is in the text. None if it has used up its time."""
    if (credit := pace.credit()) <= 0:
        return None
    if compiled.programsize * len(text) <= _MOST_STEPS_UNWATCHED:
        return _search(compiled, pace, text)
    # RE2 cannot be interrupted, but it can be left to finish in another thread.
    if _left_running:
        return None
    search = _watched.submit(_search, compiled, pace, text)
    try:
        return search.result(credit)
    except TimeoutError:
        _left_running.add(search)
        search.add_done_callback(_left_running.discard)
        return None


def _search(compiled: Any, pace: Pace, text: bytes) -> bool:
    started = time.thread_time()
    is_found = compiled.search(text) is not None
    pace.charge(time.thread_time() - started)
    return is_found
