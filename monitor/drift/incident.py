"""An incident: the signals of one service that fired together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from monitor.drift.status import AlarmStatus
from monitor.signals.registry import SIGNALS, Signal


class Ending(StrEnum):
    """Why a signal stopped firing. Of several in one incident, the first here describes it."""

    UNDONE = "undone"
    """Someone took back an acceptance, so the earlier baseline is back or the recurring sentence
    counts again. If the fall goes on, a new incident opens."""
    ACCEPTED = "accepted"
    """Someone made the lower level the baseline, or left a recurring sentence out of the scores.
    Nothing was fixed."""
    BASELINE_CHANGED = "baseline_changed"
    """Someone ran `baseline set`, `reset` or `undo`. No recovery was seen."""
    NO_TRAFFIC = "no_traffic"
    """The service stopped: it missed about 100 requests at its usual rate. That takes from an hour
    to a day, counted from the end of its last busy hour. A single signal ends this way after at
    least a day without scores or votes. If the fault is still there when traffic returns, a new
    incident opens."""
    SUPERSEDED = "superseded"
    """A second fall began before all of the first had recovered, as when a bad v9 follows the
    rollback of v8. The alert goes on firing, and `successor` is the id of the new incident."""
    RECOVERED = "recovered"
    """The scores came back, or the canary release that caused the fall is gone."""


Endings = Mapping[str, tuple[Ending, float]]  # By signal: why and when.


@dataclass(slots=True)
class Incident:
    id: str
    service: str
    opened_at: float
    resolved_at: float | None = None
    alarms: dict[str, AlarmStatus] = field(default_factory=dict)  # By signal, as at their worst.
    ended: dict[str, float] = field(default_factory=dict)  # When each signal resolved.
    endings: dict[str, Ending] = field(default_factory=dict)
    successor: str | None = None  # The id of the incident that superseded it.

    def update(self, firing: Mapping[str, AlarmStatus], endings: Endings, now: float) -> None:
        """Record the alarms as they stand. One that is over has recovered, unless told why not."""
        for signal, alarm in firing.items():
            self.endings.pop(signal, None)
            is_new = signal not in self.alarms or self.ended.pop(signal, None) is not None
            # The scores of the recovery would water down the record of the fall.
            if is_new or not alarm.is_recovering:
                self.alarms[signal] = alarm
        for signal in self.alarms.keys() - firing.keys() - self.ended.keys():
            self.endings[signal], self.ended[signal] = endings.get(signal, (Ending.RECOVERED, now))
        if not firing:
            self.resolved_at = max(self.opened_at, *self.ended.values())

    def is_superseded_by(self, firing: Mapping[str, AlarmStatus]) -> bool:
        """Whether the chief of these alarms is a second fall, which must not rewrite the first."""
        signal = min(firing, key=lambda name: _rank(name, firing[name]))
        alarm, first = firing[signal], self.alarms.get(signal)
        if first is None or signal in self.ended:
            # A page is a story of its own once this incident's pages are over.
            pages = {name for name, one in self.alarms.items() if one.severity == "page"}
            return alarm.severity == "page" and bool(pages) and pages <= self.ended.keys()
        if alarm.severity == "page":
            # The earlier fall may have shown in another signal, which has ended by now.
            over = (self.alarms[name] for name in self.alarms.keys() - firing.keys())
            earlier = [first, *(one for one in over if one.severity == "page")]
            first = min(earlier, key=lambda one: one.fired_at or self.opened_at)
        if not (alarm.suspect and first.suspect and first.cause == "segment"):
            return False
        is_later = (alarm.onset or 0) > (first.fired_at or self.opened_at)
        return is_later and alarm.suspect.segment != first.suspect.segment

    def signal(self, name: str) -> Signal:
        """One of its signals, as it was defined when it fired."""
        return self.alarms[name].own or SIGNALS[name]

    @property
    def firing(self) -> list[str]:
        return [signal for signal in self.alarms if signal not in self.ended]

    @property
    def chief_signal(self) -> str:
        """The signal that names the incident: one that still fires, and a page before a ticket."""
        return min(self.firing or self.alarms, key=lambda name: _rank(name, self.alarms[name]))

    @property
    def ending(self) -> Ending | None:
        """Why it is over, going by the signals that are as severe as the chief one."""
        if self.resolved_at is None:
            return None
        severity = self.alarms[self.chief_signal].severity
        peers = (name for name, alarm in self.alarms.items() if alarm.severity == severity)
        return min(map(self.ending_of, peers), key=list(Ending).index)

    def ending_of(self, signal: str) -> Ending:
        return self.endings.get(signal, Ending.RECOVERED)

    @property
    def onset(self) -> float:
        return self.alarms[self.chief_signal].onset or self.opened_at

    @property
    def ended_at(self) -> float | None:
        """When the chief signal stopped firing. A ticket may have kept the incident open longer."""
        return self.ended.get(self.chief_signal, self.resolved_at)


def _rank(signal: str, alarm: AlarmStatus) -> tuple[bool, int]:
    return alarm.severity != "page", [*SIGNALS, signal].index(signal)
