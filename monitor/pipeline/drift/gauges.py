"""The rag_drift_* gauges. They show the store's state, so every replica exports the same."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from monitor.drift.baselines.baseline import BaselineState
from monitor.drift.settings import DriftSettings
from monitor.drift.status import AlarmStatus, ServiceStatus, SignalStatus
from monitor.pipeline.metrics import catalog
from monitor.pipeline.metrics.collectors import GaugeRow


class DriftGauges(Collector):
    def __init__(self, settings: DriftSettings, clock: Callable[[], float]) -> None:
        self.statuses: dict[str, ServiceStatus] = {}
        self.backlog = 0
        self.is_up = False
        self._settings = settings
        self._clock = clock

    def collect(self) -> Iterator[Metric]:
        now = self._clock()
        signals: list[GaugeRow] = []
        states: list[GaugeRow] = []
        incidents: list[GaugeRow] = []
        for service, status in sorted(self.statuses.items()):
            if status.retired_at is not None:
                continue
            settings = self._settings.for_service(service)
            for name, signal in status.signals.items():
                signals.append(([service, name], self._values(signal, settings, now)))
                for state in get_args(BaselineState):
                    is_current = state == signal.state
                    states.append(([service, name, state], {"baseline_state": is_current}))
                if signal.alarm:
                    diagnosis = self._diagnosis(status, signal.alarm)
                    incidents.append(([service, name, *diagnosis], {"incident_info": 1}))
        yield from catalog.DRIFT_SIGNAL_GAUGES.families(signals)
        yield from catalog.DRIFT_STATE_GAUGES.families(states)
        yield from catalog.DRIFT_INCIDENT_GAUGES.families(incidents)
        worker = {"backlog": self.backlog, "up": self.is_up}
        yield from catalog.DRIFT_WORKER_GAUGES.families([([], worker)])

    def _values(
        self, signal: SignalStatus, settings: DriftSettings, now: float
    ) -> dict[str, float | None]:
        alarm = signal.alarm
        return {
            "baseline": alarm.baseline if alarm else signal.baseline,
            "current": signal.current,
            "scores": signal.count,
            "active": alarm is not None,
            "paging": alarm is not None and alarm.is_paging(now, settings),
            "ticket": alarm is not None and alarm.severity == "ticket",
            "onset_timestamp_seconds": alarm.onset if alarm else None,
            "baseline_progress_ratio": signal.progress,
            "baseline_version": signal.origin.version,
            "baseline_timestamp_seconds": signal.origin.created_at,
            "improved": signal.improved,
            "expected_detection_seconds": signal.detection_seconds(now),
        }

    def _diagnosis(self, status: ServiceStatus, alarm: AlarmStatus) -> list[str]:
        label, value = (alarm.suspect.label, alarm.suspect.value) if alarm.suspect else ("", "")
        url = self._settings.incident_url(status.incident or "")
        return [alarm.cause, alarm.shown_stage, label and f"{label}={value}", label, value, url]
