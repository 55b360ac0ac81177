"""Testing new scores for drift, and keeping the gauges in step with the store."""

import asyncio
import math
from contextlib import suppress

import structlog

from monitor.drift.baselines.notices import notices
from monitor.drift.status import ServiceStatus
from monitor.errors import UserError
from monitor.pipeline.drift.gauges import DriftGauges
from monitor.pipeline.drift.rescoring import Rescoring
from monitor.pipeline.drift.silence import needs_settling, settle
from monitor.pipeline.drift.step import DriftStep, StepResult
from monitor.pipeline.loops import Outage, repeat
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import StoreUnavailableError
from monitor.store.drift import feed as drift_feed
from monitor.store.drift import own_scores
from monitor.store.drift.states import changed_statuses
from monitor.store.events.traffic import known_services
from monitor.telemetry import span

log = structlog.get_logger(__name__)

_INTERVAL = 1.0
_SILENCE_INTERVAL = 60.0
_LATENCY_INTERVAL = 60.0
_LATENCY_TESTS_A_SECOND = 2  # With hundreds of services, each waits longer for its turn.


class DriftWorker:
    """Exports the drift gauges and, in a replica that has a scorer, tests for drift."""

    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self.gauges = DriftGauges(settings, runtime.clock)
        runtime.registry.register(self.gauges)
        self._runtime = runtime
        self._database = runtime.database
        self._settings = settings
        self._revisions: dict[str, int] = {}
        self._latency_tested_at: dict[str, float] = {}
        self._to_rescore: dict[str, Rescoring] = {}  # By service.
        self._outages: dict[str, Outage] = {}
        # Not at once: after an outage of the monitor, the traffic it missed must first be read.
        self._settle_at = runtime.clock() + _SILENCE_INTERVAL

    async def run(self) -> None:
        await asyncio.gather(
            repeat("drift", self.step, _INTERVAL), repeat("rescoring", self.rescore, _INTERVAL)
        )

    async def step(self) -> bool:
        """One pass over the services. Gives whether more is due at once."""
        try:
            if not self._revisions:
                await self._refresh()  # After a restart, a firing alert must not lapse meanwhile.
            has_more = self._runtime.scorer is not None and await self._test_services()
            await self._refresh()
            if self._runtime.scorer is not None and not has_more:
                await self._settle_silent_services()
        except Exception:
            self.gauges.is_up = False
            raise
        self.gauges.is_up = not any(outage.cause for outage in self._outages.values())
        return has_more

    async def rescore(self) -> bool:
        """Carry one service's baselines over, or else make some that were carried more exact."""
        in_order = sorted(
            self._to_rescore.items(), key=lambda item: not item[1].progress.blocks_scores
        )
        for service, rescoring in in_order:
            # To the back of the queue, so that one service's fault cannot block the others.
            self._to_rescore[service] = self._to_rescore.pop(service)
            has_worked = False
            while await rescoring.step():
                has_worked = True
                if rescoring.progress.is_done or not rescoring.progress.blocks_scores:
                    break
            if rescoring.progress.is_done:
                del self._to_rescore[service]
            if has_worked:
                return True
        return False

    async def _test_services(self) -> bool:
        # In this order, so that a service that has just arrived is not taken for an overflow.
        waited_since = self._runtime.clock() - self._settings.join_timeout
        due = await self._database.read(own_scores.services_with_overdue, waited_since)
        due.update(await self._database.read(drift_feed.due_counts))
        services = await self._database.read(known_services)
        if overflow := due.difference(services):
            await self._database.write(drift_feed.skip_services, overflow)
        has_more = False
        for service in services:
            outage = self._outages.setdefault(service, Outage("Drift is being tested again."))
            try:
                has_more |= await self._test(service, service in due)
            except StoreUnavailableError:
                raise
            except Exception as error:
                # One service's fault must not blind the others.
                bug = None if isinstance(error, UserError) else error
                outage.failed(f"Drift cannot be tested for {service}: {error!r}", bug)
            else:
                outage.ended()
        return has_more

    async def _test(self, service: str, has_due: bool) -> bool:
        scorer, now = self._runtime.scorer, self._runtime.clock()
        interval = max(_LATENCY_INTERVAL, len(self._latency_tested_at) / _LATENCY_TESTS_A_SECOND)
        with_latency = now >= self._latency_tested_at.get(service, -math.inf) + interval
        rescoring = self._to_rescore.get(service)
        is_held_up = rescoring is not None and rescoring.progress.blocks_scores
        if not with_latency and (not has_due or is_held_up):
            return False
        fingerprint = scorer.fingerprint_of(service) if scorer else None
        settings = self._settings.for_service(service)
        with span("drift.test"):
            work = DriftStep(service, fingerprint, settings, now)
            result = await work.run(self._database, with_latency)
        if result is None:
            return False
        if with_latency:
            self._latency_tested_at[service] = now
        is_ours = fingerprint is not None and result.new_scorer == fingerprint
        if scorer and is_ours and service not in self._to_rescore:
            self._to_rescore[service] = Rescoring(self._runtime, scorer, service, settings)
        _log_changes(service, result)
        return result.has_more

    async def _settle_silent_services(self) -> None:
        database, now = self._database, self._runtime.clock()
        if now < self._settle_at:
            return
        self._settle_at = now + _SILENCE_INTERVAL
        for service, status in list(self.gauges.statuses.items()):
            settings = self._settings.for_service(service)
            if await database.read(needs_settling, service, status, settings, now):
                with suppress(UserError):  # A state that cannot be read is reported by its test.
                    if not await database.write(settle, service, settings, now):
                        del self._revisions[service], self.gauges.statuses[service]
        await self._refresh()

    async def _refresh(self) -> None:
        changed = await self._database.read(changed_statuses, dict(self._revisions))
        for service, (revision, status) in changed.items():
            told = notices(self.gauges.statuses.get(service, ServiceStatus()))
            for notice in notices(status):
                if notice not in told:
                    log.warning(notice, service=service)
            self._revisions[service], self.gauges.statuses[service] = revision, status
        self.gauges.backlog = sum((await self._database.read(drift_feed.due_counts)).values())


def _log_changes(service: str, result: StepResult) -> None:
    before = result.update.before.status()
    for name, signal in result.update.status.signals.items():
        old = before.signals.get(name)
        signal_log = log.bind(service=service, signal=name)
        if signal.baseline is not None and (old is None or old.state != signal.state):
            baseline = round(signal.baseline, 3)
            signal_log.info(f"The baseline is {signal.shown_state}.", baseline=baseline)
        if (alarm := signal.alarm) and not (old and old.alarm):
            signal_log.warning(
                "Drift is firing.",
                baseline=round(alarm.baseline, 3),
                current=round(alarm.current, 3),
                suspect=alarm.suspect and alarm.suspect.segment,
                stage=alarm.shown_stage,
                severity=alarm.severity,
            )
        elif old and old.alarm and not signal.alarm:
            signal_log.info("Drift has resolved.")
