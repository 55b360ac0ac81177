"""Where each partition is read from. `start_from` is for a new group alone.

A group that has lost its place resumes at the oldest record that is there, and reports the gap.
Left to itself, aiokafka would jump to `start_from` in silence.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from aiokafka.errors import (
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from monitor.phrasing import counted
from monitor.pipeline.metrics.catalog import KafkaMetrics
from monitor.pipeline.runtime import Runtime
from monitor.sources.kafka.offsets import OffsetCommitter
from monitor.sources.kafka.settings import KafkaSettings
from monitor.sources.kafka.topic_ids import describe_topics
from monitor.store.database import StoreUnavailableError
from monitor.store.events.partitions import Partition, Topic, load_partitions, save_partitions

log = structlog.get_logger(__name__)

# What a poll raises until `Positions.settle` has put the partition in its place.
POSITION_ERRORS = (NoOffsetForPartitionError, OffsetOutOfRangeError)

_DESCRIBE_SECONDS = 2.0
_SETTLE_SECONDS = 20.0
_CAUSES = {
    "deleted": "the broker deleted {missed} before they were read",
    "recreated": "the topic was deleted and created again, so what was unread in it is lost",
    "truncated": "it now ends before the group's offset, so the broker has lost records",
    "offset_lost": "the group's offset is gone, so records may have expired unread",
}


@dataclass(frozen=True)
class Move:
    offset: int
    gap: str | None = None  # A key of `_CAUSES`.
    missed: int = 0  # Offsets that are known to have been passed over.


def find_gap(
    position: int | None, is_refused: bool, start: int, read_as: Topic | None, topic: Topic
) -> Move | None:
    """The move for a group that has lost its place. `read_as` is the topic that it last read."""
    if read_as and _is_another(read_as, topic):
        return Move(start, "recreated", missed=start)
    if position is None:
        return Move(start, "offset_lost") if read_as else None
    if position < start:
        return Move(start, "deleted", missed=start - position)
    return Move(start, "truncated") if is_refused else None


def _is_another(one: Topic, other: Topic) -> bool:
    return bool(one.id and other.id and one.id != other.id)


class Positions:
    """Places the partitions of each of the source's consumers in turn."""

    def __init__(self, runtime: Runtime, settings: KafkaSettings, metrics: KafkaMetrics) -> None:
        self._runtime = runtime
        self._settings = settings
        self._metrics = metrics
        self._young_topics: set[str] = set()  # Created since we started: all of them is new.
        self._first_ends: dict[Any, int] = {}
        self.start_over()
        for topic in settings.input_topics:
            metrics.missed.labels(topic)
            for reason in _CAUSES:
                metrics.gaps.labels(topic, reason)

    def note_missing(self, topics: list[str]) -> None:
        self._young_topics.update(topics)

    def start_over(self) -> None:
        """Call it for each new consumer."""
        self._topics: dict[str, Topic] | None = None
        self._settled = 0  # The last assignment that was put in its place.
        self._refused: dict[Any, int | None] = {}
        self._just_moved: set[Any] = set()

    async def have_topics_changed(self, consumer: Any) -> bool:
        """Whether one was deleted, created or given partitions since this consumer first looked."""
        with suppress(KafkaError, TimeoutError):  # One broker that is away is no outage.
            async with asyncio.timeout(_DESCRIBE_SECONDS):
                _, topics = await self._describe(consumer)
            return topics != self._topics
        return False

    async def _describe(self, consumer: Any) -> tuple[str, dict[str, Topic]]:
        cluster, topics = await describe_topics(consumer, self._settings.input_topics)
        if self._topics is None:
            self._topics = topics
        return cluster, topics

    def note_error(self, error: Any) -> None:
        """Note one of `POSITION_ERRORS`. A poll can still raise one from before a move."""
        is_out_of_range = isinstance(error, OffsetOutOfRangeError)
        refused = error.args[0] if is_out_of_range else {error.args[0]: None}
        for key, offset in refused.items():
            if key in self._just_moved:
                self._just_moved.remove(key)
            else:
                self._refused[key] = offset

    async def settle(self, consumer: Any, offsets: OffsetCommitter) -> bool:
        """Put each assigned partition in its place. Call it before each poll, with nothing in hand.

        After False, poll without reading for a while and call it again.
        """
        if self._settled == offsets.assignments and not self._refused:
            return True
        assignment = offsets.assignments
        try:
            async with asyncio.timeout(_SETTLE_SECONDS):
                is_done = await self._settle(consumer, offsets, assignment)
        except (StoreUnavailableError, IllegalStateError, TimeoutError):
            return False
        except KafkaError as error:
            if error.retriable:
                return False
            raise
        if is_done:
            self._settled, self._refused = assignment, {}
        return is_done

    async def _settle(self, consumer: Any, offsets: OffsetCommitter, assignment: int) -> bool:
        """The order is safe in a crash: commit the offset, then note whose offset it is."""
        database, group = self._runtime.database, self._settings.group
        cluster, topics = await self._describe(consumer)
        ours = list(consumer.assignment())
        if not ours or any(key.topic not in topics for key in ours):
            return not ours
        committed = await asyncio.gather(*map(consumer.committed, ours))
        starts, ends = await consumer.beginning_offsets(ours), await consumer.end_offsets(ours)
        self._first_ends = ends | self._first_ends  # "Latest" must not slip while we wait.
        known = await database.read(load_partitions, cluster, group)
        moves = {}
        for key, offset in zip(ours, committed, strict=True):
            topic = topics[key.topic]
            position = None if offset is None else await consumer.position(key)
            is_refused = self._refused.get(key) == position
            if move := find_gap(position, is_refused, starts[key], known.get(key), topic):
                moves[key] = move
            elif position is None:
                is_whole = self._reads_whole(key, known)
                moves[key] = Move(starts[key] if is_whole else self._first_ends[key])
        if not await offsets.move_to({key: one.offset for key, one in moves.items()}, assignment):
            return False
        if new := {key: topics[key.topic] for key in ours if known.get(key) != topics[key.topic]}:
            await database.write(save_partitions, cluster, group, new)
        for key, move in moves.items():
            if key in consumer.assignment():
                consumer.seek(key, move.offset)
                self._just_moved.add(key)
            self._report(key, move)
        return True

    def _reads_whole(self, key: Any, known: Mapping[Partition, Topic]) -> bool:
        """Whether a partition that the group has never read is read from its oldest record."""
        if self._settings.start_from == "earliest" or key.topic in self._young_topics:
            return True
        earlier = [one for (name, _), one in known.items() if name == key.topic]
        return any(key.partition >= one.partition_count for one in earlier)

    def _report(self, key: Any, move: Move) -> None:
        if move.gap is None:
            return
        self._metrics.gaps.labels(key.topic, move.gap).inc()
        self._metrics.missed.labels(key.topic).inc(move.missed)
        self._metrics.last_gap.labels(key.topic, move.gap).set(self._runtime.clock())
        cause = _CAUSES[move.gap].format(missed=counted(move.missed, "record"))
        log.error(
            f"There is a gap in partition {key.partition} of {key.topic}: {cause}. "
            f"Resuming at the oldest record that is there, at offset {move.offset}.",
            reason=move.gap,
            missed=move.missed,
        )
