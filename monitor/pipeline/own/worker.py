"""Running a team's scorers and judge checks on the answers that our scorer has finished.

Each scorer has a queue and a process of its own, so that one that hangs or crashes costs no other
score. The queues are in memory: what waits at a restart gets no score.
"""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import structlog

from monitor.errors import UserError
from monitor.events.bounds.sizes import content_size
from monitor.events.schema import Content
from monitor.events.scores import EvaluatorError
from monitor.pipeline.ingest.traffic import register_services
from monitor.pipeline.loops import repeat
from monitor.pipeline.own.ledger import EnteredScores, Ledger
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scoring.scorer_process import ScorerFailedError, ScorerProcess
from monitor.pipeline.settings import PipelineSettings
from monitor.scoring.judge.client import Endpoint
from monitor.scoring.results import Score
from monitor.signals.own.questions import ask_judge
from monitor.signals.own.readings import Fault, Readings
from monitor.signals.own.scorers import OwnScorer, Result
from monitor.store.database import Connection
from monitor.store.events.queue import Job
from monitor.store.events.traffic import add_traffic
from monitor.store.schema.tables import ScoringPurpose

log = structlog.get_logger(__name__)

_MAX_WAITING = 5000
_MAX_WAITING_BYTES = 32 * 2**20
_BATCH = 32
_SECONDS_BETWEEN_LOADS = 30
_SECONDS_BETWEEN_LOGS = 60


@dataclass(frozen=True, slots=True)
class _Work:
    job: Job
    content: Content
    signal: str


@dataclass
class _Lane:
    """The answers that wait for one scorer, and its results that wait for the store."""

    name: str
    measure: Callable[[Sequence[_Work]], Awaitable[list[Result]]]
    batch_size: int = _BATCH
    waiting: deque[_Work] = field(default_factory=deque)
    size: int = 0
    measured: list[tuple[_Work, Result]] = field(default_factory=list)
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    logged_at: float = -math.inf

    def offer(self, work: _Work) -> bool:
        if len(self.waiting) >= _MAX_WAITING or self.size >= _MAX_WAITING_BYTES:
            return False
        self.waiting.append(work)
        self.size += content_size(work.content)
        self.wake.set()
        return True

    def next_batch(self) -> list[_Work]:
        batch = [self.waiting.popleft() for _ in range(min(self.batch_size, len(self.waiting)))]
        self.size -= sum(content_size(work.content) for work in batch)
        return batch


class _HostedScorer:
    """An entry point's scorer in its process, which is started again when it has died."""

    def __init__(self, name: str, timeout: float) -> None:
        # It speaks as our scorer does, but for the type of its results.
        self.process = ScorerProcess(cast(Any, partial(OwnScorer, name)), timeout)
        self._next_load_at = -math.inf
        self._load_failure = ""

    async def measure(self, batch: Sequence[_Work]) -> list[Result]:
        # One at a time, so that an answer on which it crashes costs no other.
        return [await self._measure(work) for work in batch]

    async def _measure(self, work: _Work) -> Result:
        if not self.process.is_up and time.monotonic() >= self._next_load_at:
            try:
                await self.process.start()
            except UserError as error:
                self._next_load_at = time.monotonic() + _SECONDS_BETWEEN_LOADS
                self._load_failure = str(error)
        if not self.process.is_up:
            return EvaluatorError(self._load_failure)
        try:
            [result] = await self.process.score([work.content], [work.job.service])
        except ScorerFailedError as error:
            return EvaluatorError(str(error))
        return cast(Result, result)


class OwnScoringWorker:
    def __init__(
        self, runtime: Runtime, settings: PipelineSettings, judge: Endpoint | None
    ) -> None:
        self._runtime = runtime
        self._settings = settings
        names = {name for one in settings.variants() for name in one.own.scorers.values()}
        self._scorers = {name: _HostedScorer(name, settings.scoring_timeout) for name in names}
        # By entry point, and the judge's under None.
        self._lanes: dict[str | None, _Lane] = {
            name: _Lane(name, scorer.measure) for name, scorer in self._scorers.items()
        }
        if judge:
            size = 2 * judge.settings.judge_concurrency
            self._lanes[None] = _Lane("the judge", partial(self._ask, judge), size)
        self._shed: Counter[tuple[str, str]] = Counter()  # By service and signal.
        runtime.score_listeners.append(self._take)

    async def run(self) -> None:
        lanes = self._lanes.values()
        try:
            await asyncio.gather(
                repeat("own scoring", self._count_shed, 1.0),
                *(repeat("own scoring", partial(self._step, one), 1.0, one.wake) for one in lanes),
            )
        finally:
            for scorer in self._scorers.values():
                await scorer.process.stop()

    def _take(self, results: Sequence[tuple[Job, Score]]) -> None:
        for job, _ in results:
            if job.content is None or job.content.answer is None:
                continue
            own = self._settings.for_service(job.service).own
            for signal, lane in (dict.fromkeys(own.questions) | own.scorers).items():
                if not self._lanes[lane].offer(_Work(job, job.content, signal)):
                    self._shed[job.service, signal] += 1

    async def _ask(self, judge: Endpoint, batch: Sequence[_Work]) -> list[Result]:
        owns = (self._settings.for_service(work.job.service).own for work in batch)
        pairs = zip(owns, batch, strict=True)
        return await ask_judge(judge, [(own.questions[w.signal], w.content) for own, w in pairs])

    async def _step(self, lane: _Lane) -> bool:
        if not lane.measured and (batch := lane.next_batch()):
            lane.measured = list(zip(batch, await lane.measure(batch), strict=True))
            _log_failures(lane)
        if not lane.measured:
            return False
        await self._store(lane.measured, Counter())
        lane.measured = []
        return True

    async def _count_shed(self) -> None:
        if shed := self._shed.copy():
            await self._store([], shed)
            self._shed -= shed

    async def _store(
        self, measured: Sequence[tuple[_Work, Result]], shed: Counter[tuple[str, str]]
    ) -> None:
        now = self._runtime.clock()
        entered = await self._runtime.database.write(_enter, measured, shed, self._settings, now)
        self._runtime.recorder.count_own(entered)


def _log_failures(lane: _Lane) -> None:
    causes = Counter(str(one) for _, one in lane.measured if isinstance(one, EvaluatorError))
    if causes and time.monotonic() - lane.logged_at > _SECONDS_BETWEEN_LOGS:
        lane.logged_at = time.monotonic()
        [(cause, count)] = causes.most_common(1)
        log.warning("Answers got no own score.", scorer=lane.name, cause=cause, answers=count)


def _enter(
    connection: Connection,
    measured: Sequence[tuple[_Work, Result]],
    shed: Counter[tuple[str, str]],
    settings: PipelineSettings,
    now: float,
) -> EnteredScores:
    jobs = {(work.job.service, work.job.event_id): work.job for work, _ in measured}
    services = {service for service, _ in (*jobs, *shed)}
    labels = register_services(connection, services, settings.max_services, now)
    ledger = Ledger(connection, jobs, settings, now)
    for work, result in measured:
        job, readings = work.job, Readings()
        signal = settings.for_service(job.service).own.signals[work.signal]
        readings.add(signal, result)
        for value in readings.values.values():
            inclusion = job.inclusion if job.purpose == ScoringPurpose.SAMPLE else None
            ledger.enter((job.service, job.event_id), signal, value, job.event_time, 0, inclusion)
        for name, fault in readings.faults.items():
            ledger.count_fault(job.service, name, fault)
    for (service, name), count in shed.items():
        ledger.count_fault(service, name, Fault.SHED, count)
    ledger.untested = {key for key, job in jobs.items() if not job.drift_pending}
    entered = ledger.save(labels)
    entered.labelled = [(one, jobs[one.service, one.event_id].labels) for one in entered.scores]
    add_traffic(connection, entered.traffic(now))
    return entered
