"""Exporting the audits' estimates, expiring the charts' summaries, and recording documents."""

import asyncio

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from monitor.durations import HOUR
from monitor.pipeline.loops import repeat
from monitor.pipeline.metrics.catalog import AUDIT_GAUGES
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.review.audits import estimate_again, outdated_audits
from monitor.review.documents.recorder import DocumentRecorder
from monitor.store.events import summaries
from monitor.store.review.audits import Audit, latest_estimates

_REFRESH_SECONDS = 5.0


class ReviewWorker(Collector):
    """Exports the audit gauges from the store, so every replica has the same; expires summaries."""

    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._audits: dict[str, Audit] = {}
        self._has_recounted = False
        runtime.registry.register(self)

    async def run(self) -> None:
        await asyncio.gather(
            repeat("audits", self.refresh, _REFRESH_SECONDS),
            repeat("summaries", self.expire, HOUR),
            DocumentRecorder(self._runtime, self._settings).run(),
        )

    async def refresh(self) -> None:
        database = self._runtime.database
        if not self._has_recounted:
            for audit in await database.read(outdated_audits):
                await database.write(estimate_again, audit)
            self._has_recounted = True
        self._audits = await database.read(latest_estimates)

    async def expire(self) -> None:
        database, now = self._runtime.database, self._runtime.clock()
        for service in await database.read(summaries.summarised_services):
            retention = self._settings.for_service(service).score_retention
            await database.write(summaries.expire, service, retention, now)

    def collect(self) -> list[Metric]:
        rows = []
        for service, audit in self._audits.items():
            if estimate := audit.estimate:
                values = {
                    "hallucination_ratio": estimate.rate,
                    "hallucination_low_ratio": estimate.low,
                    "hallucination_high_ratio": estimate.high,
                    "agreement_ratio": estimate.agreement,
                    "labels": estimate.labelled,
                    "timestamp_seconds": audit.until,
                }
                rows.append(([service], values))
        return AUDIT_GAUGES.families(rows)
