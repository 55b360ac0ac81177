"""A limit on the tokens spent in any stretch of time."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from monitor.durations import format_duration
from monitor.scoring.judge.errors import JudgeUnavailableError


@dataclass(slots=True)
class Charge:
    tokens: int


class TokenBudget:
    def __init__(
        self, limit: int, period: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.total = 0  # Since the start, whatever the period.
        self._limit = limit
        self._period = period
        self._clock = clock
        self._charges: deque[tuple[float, int]] = deque()
        self._spent = 0
        self._reserved = 0

    @asynccontextmanager
    async def reserve(self, tokens: int) -> AsyncIterator[Charge]:
        """Set aside the most that a request can cost. It costs that unless `Charge` is changed."""
        while self._reserved + tokens > self._left():
            if not self._reserved:
                raise JudgeUnavailableError(
                    f"the judge's token budget is spent: a request may take {tokens:,}, and "
                    f"`judge_token_budget` has {max(self._left(), 0):,} left of {self._limit:,} "
                    f"in {format_duration(self._period)}"
                )
            await asyncio.sleep(0.02)  # Requests under way mostly cost less than they set aside.
        charge = Charge(tokens)
        self._reserved += tokens
        try:
            yield charge
        finally:
            self._reserved -= tokens
            self._charges.append((self._clock(), charge.tokens))
            self._spent += charge.tokens
            self.total += charge.tokens

    def _left(self) -> int:
        while self._charges and self._charges[0][0] <= self._clock() - self._period:
            self._spent -= self._charges.popleft()[1]
        return self._limit - self._spent
