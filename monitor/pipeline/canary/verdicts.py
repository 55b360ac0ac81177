"""Giving verdicts: when asked, and unasked on new releases, whose heavier sampling they end."""

import asyncio
from collections.abc import Callable

import structlog

from monitor.canary.judging import judge, terms_of
from monitor.canary.releases import CanaryQuery, GivenVerdict
from monitor.canary.report import CanaryReport, View
from monitor.durations import DAY, HOUR
from monitor.pipeline.canary.evidence import EvidenceLoader
from monitor.pipeline.canary.obstacles import why_held, why_incomparable, why_unseen
from monitor.pipeline.loops import repeat
from monitor.pipeline.settings import PipelineSettings
from monitor.store.canary import releases
from monitor.store.database import Connection, Database
from monitor.store.events.traffic import known_services

log = structlog.get_logger(__name__)

_TRIAL_SECONDS = 5.0
_KEPT_SECONDS = 30 * DAY


def load_report(
    connection: Connection, query: CanaryQuery, settings: PipelineSettings, now: float
) -> CanaryReport:
    service, label, value = query.release
    settings = settings.for_service(service)
    run, evidence = EvidenceLoader(connection, query, settings, now).load()
    if run is None:
        why = why_unseen(connection, service, label, value)
        return CanaryReport(query, judge(evidence, settings), obstacle=why)
    given = None if query.since else releases.load_verdict(connection, query, terms_of(settings))
    earlier = given if given and given.until >= run.since else None
    judgement = judge(evidence, settings, earlier.verdict if earlier else "wait")
    if judgement.verdict == "rollback":
        return CanaryReport(query, judgement, run, earlier)
    why = why_incomparable(connection, query, now) or why_held(connection, query, run, now)
    return CanaryReport(query, judgement, run, earlier, why)


class Canaries:
    def __init__(
        self, database: Database, settings: PipelineSettings, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._settings = settings
        self._clock = clock
        self._slot = asyncio.Semaphore()  # However many poll, the workers keep their readers.

    async def services(self) -> list[str]:
        return await self._database.read(known_services)

    async def verdict(self, query: CanaryQuery) -> View:
        async with self._slot:
            now = self._clock()
            report = await self._database.read(load_report, query, self._settings, now)
            if report.run and report.is_news and not query.since:
                given = GivenVerdict(report.verdict, now, report.run.last_seen)
                terms = terms_of(self._settings.for_service(query.release.service))
                await self._database.write(releases.save_verdict, query, terms, given)
                log.info(
                    "A release has a verdict.", **query.release._asdict(), verdict=given.verdict
                )
        return report.view(now)

    async def run(self) -> None:
        await asyncio.gather(
            repeat("canaries", self.judge_trials, _TRIAL_SECONDS),
            repeat("releases", self.expire, HOUR),
        )

    async def judge_trials(self) -> None:
        for key in await self._database.read(releases.due_trials):
            if await self._database.write(releases.claim_trial, key):
                await self.verdict(CanaryQuery(key))

    async def expire(self) -> None:
        await self._database.write(releases.expire_releases, self._clock() - _KEPT_SECONDS)
