"""Saving a service's drift state, with its baselines' new versions and its incident."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from monitor.drift.baselines.baseline import Baseline
from monitor.drift.baselines.changes import baselines_of
from monitor.drift.detection.latency import LatencyBaseline, p95
from monitor.drift.detector import DriftDetector
from monitor.drift.incident import Ending, Endings, Incident
from monitor.drift.settings import DriftSettings
from monitor.drift.state import DriftState, dump
from monitor.drift.status import AlarmStatus, ServiceStatus, service_status
from monitor.store.database import Connection
from monitor.store.drift.states import SavedDrift, lock_state, save_state
from monitor.store.drift.versions import save_versions
from monitor.store.review.incidents import find_incident, save_incident


@dataclass(frozen=True, slots=True)
class DriftUpdate:
    before: SavedDrift
    saved_state: bytes
    status: ServiceStatus
    versions: list[dict[str, Any]]
    endings: Endings = field(default_factory=dict)  # Of any alarms that it ends.

    @property
    def changes_nothing(self) -> bool:
        is_same_state = self.saved_state == self.before.saved_state
        return is_same_state and dump(self.status) == self.before.saved_status


def prepare_update(before: SavedDrift, detector: DriftDetector) -> DriftUpdate:
    """Compute what is to be saved. It can be slow, so it needs no transaction."""
    status, old_status = service_status(detector), before.status()
    status.incident = old_status.incident
    versions = []
    if changed := _version_keys(status).items() - _version_keys(old_status).items():
        # A version that is replaced is written once more, so that an undo finds it as it last was.
        states = (before.state(), detector.state)
        rows = [
            _version_row(before.service, name, state) for name, _ in changed for state in states
        ]
        versions = list({(row["signal"], row["version"]): row for row in rows if row}.values())
    return DriftUpdate(before, dump(detector.state), status, versions)


def save_update(connection: Connection, update: DriftUpdate, now: float) -> bool:
    """Write an update. Gives False, with nothing written, if its state is no longer the latest."""
    before = update.before
    if lock_state(connection, before.service).revision != before.revision:
        return False
    firing = {name: signal.alarm for name, signal in update.status.signals.items() if signal.alarm}
    open_id = update.status.incident
    incident = record_alarms(connection, before.service, open_id, firing, now, update.endings)
    status = dump(replace(update.status, incident=incident))
    save_state(connection, before, update.saved_state, status)
    save_versions(connection, update.versions)
    return True


def save_changed_state(
    connection: Connection,
    before: SavedDrift,
    state: DriftState,
    settings: DriftSettings,
    now: float,
    ending: Ending = Ending.RECOVERED,
) -> None:
    """Save a state that was changed while its lock was held. `ending` is why any alarm ended."""
    update = prepare_update(before, DriftDetector(settings, state))
    endings = dict.fromkeys(state.signals, (ending, now))
    save_update(connection, replace(update, endings=endings), now)


def record_alarms(
    connection: Connection,
    service: str,
    open_id: str | None,
    firing: dict[str, AlarmStatus],
    now: float,
    endings: Endings | None = None,
) -> str | None:
    """Open, update or resolve the service's incident. Gives the id of the one that is open."""
    incident = find_incident(connection, open_id) if open_id else None
    if incident is None and not firing:
        return None
    new_id, endings = secrets.token_hex(6), endings or {}
    if incident is None:
        # After a backlog, an incident can be over before the monitor has seen it begin.
        incident = Incident(
            new_id, service, min(now, *(a.fired_at or now for a in firing.values()))
        )
    elif firing and incident.is_superseded_by(firing):
        incident.update({}, {**endings, **dict.fromkeys(firing, (Ending.SUPERSEDED, now))}, now)
        incident.successor = new_id
        save_incident(connection, incident)
        incident = Incident(new_id, service, now)
    incident.update(firing, endings, now)
    save_incident(connection, incident)
    return incident.id if firing else None


def _version_keys(status: ServiceStatus) -> dict[str, tuple[int, bool, int]]:
    """By signal, what must have changed for its baseline's version to be written again."""
    return {
        name: (
            signal.origin.version,
            signal.baseline is None,
            signal.baseline_count if signal.state == "frozen" else 0,
        )
        for name, signal in status.signals.items()
    }


def _version_row(service: str, signal: str, state: DriftState) -> dict[str, Any] | None:
    baseline = baselines_of(state).get(signal)
    if baseline is None:
        return None
    value, measured = None, state.signals[signal]
    if baseline.count and isinstance(baseline, Baseline):
        value = measured.shown(baseline.profile.overall.mean)
    elif baseline.count and isinstance(baseline, LatencyBaseline):
        value = p95(baseline.buckets)
    origin = baseline.origin
    return {
        "service": service,
        "signal": signal,
        "version": origin.version,
        "created_at": origin.created_at,
        "source": origin.source,
        "author": origin.author,
        "reason": origin.reason,
        "fingerprint": state.fingerprint if measured.from_scorer else state.definitions.get(signal),
        "value": value,
        "count": baseline.count,
        "body": dump(baseline),
    }
