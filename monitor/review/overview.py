"""How each service is doing, from the summaries and the drift detector's status."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from monitor.access.grants import Scope, covers
from monitor.drift.baselines.changes import MIN_BASELINE_SCORES
from monitor.drift.detection.sessions import one_per_session
from monitor.drift.incident import Incident
from monitor.drift.status import ServiceStatus
from monitor.durations import HOUR
from monitor.events.traces.outcomes import TraceOutcome
from monitor.review import NotFoundError
from monitor.review.health import Health, is_failing, lacks_scores
from monitor.review.own_signals import load_own_series
from monitor.review.trends import Trends, load_trends
from monitor.review.window import Window
from monitor.signals.registry import SIGNALS, Signal, scored_signals
from monitor.signals.values import UNJUDGED
from monitor.store.database import Connection
from monitor.store.drift.feed import scores_between
from monitor.store.drift.states import changed_statuses, load_state
from monitor.store.events.skews import Skew, current_skews
from monitor.store.events.traffic import (
    known_services,
    latency_quantile,
    latest_trace_outcomes,
    trace_outcomes,
)
from monitor.store.review.audits import Audit, latest_estimates
from monitor.store.review.incidents import latest_incidents
from monitor.store.review.scores import count_waiting
from monitor.store.review.traffic import requests_and_errors

# A service is learning until one of these has a baseline. One without contexts lacks some.
_PAGING_SCORES = [
    name for name, signal in scored_signals().items() if signal.pages and signal.unit == "ratio"
]
_MAX_SCORES = 500


@dataclass(frozen=True)
class ServiceSummary:
    service: str
    state: Health
    progress: float  # Of its first baseline of a score that pages.
    status: ServiceStatus
    skew: Skew | None = None

    @property
    def is_learning(self) -> bool:
        """It may be so in the state `backfill` too, since a replay can teach a baseline."""
        return self.state in ("learning", "backfill") and self.progress < 1


@dataclass(frozen=True)
class Overview:
    window: Window
    requests: int
    errors: int
    latency: list[dict[str, Any]]  # For each stage, the total first.
    trends: Trends
    audit: Audit | None
    incidents: list[Incident]
    waiting: int  # For a scorer.
    traces: dict[TraceOutcome, int]
    latest_traces: dict[TraceOutcome, int]  # So that a fault which was mended is soon not shown.
    signals: dict[str, Signal]  # The team's own are last.

    @property
    def sampled(self) -> int:
        return sum(self.trends.outcomes.values())

    @property
    def scored_share(self) -> float | None:
        """The share of the sample that got what the scorer could give it, as a refusal has."""
        lost = sum(self.trends.outcomes.get(outcome, 0) for outcome in UNJUDGED)
        return 1 - lost / self.sampled if self.sampled else None


def summarise_services(
    connection: Connection,
    now: float,
    wanted: str | None = None,
    with_retired: bool = False,
    scope: Scope = None,
) -> list[ServiceSummary]:
    """Every service's state, the most urgent first. A retired one is left out unless `wanted`."""
    statuses = {name: status for name, (_, status) in changed_statuses(connection, {}).items()}
    names = [name for name in known_services(connection) if covers(scope, name)]
    counts = requests_and_errors(connection, names, now - HOUR, now)
    skews = current_skews(connection, now)
    found = [
        _summary(connection, name, status, counts[name], skews.get(name), now)
        for name in names
        if (status := statuses.get(name, ServiceStatus())).retired_at is None
        or with_retired
        or name == wanted
    ]
    return sorted(found, key=lambda summary: get_args(Health).index(summary.state))


def choose_service(summaries: list[ServiceSummary], name: str | None) -> ServiceSummary:
    """The one with this name or, without a name, the most urgent."""
    for summary in summaries:
        if name in (None, summary.service):
            return summary
    raise NotFoundError("That service has sent no event, or came after the first `max_services`.")


def load_overview(
    connection: Connection,
    service: str,
    window: Window,
    now: float,
    own: Mapping[str, Signal] | None = None,
) -> Overview:
    own = own or {}
    trends = load_trends(connection, service, window.since, window.last, now, window.excess)
    period = (window.since, window.last)
    trends.series.update(load_own_series(connection, service, own.values(), period, now))
    totals = window.traffic(connection, service)
    stages = {m.partition(":")[2].rpartition(":")[0] for m in totals if m.startswith("latency:")}
    latency = [
        {"stage": stage} | {f"p{n}": latency_quantile(totals, n / 100, stage) for n in (50, 95, 99)}
        for stage in sorted(stages, key=lambda stage: (stage != "total", stage))
    ]
    return Overview(
        window,
        totals.get("requests", 0),
        totals.get("errors", 0),
        latency,
        trends,
        latest_estimates(connection, service, window.until).get(service),
        latest_incidents(connection, service, 5),
        count_waiting(connection, service),
        trace_outcomes(totals),
        latest_trace_outcomes(connection, service, window.since),
        {**SIGNALS, **own},
    )


def can_end_learning(connection: Connection, service: str, since: float, now: float) -> bool:
    """Whether the newest scores show that `baseline set --since` would find enough."""
    fingerprint = load_state(connection, service).state().fingerprint
    rows = one_per_session(
        scores_between(connection, service, fingerprint, (since, now), _MAX_SCORES, newest=True)
    )
    counts = (sum(name in row.levels for row in rows) for name in _PAGING_SCORES)
    return max(counts) >= MIN_BASELINE_SCORES


def _summary(
    connection: Connection,
    service: str,
    status: ServiceStatus,
    counts: Counter[str],
    skew: Skew | None,
    now: float,
) -> ServiceSummary:
    signals = status.signals
    learned = [signals[name].progress for name in _PAGING_SCORES if name in signals]
    progress = max(learned, default=0)
    severities = {signal.alarm.severity for signal in signals.values() if signal.alarm}
    state: Health = "healthy" if counts["requests"] else "quiet"
    if "page" in severities:
        state = "firing"
    elif is_failing(connection, service, counts, now):
        state = "failing"
    elif severities:
        state = "drifting"
    elif counts["requests"] and lacks_scores(connection, service, progress < 1, now):
        state = "unscored"
    elif skew and skew.age > 0:
        state = "backfill"
    elif progress < 1:
        state = "learning"
    return ServiceSummary(service, state, progress, status, skew)
