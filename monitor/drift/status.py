"""A service's drift as people and Prometheus see it, in each signal's own units."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from monitor.drift.baselines.baseline import BaselineState, Origin
from monitor.drift.baselines.changes import baselines_of
from monitor.drift.detection.alarms import Alarm, Cause
from monitor.drift.detection.latency import LatencyState, p95
from monitor.drift.detection.limits.budget import Throughput
from monitor.drift.detection.limits.thresholds import Threshold
from monitor.drift.detection.watch import Watch
from monitor.drift.detector import DriftDetector
from monitor.drift.diagnosis.documents import FaultyDocument
from monitor.drift.diagnosis.slowdowns import Slowdown, SlowStage
from monitor.drift.diagnosis.stages import CORPUS, USUAL_FIXES, FaultStage
from monitor.drift.diagnosis.suspects import Suspect
from monitor.drift.recurring import Example, RecurringSentences
from monitor.drift.settings import DriftSettings
from monitor.durations import format_time
from monitor.signals.registry import LATENCY, RECURRING_SENTENCE, SIGNALS, Signal

Severity = Literal["page", "ticket"]


@dataclass(slots=True)
class SuspectStatus:
    label: str
    value: str
    before: float
    after: float
    count: int
    share_before: float
    share_after: float

    @property
    def segment(self) -> str:
        return f"{self.label}={self.value}"


@dataclass(slots=True)
class SentenceStatus:
    """A recurring sentence. Its text is read from the examples, for as long as theirs is kept."""

    sketch: str
    share: float
    count: int
    examples: list[Example]


@dataclass(slots=True)
class AlarmStatus:
    severity: Severity
    baseline: float
    current: float
    count: int
    onset: float | None
    fired_at: float | None
    persisting_since: float | None  # When it became more than a shift in the mix.
    cause: Cause
    stage: FaultStage
    suspect: SuspectStatus | None = None
    typical_questions: list[str] = field(default_factory=list)
    is_recovering: bool = False
    sentences: list[SentenceStatus] = field(default_factory=list, kw_only=True)
    slow_stage: SlowStage | None = field(default=None, kw_only=True)
    documents: list[FaultyDocument] = field(default_factory=list, kw_only=True)
    # A team's own signal as it was defined then. An incident may outlive that.
    own: Signal | None = field(default=None, kw_only=True)

    @property
    def shown_stage(self) -> str:
        """The stage, which for latency is the service's own name for the one that is slow."""
        if self.documents:
            return CORPUS
        return self.slow_stage.name if self.slow_stage else self.stage

    @property
    def usual_fix(self) -> str:
        return USUAL_FIXES[CORPUS if self.documents else self.stage]

    def is_paging(self, now: float, settings: DriftSettings) -> bool:
        lasted = math.inf if self.persisting_since is None else max(0, now - self.persisting_since)
        return self.severity == "page" and lasted >= settings.drift_persistence_seconds


@dataclass(slots=True)
class SignalStatus:
    state: BaselineState
    progress: float
    origin: Origin
    baseline: float | None
    baseline_count: int
    current: float | None
    count: int
    limit: float | None = None  # Drift is a lasting value beyond this.
    improved: bool = False
    alarm: AlarmStatus | None = None
    detection_scores: float | None = None  # To detect a fall of twice the margin.
    throughput: Annotated[Throughput, Field(alias="pace")] = field(default_factory=Throughput)
    paging_limit: float | None = None  # Where a page takes more than `limit`.

    @property
    def shown_state(self) -> str:
        """The state, or `held`, which is not saved since older replicas could not read it."""
        return "held" if self.state == "learning" and self.alarm else self.state

    def detection_seconds(self, now: float) -> float | None:
        rate = self.throughput.rate(now)
        return self.detection_scores / rate if self.detection_scores and rate else None


@dataclass(slots=True)
class ServiceStatus:
    signals: dict[str, SignalStatus] = field(default_factory=dict)
    fingerprint: str | None = None
    incident: str | None = None
    retired_at: float | None = None  # When it was found to have sent nothing for a week.
    own: dict[str, Signal] = field(default_factory=dict)


def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else format_time(seconds)


def service_status(detector: DriftDetector) -> ServiceStatus:
    state, settings = detector.state, detector.settings
    signals = {
        name: _signal_status(detector.watch(name), signal, settings)
        for name, signal in state.signals.items()
        if name in state.watches
    }
    if state.is_rescoring:
        for name, status in signals.items():
            if name not in state.own and SIGNALS[name].from_scorer:
                status.state = "rescoring"
    if LATENCY in baselines_of(state):
        signals[LATENCY] = _latency_status(state.latency, settings)
    if state.recurring.has_fired:
        signals[RECURRING_SENTENCE] = _recurring_status(state.recurring, settings)
    return ServiceStatus(signals, state.fingerprint, own=state.own)


def alarm_status(signal: Signal, alarm: Alarm, settings: DriftSettings) -> AlarmStatus:
    shown, breach, diagnosis = signal.shown, alarm.breach, alarm.diagnosis
    pages = signal.name in settings.drift_page_signals or (signal.is_own and signal.pages)
    status = AlarmStatus(
        "page" if alarm.is_fall and pages else "ticket",
        shown(breach.baseline),
        shown(breach.mean),
        breach.count,
        breach.onset,
        alarm.fired_at,
        alarm.fall_since,
        diagnosis.cause,
        diagnosis.stage,
        typical_questions=diagnosis.typical_questions,
        is_recovering=alarm.is_recovering,
        own=signal if signal.is_own else None,
    )
    status.suspect = _suspect_status(diagnosis.suspect, shown)
    status.documents = shown_documents(signal, alarm)
    return status


def shown_documents(signal: Signal, alarm: Alarm) -> list[FaultyDocument]:
    """The alarm's documents, with their figures in the signal's own units."""
    return [
        replace(
            one,
            before=None if one.before is None else signal.shown(one.before),
            after=signal.shown(one.after),
        )
        for one in alarm.diagnosis.documents
    ]


def _suspect_status(
    suspect: Suspect | None, shown: Callable[[float], float]
) -> SuspectStatus | None:
    if suspect is None:
        return None
    label, _, value = suspect.segment.partition("=")
    figures = (shown(suspect.before), shown(suspect.after), suspect.count)
    return SuspectStatus(label, value, *figures, suspect.share_before, suspect.share_after)


def _signal_status(watch: Watch, signal: Signal, settings: DriftSettings) -> SignalStatus:
    state, shown = watch.state, signal.shown
    baseline, normal = state.baseline, state.baseline.profile.overall
    status = SignalStatus(
        baseline.state,
        baseline.progress(settings),
        baseline.origin,
        shown(normal.mean) if baseline.is_usable else None,
        normal.count,
        shown(state.trend.mean) if state.trend.count else None,
        state.trend.count,
        improved=state.trend.improved,
        throughput=state.throughput,
    )
    if baseline.is_usable:
        limit = _limit(watch.thresholds(None))
        paging = _limit(watch.paging_thresholds()) if watch.limits.has_wider_paging_margin else None
        if paging is not None and (limit is None or paging > limit):
            limit, paging = paging, None  # A small baseline may vouch for the page's test first.
        status.limit = None if limit is None else shown(limit)
        status.paging_limit = None if paging is None else shown(paging)
        status.detection_scores = watch.limits.detection_scores()
    if state.alarm:
        status.alarm = alarm_status(signal, state.alarm, settings)
        status.current, status.count = status.alarm.current, status.alarm.count
        if not baseline.is_usable:
            status.baseline = status.alarm.baseline
    return status


def _limit(thresholds: tuple[Threshold, ...]) -> float | None:
    # A baseline of few scores cannot vouch for its highest thresholds.
    return next((level for level, limit in thresholds if math.isfinite(limit)), None)


def recurring_alarm(recurring: RecurringSentences, settings: DriftSettings) -> AlarmStatus | None:
    """One alarm for all recurring sentences, with the figures of the commonest."""
    if not (findings := recurring.findings):
        return None
    chief, suspect = findings[0], None
    if release := chief.introduction:
        label, _, value = release.segment.partition("=")
        rate = release.sightings / release.answers
        suspect = SuspectStatus(label, value, 0, rate, release.answers, 0, release.share)
    return AlarmStatus(
        "page" if settings.recurring_sentence_pages else "ticket",
        0,
        chief.share,
        chief.last_seen - chief.began,
        chief.onset,
        recurring.fired_at,
        recurring.fired_at,
        "segment" if suspect else "service",
        "generation",
        suspect,
        sentences=[
            SentenceStatus(one.sketch, one.share, one.count, one.examples) for one in findings
        ],
    )


def _recurring_status(recurring: RecurringSentences, settings: DriftSettings) -> SignalStatus:
    alarm = recurring_alarm(recurring, settings)
    current, count = (alarm.current, alarm.count) if alarm else (0, 0)
    return SignalStatus("frozen", 1, Origin(), None, 0, current, count, alarm=alarm)


def _latency_status(latency: LatencyState, settings: DriftSettings) -> SignalStatus:
    baseline = latency.baseline
    state = baseline.state(settings)
    normal = None if state == "learning" else p95(baseline.buckets)
    status = SignalStatus(
        state,
        baseline.count / settings.drift_baseline_scores if normal is None else 1,
        baseline.origin,
        normal,
        baseline.count,
        latency.current,
        latency.count,
        None if normal is None else baseline.limit(settings),
    )
    if latency.fired_at is not None and normal is not None and latency.current is not None:
        slowdown = latency.slowdown or Slowdown()
        status.alarm = AlarmStatus(
            "page" if LATENCY in settings.drift_page_signals else "ticket",
            normal,
            latency.current,
            latency.count,
            latency.onset,
            latency.fired_at,
            latency.fired_at,
            "segment" if slowdown.suspect else "service",
            "system",
            _suspect_status(slowdown.suspect, float),
            slow_stage=slowdown.stage,
        )
    return status
