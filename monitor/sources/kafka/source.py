"""Consuming events from Kafka. An offset is committed only after its record is in the store."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import structlog
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError, RecordTooLargeError

from monitor.errors import UserError
from monitor.events.rejects import Reason, Reject
from monitor.pipeline.loops import PAUSE_AFTER_BUG, Outage
from monitor.pipeline.metrics.catalog import KafkaMetrics
from monitor.pipeline.runtime import Runtime
from monitor.sources.kafka.batches import BatchHandler, RecordBatch, Undecoded
from monitor.sources.kafka.clients import create_client, stop_client
from monitor.sources.kafka.failures import explain_failure
from monitor.sources.kafka.offsets import OffsetCommitter
from monitor.sources.kafka.options import read_options
from monitor.sources.kafka.polling import FETCH_SIZE, Poller
from monitor.sources.kafka.positions import POSITION_ERRORS, Positions
from monitor.sources.kafka.registry.client import RegistryUnavailableError
from monitor.sources.kafka.settings import KafkaSettings
from monitor.store.database import StoreUnavailableError

log = structlog.get_logger(__name__)

_RECORDS_PER_BATCH = 6000  # Random ids dirty a page each, so a larger commit costs less per event.
_RETRY_SECONDS = 2.0
_PROBE_INTERVAL = 3.0
_REQUEST_SECONDS = 5.0
_POSITION_SECONDS = 3.0
# aiokafka can go silent without an error, so a consumer that makes no progress is replaced.
_STALL_SECONDS = 90.0
_STORE_AWAY_SECONDS = 15.0  # Longer than a frozen replica can keep the others from the store.


class _StoreAwayError(Exception):
    pass


class KafkaSource:
    def __init__(self, runtime: Runtime, settings: KafkaSettings, handler: BatchHandler) -> None:
        self._runtime = runtime
        self._settings = settings
        self._handler = handler
        self._stopping = asyncio.Event()
        self._has_batch = False  # Whether records are on their way to the store.
        self._last_progress = time.monotonic()
        self._missing_topics: list[str] = []
        self._outage = Outage("Kafka is working again.")
        self._registry_outage = Outage("The schema registry is working again.")
        options = read_options(settings)
        self._batch_size = options.get("max_poll_records", _RECORDS_PER_BATCH)
        # A rebalance can take this long, and is no stall.
        rebalance_ms = max(
            options.get(f"{name}_timeout_ms", 0) for name in ("session", "rebalance")
        )
        self._stall_seconds = _STALL_SECONDS + rebalance_ms / 1000
        self._metrics = KafkaMetrics(runtime.registry)
        self._positions = Positions(runtime, settings, self._metrics)
        self._is_up = False
        self._metrics.up.set_function(self._is_reading)
        runtime.states["kafka"] = lambda: "up" if self._is_reading() else "down"

    def _is_reading(self) -> bool:
        return self._is_up and self._registry_outage.cause is None

    def stop(self) -> None:
        """Let `run` store and commit the batch in hand, and return."""
        self._stopping.set()

    async def run(self) -> None:
        while not self._stopping.is_set():
            try:
                await self._consume()
            except _StoreAwayError:
                await self._wait_for_store()
            except (KafkaError, OSError, UserError) as error:
                await self._report(error)
            except Exception:
                log.exception("The Kafka source failed, and will start again.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _RETRY_SECONDS)

    async def _consume(self) -> None:
        """Run one consumer until asked to stop. Raises when it is to be replaced."""
        consumer = create_client(  # Anew, since certificates are renewed on disk.
            AIOKafkaConsumer,
            self._settings,
            group_id=self._settings.group,
            enable_auto_commit=False,
            auto_offset_reset="none",  # `Positions` decides.
            isolation_level="read_committed",
            fetch_max_bytes=FETCH_SIZE,
            max_partition_fetch_bytes=4 * 2**20,
        )
        offsets = OffsetCommitter(consumer, on_revoked=self._metrics.lag.clear)
        self._last_progress = time.monotonic()
        self._positions.start_over()
        connected = asyncio.Event()
        reading = asyncio.create_task(self._read(consumer, offsets, connected))
        others = (
            self._probe_forever(consumer, offsets, connected),
            offsets.commit_forever(),
            self._watch_store(),
            self._stopping.wait(),
        )
        tasks = [reading, *map(asyncio.create_task, others)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if self._has_batch:
                await asyncio.wait([reading], timeout=_REQUEST_SECONDS)
            await offsets.commit()
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._is_up = False
            self._registry_outage.cause = None  # The records that waited may go to another replica.
            self._metrics.lag.clear()
            await stop_client(consumer)

    async def _watch_store(self) -> None:
        """Raises when the store has long been away. Other replicas may still reach it."""
        up_at = time.monotonic()
        while time.monotonic() - up_at < _STORE_AWAY_SECONDS:
            await asyncio.sleep(_STORE_AWAY_SECONDS / 30)
            if self._runtime.database.is_up:
                up_at = time.monotonic()
        raise _StoreAwayError

    async def _wait_for_store(self) -> None:
        log.warning("Left the Kafka group until the store works, so that other replicas can read.")
        self._is_up = self._outage.cause is None and not self._missing_topics  # Not Kafka's fault.
        while not (self._runtime.database.is_up or self._stopping.is_set()):  # noqa: ASYNC110
            await asyncio.sleep(_STORE_AWAY_SECONDS / 30)

    async def _report(self, error: BaseException) -> None:
        self._is_up = False
        self._metrics.lag.clear()  # It is not known now.
        if self._outage.cause is None and not self._stopping.is_set():
            cause = await explain_failure(self._settings, error)
            self._outage.failed(
                f"Cannot read from Kafka at {self._settings.kafka}: {cause} Retrying."
            )

    async def _probe_forever(
        self, consumer: Any, offsets: OffsetCommitter, connected: asyncio.Event
    ) -> None:
        """Returns when the topics have changed, which a new consumer is quickest to learn."""
        await consumer.start()
        while not await self._subscribe(consumer, offsets):  # noqa: ASYNC110
            await asyncio.sleep(_PROBE_INTERVAL)
        connected.set()
        while offsets.is_rebalancing or not await self._positions.have_topics_changed(consumer):
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    await self._probe(consumer, offsets)
            except (KafkaError, TimeoutError) as error:
                await self._report(error)
            if not self._has_batch and time.monotonic() - self._last_progress > self._stall_seconds:
                raise TimeoutError("the consumer has stalled")
            await offsets.wait_for_assignment(_PROBE_INTERVAL)

    async def _subscribe(self, consumer: Any, offsets: OffsetCommitter) -> bool:
        """Subscribe to the topics that exist. Naming another could create it, hiding a typo."""
        existing = await consumer.topics()
        wanted = self._settings.input_topics
        missing = [topic for topic in wanted if topic not in existing]
        if missing and missing != self._missing_topics:
            log.error(
                f"Kafka has no topic {', '.join(missing)} that we may read. Create it, or name "
                "yours with --topic. It will be read as soon as it exists."
            )
        self._missing_topics = missing
        self._positions.note_missing(missing)
        present = set(wanted) - set(missing)
        if present and present != consumer.subscription():
            consumer.subscribe(sorted(present), listener=offsets)
            log.info("Reading from Kafka.", topics=sorted(present), group=self._settings.group)
        self._last_progress = time.monotonic()
        return bool(present)

    async def _probe(self, consumer: Any, offsets: OffsetCommitter) -> None:
        """Measure the lag, by asking the broker: an empty poll proves nothing."""
        if not offsets.has_joined:  # The group may yet refuse us, so only a failure tells.
            await consumer.topics()
            return
        partitions = list(consumer.assignment())
        if self._missing_topics or not partitions:
            await self._subscribe(consumer, offsets)
        ends = await consumer.end_offsets(partitions) if partitions else {}
        lags = {}
        with suppress(TimeoutError):  # A partition has no position until the store has answered.
            async with asyncio.timeout(_POSITION_SECONDS):
                for partition, end in ends.items():
                    if partition in consumer.assignment():
                        lags[partition] = max(0, end - await consumer.position(partition))
        self._metrics.lag.clear()
        for partition, lag in lags.items():
            if not offsets.is_rebalancing:
                self._metrics.lag.labels(partition.topic, partition.partition).set(lag)
        if len(lags) == len(ends) and not any(lags.values()):
            self._note_progress()
        self._is_up = not self._missing_topics
        self._outage.ended()

    def _note_progress(self) -> None:
        self._last_progress = time.monotonic()
        self._metrics.last_fetch.set(self._runtime.clock())

    async def _read(
        self, consumer: Any, offsets: OffsetCommitter, connected: asyncio.Event
    ) -> None:
        await connected.wait()
        poller = Poller(consumer, self._batch_size)
        while not self._stopping.is_set():
            if not await self._positions.settle(consumer, offsets):
                await _wait_in_group(consumer, 1.0)
                continue
            try:
                fetched = await poller.poll()
            except POSITION_ERRORS as error:
                self._positions.note_error(error)
                continue
            except RecordTooLargeError as error:
                # aiokafka has skipped it already, and its message names the offset.
                skipped = Reject(str(error), Reason.TOO_LARGE, "too large to fetch")
                await self._store(consumer, RecordBatch(rejects=[skipped]))
                continue
            if not fetched:
                await offsets.note_positions()
                continue
            self._has_batch = True
            try:
                ends = {key: records[-1].offset + 1 for key, records in fetched.items()}
                left = self._handler.sort(fetched)
                del fetched  # Each batch's memory is free before the next takes any.
                while left:
                    if (batch := await self._decode(consumer, left)) is None:
                        return
                    await self._store(consumer, batch)
                    del batch
                offsets.note_stored(ends)
                self._note_progress()
            finally:
                self._has_batch = False

    async def _decode(self, consumer: Any, left: Undecoded) -> RecordBatch | None:
        """Try for as long as the schema registry is away. None if we are stopped meanwhile."""
        while True:
            try:
                batch = await self._handler.decode(left)
            except RegistryUnavailableError as error:
                self._registry_outage.failed(
                    f"Cannot use the schema registry at {self._settings.schema_registry_url}: "
                    f"{error} Records wait in Kafka."
                )
                await _wait_in_group(consumer, 1.0)
                if self._stopping.is_set():
                    return None
            else:
                self._registry_outage.ended()
                return batch

    async def _store(self, consumer: Any, batch: RecordBatch) -> None:
        """Try until the batch is stored. Skipping it would lose events that are not at fault."""
        while True:
            try:
                return await self._handler.store(batch)
            except StoreUnavailableError:
                await _wait_in_group(consumer, 1.0)
            except Exception:
                log.exception("A bug stopped a batch from being stored. It stays in Kafka.")
                await _wait_in_group(consumer, PAUSE_AFTER_BUG)


async def _wait_in_group(consumer: Any, seconds: float) -> None:
    """Wait without reading. A consumer that does not poll is put out of its group."""
    consumer.pause(*consumer.assignment())
    try:
        fetched = await consumer.getmany(timeout_ms=int(seconds * 1000), max_records=1)
    except POSITION_ERRORS:  # It comes again when reading goes on.
        fetched = {}
        await asyncio.sleep(seconds)
    # A rebalance clears the pauses. Whatever came through is to be read again.
    for partition, records in fetched.items():
        consumer.seek(partition, records[0].offset)
    consumer.resume(*consumer.assignment())
