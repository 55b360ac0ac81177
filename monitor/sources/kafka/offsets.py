"""Committing offsets beside the reading, which does not wait for them."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRebalanceListener
from aiokafka.errors import KafkaError

_COMMIT_SECONDS = 3.0
_RETRY_SECONDS = 1.0


class OffsetCommitter(ConsumerRebalanceListener):  # type: ignore[misc]
    """Commits what is stored. A lost commit only makes records come again, to no effect."""

    def __init__(self, consumer: Any, on_revoked: Callable[[], None]) -> None:
        self.assignments = 0  # How many the group has given us.
        self.is_rebalancing = False  # The consumer still names the partitions that it gave up.
        self._consumer = consumer
        self._on_revoked = on_revoked
        self._stored: dict[Any, int] = {}
        self._committed: dict[Any, int] = {}
        self._changed = asyncio.Event()
        self._assigned = asyncio.Event()
        self._committing = asyncio.Lock()

    @property
    def has_joined(self) -> bool:
        return self.assignments > 0

    def note_stored(self, offsets: Mapping[Any, int]) -> None:
        """Note that everything before these offsets is in the store."""
        self._stored.update(offsets)
        self._changed.set()

    async def note_positions(self) -> None:
        """Note the consumer's positions as stored, when no record is in hand.

        This passes a transaction's marker, which tools that watch the group would take for lag,
        and fixes the start of a group that began at `latest`.
        """
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(_RETRY_SECONDS):
                for partition in self._consumer.assignment():
                    self.note_stored({partition: await self._consumer.position(partition)})

    async def wait_for_assignment(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._assigned.wait(), seconds)
        self._assigned.clear()

    async def commit_forever(self) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            while not await self.commit():  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_SECONDS)

    async def commit(self) -> bool:
        """Commit now. False if it failed, or must wait until the group has settled.

        During a rebalance a commit would carry the old generation. aiokafka answers the broker's
        refusal by joining again, which starts the next rebalance, and so on for ever.
        """
        async with self._committing:
            return not self.is_rebalancing and await self._send()

    async def move_to(self, offsets: Mapping[Any, int], assignment: int) -> bool:
        """Commit these offsets, even backwards. False if it failed or the assignment is over."""
        async with self._committing:
            if self.is_rebalancing or self.assignments != assignment:
                return False
            self._stored.update(offsets)
            self._committed = {key: n for key, n in self._committed.items() if key not in offsets}
            return not offsets or await self._send()

    async def _send(self) -> bool:
        ours = self._consumer.assignment()
        self._stored = {key: offset for key, offset in self._stored.items() if key in ours}
        offsets = dict(self._stored.items() - self._committed.items())
        if not offsets:
            return True
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(_COMMIT_SECONDS):  # aiokafka would retry for ever.
                await self._consumer.commit(offsets)
            self._committed |= offsets
            return True
        return False

    async def on_partitions_revoked(self, revoked: object) -> None:
        self.is_rebalancing = True
        self._on_revoked()
        async with self._committing:
            await self._send()
            self._stored, self._committed = {}, {}

    def on_partitions_assigned(self, assigned: object) -> None:
        self.assignments += 1
        self.is_rebalancing = False
        self._assigned.set()
