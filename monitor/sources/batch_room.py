"""The memory for requests that are decoded and not yet stored."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Protocol, TypeVar

from monitor.events.bounds.sizes import BATCH_SIZE


class Batch(Protocol):
    size: int


B = TypeVar("B", bound=Batch)


class BatchRoom:
    """Lets requests decode one at a time and in turn, each a batch, while few others are held.

    A request that has been read waits here and is never refused, as part of it may be stored.
    """

    def __init__(self) -> None:
        self._held = 0
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def holding(self, decode: Callable[[], Awaitable[B]]) -> AsyncIterator[B]:
        """The batch that `decode` gives. Let go of its items before the block ends."""
        async with self._turn:
            while self._held > BATCH_SIZE // 2:
                self._freed.clear()
                await self._freed.wait()
            batch = await decode()
            self._held += batch.size
        try:
            yield batch
        finally:
            self._held -= batch.size
            self._freed.set()
