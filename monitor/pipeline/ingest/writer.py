"""The one way into the store, for the events and spans of every source."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import structlog

from monitor.access.grants import only
from monitor.durations import format_duration
from monitor.events.decoding import Decoder
from monitor.events.rejects import BadEventError, IgnoredEventError, Reason, Reject
from monitor.events.schema import Event
from monitor.events.traces.spans import Span
from monitor.pipeline.ingest.batches import BatchWriter, WriteResult
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.ingest.span_release import ReleasedTraces
from monitor.pipeline.metrics.recorder import MetricsRecorder
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import Database, StoreUnavailableError, ValueRefusedError
from monitor.telemetry import span

log = structlog.get_logger(__name__)

Item = Event | Span

_ITEMS_PER_TRANSACTION = 6000


@dataclass
class _Submission:
    items: Sequence[Item]
    rejects: Sequence[Reject]
    done: asyncio.Future[list[Reject]] = field(default_factory=asyncio.Future)


class Ingest:
    """Decodes records, commits them in batches, and only then counts them.

    Callers that arrive while a write is under way share the next transaction and its fsync.
    """

    def __init__(
        self,
        database: Database,
        recorder: MetricsRecorder,
        settings: PipelineSettings,
        clock: Callable[[], float],
    ) -> None:
        # Text that will not be kept need not be read.
        reads_all = all(own.needs_all_text for own in settings.variants())
        self.decoder = Decoder(settings, None if reads_all else settings.may_keep_text)
        self.redactors = Redactors(settings)
        self.work_queued = asyncio.Event()  # Set when a batch gave the scorer something to do.
        self.commit_listeners: list[Callable[[WriteResult], None]] = [recorder.count_batch]
        self._database = database
        self._recorder = recorder
        self._horizon = settings.redelivery_horizon
        self._clock = clock
        self._writer = BatchWriter(settings, self.redactors, stages={})
        self._waiting: list[_Submission] = []
        self._draining: asyncio.Task[None] | None = None
        self._has_warned_of_stars = False

    def decode(
        self,
        data: Any,
        default_id: str,
        default_time: float | None = None,
        default_type: str = "exchange",
    ) -> Event:
        """Turn a parsed record into an event.

        Raises `BadEventError`, also for an event so old that we may have forgotten its id, and
        `IgnoredEventError`, which is counted here, for a record to pass over.
        """
        now = self._clock()
        try:
            event = self.decoder.decode(data, default_id, now, default_time, default_type)
        except IgnoredEventError as ignored:
            self._recorder.count_ignored(ignored.kind)
            raise
        if event.timestamp < now - self._horizon:
            cause = f"older than `redelivery_horizon` ({format_duration(self._horizon)})"
            raise BadEventError(Reason.TOO_OLD, cause)
        return event

    async def submit(self, items: Sequence[Item], rejects: Sequence[Reject] = ()) -> list[Reject]:
        """Store them durably. Gives a reject for each item that had to be refused after all.

        After any exception, acknowledge nothing and submit the same again. It is a bug of ours
        unless it is `StoreUnavailableError`.
        """
        if self.decoder.stars_among_thumbs and not self._has_warned_of_stars:
            self._has_warned_of_stars = True
            log.warning(
                "Ratings of 2 to 5 arrive while `rating_scale` is thumbs, so one star counts as a "
                "thumbs-up. Set `rating_scale: stars`."
            )
        refused = []
        for start in range(0, max(len(items), 1), _ITEMS_PER_TRANSACTION):
            end = start + _ITEMS_PER_TRANSACTION
            part = _Submission(items[start:end], rejects if end >= len(items) else ())
            self._waiting.append(part)
            if self._draining is None or self._draining.done():
                self._draining = asyncio.create_task(self._drain())
            refused += await part.done
        return refused

    async def store_due_traces(self, due_by: float, excess: int) -> ReleasedTraces:
        """Turn the traces that are due, or else `excess` bytes of the oldest, into exchanges."""
        released, result = await self._database.write(
            self._writer.write_due_traces, due_by, excess, self._clock()
        )
        self._after_commit(result)
        return released

    async def _drain(self) -> None:
        while self._waiting:
            size, count = 0, 0
            while count < len(self._waiting) and size < _ITEMS_PER_TRANSACTION:
                size += len(self._waiting[count].items)
                count += 1
            group, self._waiting = self._waiting[:count], self._waiting[count:]
            await self._store_group(group)

    async def _store_group(self, group: Sequence[_Submission]) -> None:
        """Store the submissions together, and answer each of their callers."""
        try:
            refused = await self._store(
                [item for part in group for item in part.items],
                [reject for part in group for reject in part.rejects],
            )
        except Exception as error:
            is_bug = not isinstance(error, StoreUnavailableError)
            for part in group:
                if is_bug and len(group) > 1:  # Only the caller whose data meets it is held up.
                    await self._store_group([part])
                elif not part.done.cancelled():
                    part.done.set_exception(error)
            return
        for part in group:
            own = set(map(id, part.items)) if refused else set()
            if not part.done.cancelled():
                part.done.set_result([reject for item, reject in refused if id(item) in own])

    async def _store(
        self, items: Sequence[Item], rejects: Sequence[Reject]
    ) -> Sequence[tuple[Item, Reject]]:
        try:
            with span("ingest.write", events=len(items), rejects=len(rejects)):
                result = await self._database.write(
                    self._writer.write, items, rejects, self._clock()
                )
        except ValueRefusedError as error:
            if not items:
                raise
            return await self._store_around_bad_value(items, rejects, error)
        self._after_commit(result)
        return result.spans.refused

    async def _store_around_bad_value(
        self, items: Sequence[Item], rejects: Sequence[Reject], error: Exception
    ) -> Sequence[tuple[Item, Reject]]:
        """Find by halving the item that the database cannot hold, reject it, and store the rest."""
        if rejects:  # Apart, so that no item is blamed for them.
            await self._store((), rejects)
            return await self._store(items, ())
        if half := len(items) // 2:
            return [*await self._store(items[:half], ()), *await self._store(items[half:], ())]
        [item] = items
        log.error("An event could not be stored, and was rejected.", exc_info=error)
        if isinstance(item, Span):
            position = f"span {item.trace_id}/{item.span_id}"
        else:
            position = ascii(f"{item.type} {item.service}/{item.id}")
        cause = "the store refused one of its values"
        # The name itself may be what it refused.
        services = only(item.service) if item.service.isprintable() else None
        reject = Reject(position, Reason.BAD_VALUE, cause, services=services)
        await self._store((), [reject])
        return [(item, reject)]

    def _after_commit(self, result: WriteResult) -> None:
        self._writer = replace(self._writer, stages=result.stages)
        for listener in self.commit_listeners:
            listener(result)
        if result.queued:
            self.work_queued.set()
