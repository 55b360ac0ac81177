"""Taking answers from the queue to the scorer, and their results back."""

import asyncio
import math
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import structlog

from monitor.errors import UserError
from monitor.events.schema import Content
from monitor.pipeline.loops import Outage, repeat
from monitor.pipeline.metrics.catalog import ScorerMetrics
from monitor.pipeline.own.worker import awaited_by
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scoring.scorer_process import (
    ScorerFailedError,
    ScorerHungError,
    ScorerProcess,
)
from monitor.pipeline.scoring.sentences import TrimmedAnswer, trim_answers
from monitor.pipeline.scoring.turns import AT_FAULT, Turns, likely_too_slow
from monitor.pipeline.settings import PipelineSettings
from monitor.scoring.results import Outcome, Score
from monitor.signals.sketches import AnswerSketch
from monitor.signals.values import record_of, score_values
from monitor.store.database import Connection, StoreUnavailableError
from monitor.store.events import awaited, queue
from monitor.store.events.traffic import known_services
from monitor.telemetry import span

log = structlog.get_logger(__name__)

MAX_FAILURES = AT_FAULT + 1
# Attempts that ended with the whole replica. A restart is seldom the answer's fault, so it is more.
_MAX_ATTEMPTS = 10
_BATCHES_SEEN = 4  # Of each service's line, since other replicas may take the first.
_SECONDS_BETWEEN_ERROR_LOGS = 60


class ScoringWorker:
    def __init__(
        self,
        runtime: Runtime,
        scorer: ScorerProcess,
        settings: PipelineSettings,
        smallest_batch: int = 4,
        waits_for_judge: bool = False,
    ) -> None:
        self._runtime = runtime
        self._database = runtime.database
        self._scorer = scorer
        self._settings = settings
        self._turns = Turns(scorer.fingerprint_of, smallest_batch, settings.scoring_timeout)
        self._waits_for_judge = waits_for_judge
        self._errors_logged_at = -math.inf
        self._reload_outage = Outage("The scorer is running again.")
        ScorerMetrics(runtime.registry).up.set_function(lambda: scorer.is_up)
        runtime.states["scorer"] = lambda: "up" if scorer.is_up else "loading"

    async def run(self) -> None:
        """Score until cancelled. Raises `UserError` if the models cannot load at the start."""
        try:
            log.info("Loading the scorer. The first start downloads its models.")
            await self._scorer.start()
            general = self._scorer.fingerprint_of(None)
            log.info("The scorer is ready.", fingerprint=general)
            for service in self._settings.services:
                if (own := self._scorer.fingerprint_of(service)) != general:
                    log.info("A service has a scorer of its own.", service=service, fingerprint=own)
            await repeat("scoring", self.score_next_batch, 1.0, self._runtime.ingest.work_queued)
        finally:
            await self._scorer.stop()

    async def score_next_batch(self) -> bool:
        """Lease, score and store one batch. False if there was nothing to do."""
        if not self._scorer.is_up and not await self._restart():
            return False
        if (lease := await self._take_lease()) is None:
            return False
        renewal = asyncio.create_task(repeat("lease", partial(self._renew, lease), 0))
        try:
            contents = {job.id: (job.service, job.content) for job in lease.jobs if job.content}
            trimmed = await trim_answers(self._database, self._settings, contents)
            scores = await self._score(lease, [answer.content for answer in trimmed.values()])
        except asyncio.CancelledError:
            with suppress(StoreUnavailableError):
                await self._hand_back(lease, None)
            raise
        except ScorerFailedError as failure:
            await self._hand_back(lease, failure)
            return True
        finally:
            renewal.cancel()
        await self._finish(lease, scores, trimmed)
        return True

    async def _take_lease(self) -> queue.Lease | None:
        database, clock, seen = self._database, self._runtime.clock, self._turns.largest_share
        waiting = await database.read(queue.next_in_line, _BATCHES_SEEN * seen, clock())
        while waiting:
            now = clock()
            ids, until = set(self._turns.choose(waiting, now)), now + self._settings.scoring_lease
            lease = await database.write(queue.take_lease, len(ids), now, until, ids)
            if lease.jobs:
                return lease
            waiting = [row for row in waiting if row.id not in ids]
        return None

    async def _restart(self) -> bool:
        self._runtime.metrics.scorer_restarts.inc()
        try:
            await self._scorer.start()
        except UserError as error:
            self._reload_outage.failed(f"The scorer stopped, and cannot start again: {error}")
            await asyncio.sleep(10)
            return False
        self._reload_outage.ended()
        return True

    async def _renew(self, lease: queue.Lease) -> None:
        await asyncio.sleep(self._settings.scoring_lease / 3)
        until = self._runtime.clock() + self._settings.scoring_lease
        await self._database.write(queue.extend_lease, lease, until)

    async def _score(self, lease: queue.Lease, answers: list[Content]) -> list[Score]:
        """A score for each job. Raises `ScorerFailedError` if the batch is to be tried again."""
        first = lease.jobs[0]
        if first.attempts > _MAX_ATTEMPTS:
            return [Score(Outcome.ERROR, error=f"{_MAX_ATTEMPTS} scorers never came back with it")]
        services = [job.service for job in lease.jobs if job.content]
        limit = self._settings.scoring_timeout
        if not self._waits_for_judge:  # It ends a batch by itself, within the whole time.
            limit = self._turns.time_limit(lease.jobs)
        started = time.monotonic()
        try:
            with span("score.batch", answers=len(answers)):
                scores = iter(await self._scorer.score(answers, services, limit))
        except ScorerFailedError as error:
            about = {"answers": len(answers), "services": sorted(set(services))}
            log.warning("Scoring failed.", cause=str(error), **about)
            if first.attempts < MAX_FAILURES:
                raise
            return [Score(Outcome.ERROR, error=str(error))]
        if answers:
            seconds = time.monotonic() - started
            self._runtime.metrics.scoring_duration.observe(
                (), [seconds / len(answers)] * len(answers)
            )
            self._turns.note_scored([job for job in lease.jobs if job.content], seconds)
        return [
            Score(Outcome.NO_TEXT) if job.content is None else _result_of(job, next(scores))
            for job in lease.jobs
        ]

    async def _hand_back(self, lease: queue.Lease, failure: ScorerFailedError | None) -> None:
        """Without a failure, the attempt does not count."""
        attempts = {job.id: job.attempts - (failure is None) for job in lease.jobs}
        if isinstance(failure, ScorerHungError) and (slow := likely_too_slow(lease.jobs)):
            attempts[slow.id] = max(slow.attempts, AT_FAULT)
        await self._database.write(queue.give_up_lease, lease, attempts, self._runtime.clock())

    async def _finish(
        self, lease: queue.Lease, scores: list[Score], trimmed: dict[int, TrimmedAnswer]
    ) -> None:
        runtime = self._runtime
        # Another replica may have seen one of these services first.
        runtime.recorder.add_services(await self._database.read(known_services))
        by_job = dict(zip((job.id for job in lease.jobs), scores, strict=True))
        sketches = await asyncio.to_thread(
            lambda: {job: answer.sketch(by_job[job]) for job, answer in trimmed.items()}
        )
        written = await self._database.write(
            _write_results, lease, scores, sketches, self._settings, runtime.clock()
        )
        runtime.recorder.count_scores(written)
        runtime.metrics.last_score.set(runtime.clock())
        self._log_errors(scores)
        for listener in runtime.score_listeners:
            listener(written)

    def _log_errors(self, scores: list[Score]) -> None:
        causes = Counter(score.error for score in scores if score.error)
        if causes and time.monotonic() - self._errors_logged_at > _SECONDS_BETWEEN_ERROR_LOGS:
            self._errors_logged_at = time.monotonic()
            [(cause, count)] = causes.most_common(1)
            log.warning("Answers ended as `error`.", cause=cause, answers=count)


def _write_results(
    connection: Connection,
    lease: queue.Lease,
    scores: list[Score],
    sketches: dict[int, AnswerSketch | None],
    settings: PipelineSettings,
    now: float,
) -> list[tuple[queue.Job, Score]]:
    services = {job.service for job in lease.jobs}
    keep_text = {name for name in services if settings.for_service(name).keep_text}
    written = queue.finish_lease(connection, lease, scores, keep_text, now, sketches)
    owed = [one for job, _ in written for one in awaited_by(job, settings)]
    awaited.add(connection, owed, now + settings.scoring_lease)
    return written


def _result_of(job: queue.Job, score: Score) -> Score:
    return _error_if_out_of_range(score.without_contexts() if job.contexts_unknown else score)


def _error_if_out_of_range(score: Score) -> Score:
    """Turn a score out of range into an error: one NaN would spoil a histogram's sum for good."""
    if all(0 <= value <= 1 for value in score_values(record_of(score)).values()):
        return score
    return Score(Outcome.ERROR, fingerprint=score.fingerprint, error="a score was not in 0 to 1")
