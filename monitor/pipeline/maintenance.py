"""Looking after the store: opening it, watching it, and keeping it within its bounds."""

import asyncio

import structlog

from monitor.durations import DAY, HOUR
from monitor.errors import UserError
from monitor.pipeline import retention
from monitor.pipeline.erasure import ErasureWorker
from monitor.pipeline.ingest.admission import end_overdue_halves
from monitor.pipeline.loops import Outage, repeat
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.pipeline.skew import SkewWatch
from monitor.store.database import StoreUnavailableError
from monitor.store.events import queue
from monitor.store.events.releases import recent_labels
from monitor.store.events.traffic import known_services
from monitor.store.retention import ROWS_AT_A_TIME, data_size, unsampled_text_cutoff
from monitor.store.waits import end_frozen_transactions
from monitor.telemetry import span

log = structlog.get_logger(__name__)

_WATCH_INTERVAL = 1.0
_FROZEN_INTERVAL = 2.0
_RETENTION_INTERVAL = 10.0


class StoreMaintenance:
    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self._runtime = runtime
        self._database = runtime.database
        self._settings = settings
        self._swept: retention.Swept = {}
        self._erasures = ErasureWorker(runtime)
        self.skews = SkewWatch(runtime, settings)
        self._outage = Outage("The store is working again.")
        self._knows_releases = False
        runtime.states["store"] = lambda: "up" if self._database.is_up else "down"

    async def open_store(self) -> None:
        """Try to open it. Raises `UserError` for a store that is wrong, not one that is away."""
        try:
            await asyncio.to_thread(self._database.open)
        except StoreUnavailableError as error:
            if self._database.is_sqlite and "full" not in str(error):
                raise UserError(
                    f"{error}. Give --store a rag-monitor store or a new path."
                ) from None
            self._report(error)

    async def run(self) -> None:
        while not self._database.is_open:
            await self.open_store()
            await asyncio.sleep(0 if self._database.is_open else _WATCH_INTERVAL)
        await asyncio.gather(
            repeat("watch", self.watch, _WATCH_INTERVAL),
            repeat("retention", self.expire, _RETENTION_INTERVAL),
            repeat("hourly", self.expire_hourly, HOUR),
            repeat("frozen", self.end_frozen, _FROZEN_INTERVAL),
            repeat("skews", self.skews.step, _WATCH_INTERVAL),
            self._erasures.run(),
        )

    def _report(self, error: object) -> None:
        self._outage.failed(
            f"{error}. Check that it is running and has room. Retrying; until then Kafka events "
            "wait in their topic and HTTP events get 503."
        )

    async def watch(self) -> bool:
        """Refresh the store's gauges, and end overdue halves. True if there are more of them."""
        runtime, database = self._runtime, self._database
        try:
            runtime.metrics.backlog.set(sum((await database.read(queue.backlog)).values()))
            runtime.recorder.add_services(await database.read(known_services))
            if not self._knows_releases:
                in_use = await database.read(recent_labels, runtime.clock() - DAY)
                runtime.recorder.add_releases(in_use)
                self._knows_releases = True
            ended = await database.write(
                end_overdue_halves, self._settings, ROWS_AT_A_TIME, runtime.clock()
            )
        except StoreUnavailableError as error:
            self._report(error)
            return False
        if database.is_up:
            self._outage.ended()
        else:
            hung = f"The store {database.name} is keeping us waiting"
            self._report(hung if database.is_hung else database.last_failure or hung)
        runtime.recorder.count_outcomes(ended)
        return len(ended) >= ROWS_AT_A_TIME

    async def end_frozen(self) -> None:
        if ended := await self._database.read(end_frozen_transactions):
            log.warning("Ended the transactions of a replica that has frozen.", transactions=ended)

    async def expire(self) -> None:
        database, settings, clock = self._database, self._settings, self._runtime.clock
        with span("store.retention"):
            cutoff = await database.read(unsampled_text_cutoff, int(settings.feedback_window_size))
            while await database.write(
                retention.expire_by_age, settings, cutoff or 0, clock(), self._swept
            ):
                pass
            # Text that comes meanwhile would always go first, and nothing older ever would.
            started = clock()
            while (size := await database.read(data_size)) > settings.max_store_size:
                deleted = await database.write(retention.make_room, started)
                self._runtime.metrics.deleted_early.inc(deleted)
                if not deleted:
                    break
        self._runtime.metrics.store_size.set(size)

    async def expire_hourly(self) -> None:
        self._swept = {}
        self._runtime.recorder.forget_old_releases()
        await self._database.write(retention.expire_hourly, self._settings, self._runtime.clock())
