"""One batch of Kafka records, on its way to the store."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from monitor.events.bounds.sizes import BATCH_SIZE, event_size, reject_size
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.schema import Event
from monitor.events.traces.spans import Span
from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.pipeline.runtime import Runtime
from monitor.sources.exports import ExportDecoder
from monitor.sources.kafka.records import decode_records, is_json_export, position_of
from monitor.sources.kafka.registry.client import RegistryUnavailableError
from monitor.sources.kafka.registry.conversion import RecordConverter

# Then the size of the batch is checked, and scrapes and heartbeats get the event loop.
_RECORDS_PER_TURN = 100
_BYTES_PER_TURN = 256 * 2**10


@dataclass
class RecordBatch:
    events: list[Event] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    records: list[Any] = field(default_factory=list)
    size: int = 0

    def reject(self, rejects: Sequence[Reject]) -> None:
        self.rejects += rejects
        self.size += sum(map(reject_size, rejects))


@dataclass
class Undecoded:
    """What is left of one poll's records. Decoded, they may take far more memory than they do."""

    events: deque[Any] = field(default_factory=deque)
    exports: deque[Any] = field(default_factory=deque)
    first_export: ExportDecoder | None = None  # If a batch has ended inside it.

    def __bool__(self) -> bool:
        return bool(self.events or self.exports)


@dataclass(frozen=True)
class BatchHandler:
    runtime: Runtime
    joiner: TraceJoiner
    trace_topics: Sequence[str]
    write_dead_letters: Callable[[Sequence[tuple[Any, Reject]]], Awaitable[None]] | None
    converter: RecordConverter | None

    def sort(self, fetched: dict[Any, list[Any]]) -> Undecoded:
        left = Undecoded()
        for partition, records in fetched.items():
            if partition.topic in self.trace_topics:
                # In a backlog, partitions are read at different paces, and so are a trace's spans.
                self.joiner.note_delay(self.runtime.clock() - records[-1].timestamp / 1000)
                left.exports += records
            else:
                left.events += records
        return left

    async def decode(self, left: Undecoded) -> RecordBatch:
        """Take a batch from what is left. After `RegistryUnavailableError` nothing was taken."""
        batch = RecordBatch()
        while left.events and batch.size < BATCH_SIZE:
            part = _one_turn(left.events)
            try:
                await self._decode_events(await self._as_json(part, batch), batch)
            except RegistryUnavailableError:
                left.events.extendleft(reversed(part))
                if batch.records:
                    return batch
                raise
            batch.records += part
        while left.exports and batch.size < BATCH_SIZE:
            await self._decode_export(left, batch)
        return batch

    async def _as_json(self, records: list[Any], batch: RecordBatch) -> list[Any]:
        if self.converter is None:
            return records
        try:
            converted, rejects = await self.converter.to_json(records, self.runtime.clock())
        except RegistryUnavailableError:
            if self.trace_topics:  # Their spans wait too, so a quiet trace may not be finished.
                self.joiner.note_delay(math.inf)
            raise
        batch.reject(rejects)
        return converted

    async def _decode_events(self, records: Sequence[Any], batch: RecordBatch) -> None:
        events, rejects = decode_records(records, self.runtime.ingest, self.runtime.clock())
        batch.events += events
        batch.size += sum(map(event_size, events))
        batch.reject(rejects)
        await asyncio.sleep(0)

    async def _decode_export(self, left: Undecoded, batch: RecordBatch) -> None:
        record = left.exports[0]
        position, value = position_of(record), record.value
        batch.records.append(record)
        try:
            if value is None:
                raise BadEventError(Reason.TOMBSTONE, "the record has no value")
            decoder = left.first_export = left.first_export or ExportDecoder(
                self.joiner, value, is_json_export(value), False, position
            )
            decoded = await decoder.next_batch()
        except BadEventError as error:
            batch.reject([Reject(position, error.reason, str(error))])
        else:
            batch.spans += decoded.spans
            batch.events += decoded.scores
            batch.rejects += decoded.rejects
            batch.size += decoded.size
            if not decoder.is_done:
                return
        left.exports.popleft()
        left.first_export = None

    async def store(self, batch: RecordBatch) -> None:
        """Store the batch, so that its offsets may be committed. After an exception, repeat."""
        await self.joiner.submit(batch.spans)
        if batch.events or batch.rejects:
            await self.runtime.ingest.submit(batch.events, batch.rejects)
        if self.write_dead_letters is not None and batch.rejects:
            records = {position_of(record): record for record in batch.records}
            whole = [reject for reject in batch.rejects if reject.position in records]
            await self.write_dead_letters([(records[reject.position], reject) for reject in whole])


def _one_turn(records: deque[Any]) -> list[Any]:
    part: list[Any] = []
    size = 0
    while records and len(part) < _RECORDS_PER_TURN and size < _BYTES_PER_TURN:
        part.append(records.popleft())
        size += len(part[-1].value or b"")
    return part
