"""The whole service: its parts put together, started and stopped."""

import asyncio
import errno
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol, Self

import structlog
from aiohttp import web

from monitor import __version__
from monitor.errors import UserError
from monitor.pipeline.canary.verdicts import Canaries
from monitor.pipeline.drift.worker import DriftWorker
from monitor.pipeline.maintenance import StoreMaintenance
from monitor.pipeline.metrics.objective_gauges import ObjectiveGauges
from monitor.pipeline.own.worker import OwnScoringWorker
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scoring.scorer_process import ScorerFactory
from monitor.pipeline.scoring.worker import ScoringWorker
from monitor.review.worker import ReviewWorker
from monitor.scoring.by_service import ServiceScorers
from monitor.scoring.judge.client import Endpoint
from monitor.scoring.loading import load_scorer
from monitor.settings import Settings
from monitor.signals.own.scorers import find_scorer
from monitor.web import pages
from monitor.web.api import baselines, probes, records
from monitor.web.failures import explain_failures
from monitor.web.security.access import access_middleware, closed_tokens
from monitor.web.security.advice import token_warnings
from monitor.wiring import Wiring

log = structlog.get_logger(__name__)

# Together these stay under the 10 seconds that a container is given to stop.
_FINISH_SECONDS = 5.0
_CANCEL_SECONDS = 2.0


class Worker(Protocol):
    async def run(self) -> None:
        """Work until cancelled."""


class Service:
    """Use it as `async with Service(settings) as service: await service.wait()`."""

    def __init__(
        self,
        settings: Settings,
        scorer_factory: ScorerFactory | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings
        load = partial(load_scorer, time_limit=settings.scoring_timeout)
        scorer_factory = scorer_factory or partial(
            ServiceScorers.loaded, settings.with_judge_share(), load
        )
        self.runtime = Runtime.create(settings, scorer_factory, clock)
        self.url = self.grpc_url = ""  # Known once it listens.
        self._maintenance = StoreMaintenance(self.runtime, settings)
        self.drift = DriftWorker(self.runtime, settings)
        self.runtime.registry.register(ObjectiveGauges(settings, self.drift.gauges.statuses))
        app = self._build_app()
        self._wiring = Wiring(self.runtime, settings, app)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=_FINISH_SECONDS)
        self._consuming: list[asyncio.Task[None]] = []
        self._workers = self._build_workers()
        self._working: list[asyncio.Task[None]] = []

    def _build_app(self) -> web.Application:
        runtime, settings = self.runtime, self.settings
        app = web.Application(middlewares=[explain_failures, access_middleware(settings)])
        probes.add_routes(app, runtime)
        records.add_routes(app, runtime)
        baselines.add_routes(app, runtime, settings)
        pages.add_routes(app, runtime, settings)
        return app

    def _build_workers(self) -> list[Worker]:
        runtime, settings = self.runtime, self.settings
        workers: list[Worker] = [self._maintenance, self.drift, ReviewWorker(runtime, settings)]
        if runtime.scorer is not None:
            workers.append(Canaries(runtime.database, settings, runtime.clock))
            asks_judge = any(own.asks_judge for own in settings.variants())
            smallest_batch = max(4, settings.judge_concurrency if asks_judge else 0)
            workers.append(
                ScoringWorker(runtime, runtime.scorer, settings, smallest_batch, asks_judge)
            )
        if runtime.scorer is not None and (settings.own_scorers or settings.has_judge_checks):
            for name in settings.own_scorers:
                find_scorer(name)  # A name that is not installed stops the start.
            judge = Endpoint(settings.with_judge_share()) if settings.has_judge_checks else None
            workers.append(OwnScoringWorker(runtime, settings, judge))
        return [*workers, *self._wiring.workers]

    async def __aenter__(self) -> Self:
        try:
            # A local file opens at once. A server may be away, and the probes must not wait for it.
            if self.runtime.database.is_sqlite:
                await self._maintenance.open_store()
            await self._listen()
        except BaseException:
            await self._stop()
            raise
        self._working = [asyncio.create_task(worker.run()) for worker in self._workers]
        self._consuming = [asyncio.create_task(self._wiring.consume())]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    async def wait(self) -> None:
        """Run until cancelled. Raises what stops the service, such as a model that cannot load."""
        done, _ = await asyncio.wait(
            [*self._working, *self._consuming], return_when=asyncio.FIRST_EXCEPTION
        )
        for task in done:
            task.result()

    async def _listen(self) -> None:
        host, port = self.settings.host, self.settings.port
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, host, port).start()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                advice = "Stop the program that has it, or choose another with --port."
                raise UserError(f"Port {port} on {host} is in use. {advice}") from None
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(
                f"Cannot listen on {host}:{port}: {cause}. Check --host and --port."
            ) from None
        origin = f"http://[{host}]" if ":" in host else f"http://{host}"
        self.url = f"{origin}:{self._runner.addresses[0][1]}"
        if (grpc := self._wiring.grpc) is not None:
            await grpc.start(host, self.settings.grpc_port or 0)
            self.grpc_url = f"{origin}:{grpc.port}"
            log.info("Taking OTLP over gRPC.", address=self.grpc_url)
        self.settings.note_bound_port(self._runner.addresses[0][1])
        store, role = self.runtime.database.name, self.settings.role
        log.info("Listening.", url=self.url, store=store, role=role, version=__version__)
        if closed := closed_tokens(self.settings):
            log.warning(
                f"{host} is not loopback, so routes that read text or change state are refused. "
                f"Set {' and '.join(closed)}, or opt out with allow_unauthenticated."
            )
        for warning in token_warnings(self.settings):
            log.warning(" ".join(warning))

    async def _stop(self) -> None:
        """Finish what was being stored, and hand back what was being scored."""
        if self._wiring.kafka is not None:
            self._wiring.kafka.stop()
        for task in self._working:
            task.cancel()
        tasks = [asyncio.create_task(self._runner.cleanup()), *self._consuming, *self._working]
        if self._wiring.grpc is not None:
            tasks.append(asyncio.create_task(self._wiring.grpc.stop(_FINISH_SECONDS)))
        done, late = await asyncio.wait(tasks, timeout=_FINISH_SECONDS)
        for error in (task.exception() for task in done if not task.cancelled()):
            if error is not None and not isinstance(error, UserError):
                log.error("A worker has stopped.", exc_info=error)
        for task in late:
            task.cancel()
        if late:
            await asyncio.wait(late, timeout=_CANCEL_SECONDS)
        await asyncio.to_thread(self.runtime.database.close)
