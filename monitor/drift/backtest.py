"""The detector over past scores of any number of services."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from monitor.drift.baselines.rebinding import rebind
from monitor.drift.detection.alarms import Alarm, AlarmState
from monitor.drift.detection.floods import QUESTION_LABEL
from monitor.drift.detection.lifecycle import REVIEW_AGE
from monitor.drift.detector import AlarmChange, DriftDetector
from monitor.drift.observations import Observation, read_question
from monitor.drift.settings import DriftSettings
from monitor.drift.status import AlarmStatus, alarm_status, recurring_alarm, shown_documents
from monitor.signals.records import read_claims
from monitor.signals.registry import RECURRING_SENTENCE
from monitor.signals.sketches import is_same_sentence, sketch_sentence


@dataclass(frozen=True, slots=True)
class Transition:
    service: str
    signal: str
    state: AlarmState
    index: int  # Among the service's rows, from 0.
    time: float | None
    alarm: AlarmStatus
    sentence: str | None = None  # The one that recurs, for that signal.
    question: str | None = None  # The one that floods, for such a ticket.


def with_text(transition: Transition, record: Mapping[str, Any]) -> Transition:
    """Add a flooding question's or a recurring sentence's text, from the record that fired."""
    suspect, query = transition.alarm.suspect, record.get("query")
    if suspect and query and suspect.segment == f"{QUESTION_LABEL}={read_question(record)}":
        return replace(transition, question=str(query))
    sketches = [sentence.sketch for sentence in transition.alarm.sentences]
    for claim in read_claims(record.get("claims")) if sketches else ():
        if any(is_same_sentence(sketch_sentence(claim.text), sketch) for sketch in sketches):
            return replace(transition, sentence=claim.text)
    return transition


class Backtest:
    def __init__(self, settings: DriftSettings) -> None:
        self.detectors: dict[str, DriftDetector] = {}
        self.rows: Counter[str] = Counter()
        self.scorer_changes: list[tuple[str, int]] = []  # The service and index of each.
        self._settings = settings
        self._recurring: dict[str, AlarmStatus | None] = {}
        # Alarms whose documents may yet be named, as the incident would name them.
        self._open: list[tuple[Transition, Alarm]] = []

    def is_settled(self, transition: Transition) -> bool:
        """Whether later rows can no longer change its documents."""
        return all(transition.alarm is not one.alarm for one, _ in self._open)

    def add(self, service: str, observation: Observation) -> list[Transition]:
        detector = self.detectors.get(service)
        if detector is None:
            detector = self.detectors[service] = DriftDetector(self._settings.for_service(service))
        index = self.rows[service]
        self.rows[service] = index + 1
        if observation.fingerprint and detector.has_new_scorer(observation):
            self.scorer_changes.append((service, index))
            # A file of scores has no text to score again.
            rebind(detector.state, observation.fingerprint, {}, observation.time)
            detector = self.detectors[service] = DriftDetector(detector.settings, detector.state)
        changes = detector.observe(observation)
        if self._open:
            self._follow_documents(service)
        if not (changes or detector.state.recurring.has_fired):
            return []
        found = [self._transition(service, index, observation.time, change) for change in changes]
        if observation.documents:
            pairs = zip(found, changes, strict=True)
            self._open += [(one, change.alarm) for one, change in pairs if one.state == "firing"]
        return found + self._sentence_transitions(service, index, observation.time)

    def _follow_documents(self, service: str) -> None:
        """An alarm often fires before enough answers have failed to show which documents did it."""
        detector, still_open = self.detectors[service], []
        for transition, alarm in self._open:
            if transition.service == service:
                watch = detector.state.watches.get(transition.signal)
                if watch is None or watch.alarm is not alarm or alarm.age > REVIEW_AGE:
                    continue
                if not alarm.is_recovering:
                    signal = detector.state.signals[transition.signal]
                    transition.alarm.documents = shown_documents(signal, alarm)
            still_open.append((transition, alarm))
        self._open = still_open

    def _sentence_transitions(
        self, service: str, index: int, time: float | None
    ) -> list[Transition]:
        detector = self.detectors[service]
        alarm = recurring_alarm(detector.state.recurring, detector.settings)
        before = self._recurring.get(service)
        self._recurring[service] = alarm
        if alarm and not before:
            return [Transition(service, RECURRING_SENTENCE, "firing", index, time, alarm)]
        if before and not alarm:
            before.current = 0
            return [Transition(service, RECURRING_SENTENCE, "resolved", index, time, before)]
        return []

    def _transition(
        self, service: str, index: int, time: float | None, change: AlarmChange
    ) -> Transition:
        detector = self.detectors[service]
        signal = detector.state.signals[change.signal]
        alarm = alarm_status(signal, change.alarm, detector.settings)
        trend = detector.state.watches[change.signal].trend
        if change.state == "resolved" and trend.count:
            alarm.current, alarm.count = signal.shown(trend.mean), trend.count
        return Transition(service, change.signal, change.state, index, time, alarm)
