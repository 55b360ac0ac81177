"""Running a team's scorers and judge checks on the answers that our scorer has finished.

Each scorer has a queue and a process of its own, so that one that hangs or crashes costs no other
score. The queues are in memory, and the store lists what is in them, for whoever starts next.
"""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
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
from monitor.store.database import Connection, StoreUnavailableError
from monitor.store.events import awaited
from monitor.store.events.awaited import Awaited
from monitor.store.events.queue import Job
from monitor.store.events.traffic import add_traffic
from monitor.store.schema.tables import ScoringPurpose

log = structlog.get_logger(__name__)

_MAX_WAITING = 5000
_MAX_WAITING_BYTES = 32 * 2**20
_BATCH = 32
_TAKEN_UP_AT_A_TIME = 256
_SECONDS_BETWEEN_LOADS = 30
_SECONDS_BETWEEN_LOGS = 60


@dataclass(frozen=True, slots=True)
class _Work:
    job: Job
    content: Content
    signal: str

    @property
    def awaited(self) -> Awaited:
        return Awaited(self.job.id, self.signal, self.job.service)


def awaited_by(job: Job, settings: PipelineSettings) -> list[Awaited]:
    """The scores that an answer is owed once our scorer has finished it."""
    if job.content is None or job.content.answer is None:
        return []
    own = settings.for_service(job.service).own
    return [Awaited(job.id, signal, job.service) for signal in (*own.questions, *own.scorers)]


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
        self._held: set[Awaited] = set()
        self._given_up: dict[Awaited, Fault] = {}  # Until they have been counted.
        runtime.score_listeners.append(self._take)

    async def run(self) -> None:
        lanes = self._lanes.values()
        try:
            await asyncio.gather(
                repeat("own scoring", self._count_given_up, 1.0),
                repeat("own scoring", self._renew, self._settings.scoring_lease / 3),
                repeat("own scoring", self._take_up_abandoned, 1.0),
                *(repeat("own scoring", partial(self._step, one), 1.0, one.wake) for one in lanes),
            )
        finally:
            for scorer in self._scorers.values():
                await scorer.process.stop()
            with suppress(StoreUnavailableError):
                await self._hold_for(0)

    def _take(self, results: Sequence[tuple[Job, Score]]) -> None:
        for job, _ in results:
            for one in awaited_by(job, self._settings):
                self._offer(one, job)

    def _offer(self, one: Awaited, job: Job | None) -> None:
        if one in self._held:
            return
        self._held.add(one)
        if job is None or job.content is None or one not in awaited_by(job, self._settings):
            self._given_up[one] = Fault.INTERRUPTED
            return
        lane = self._lanes[self._settings.for_service(job.service).own.scorers.get(one.signal)]
        if not lane.offer(_Work(job, job.content, one.signal)):
            self._given_up[one] = Fault.SHED

    async def _renew(self) -> None:
        await self._hold_for(self._settings.scoring_lease)

    async def _hold_for(self, seconds: float) -> None:
        if self._held:
            until = self._runtime.clock() + seconds
            await self._runtime.database.write(awaited.hold, list(self._held), until)

    async def _take_up_abandoned(self) -> bool:
        database, now = self._runtime.database, self._runtime.clock()
        if not await database.read(awaited.has_abandoned, now):
            return False
        until = now + self._settings.scoring_lease
        taken = await database.write(awaited.take_abandoned, _TAKEN_UP_AT_A_TIME, now, until)
        for one, job in taken:
            self._offer(one, job)
        return bool(taken)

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
        await self._store(lane.measured, {})
        lane.measured = []
        return True

    async def _count_given_up(self) -> None:
        if given_up := self._given_up.copy():
            await self._store([], given_up)
            for one in given_up:
                del self._given_up[one]

    async def _store(
        self, measured: Sequence[tuple[_Work, Result]], given_up: dict[Awaited, Fault]
    ) -> None:
        database, now = self._runtime.database, self._runtime.clock()
        entered = await database.write(_enter, measured, given_up, self._settings, now)
        self._held.difference_update(given_up, (work.awaited for work, _ in measured))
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
    given_up: dict[Awaited, Fault],
    settings: PipelineSettings,
    now: float,
) -> EnteredScores:
    # Of two replicas that have worked on one, only the first counts it.
    owed = awaited.settle(connection, [*given_up, *(work.awaited for work, _ in measured)])
    measured = [(work, result) for work, result in measured if work.awaited in owed]
    jobs = {(work.job.service, work.job.event_id): work.job for work, _ in measured}
    services = {one.service for one in owed}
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
    for one in owed & given_up.keys():
        ledger.count_fault(one.service, one.signal, given_up[one])
    ledger.untested = {key for key, job in jobs.items() if not job.drift_pending}
    entered = ledger.save(labels)
    entered.labelled = [(one, jobs[one.service, one.event_id].labels) for one in entered.scores]
    add_traffic(connection, entered.traffic(now))
    return entered
