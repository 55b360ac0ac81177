"""The baseline commands: set, accept, reset and undo. Each is planned in a read, then written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from monitor.drift.baselines import changes
from monitor.drift.baselines.baseline import Baseline, BaselineSource, Origin
from monitor.drift.baselines.changes import MIN_BASELINE_SCORES, AnyBaseline
from monitor.drift.baselines.definitions import adopt
from monitor.drift.baselines.requests import Action, BaselineRequest, from_report, from_scores
from monitor.drift.detection.latency import LatencyBaseline
from monitor.drift.detection.sessions import one_per_session
from monitor.drift.diagnosis.stages import QueryCentroid
from monitor.drift.incident import Ending
from monitor.drift.observations import Observation
from monitor.drift.settings import DriftSettings
from monitor.drift.state import load
from monitor.durations import DAY, HOUR, format_time
from monitor.errors import ConflictError, UserError
from monitor.events.moments import parse_moment
from monitor.pipeline.drift.updates import save_changed_state
from monitor.signals.registry import LATENCY, SIGNALS, check_signal, mean_signals, scored_signals
from monitor.store.database import Connection
from monitor.store.drift import feed as drift_feed
from monitor.store.drift import own_scores
from monitor.store.drift.endings import tested_endings
from monitor.store.drift.states import load_state, lock_state
from monitor.store.drift.versions import find_version
from monitor.store.review.incidents import latest_incidents, save_incident

_MAX_ROWS = 20_000
_MAX_QUESTIONS = 1000


@dataclass(frozen=True)
class BaselineChange:
    """The baselines that a command puts in place."""

    service: str
    source: BaselineSource
    author: str | None
    reason: str
    baselines: dict[str, AnyBaseline]
    fingerprint: str | None = None  # Of the scorer whose scores they are, if known.
    rows: list[Observation] = field(default_factory=list)  # For their questions.
    replaces: dict[str, int] = field(default_factory=dict)  # The versions it was planned on.


def make_change(
    connection: Connection, plan: BaselineChange, settings: DriftSettings, now: float
) -> list[str]:
    """Put the planned baselines in place, as their signals' next versions. Gives those signals.

    Raises `ConflictError` if someone else has replaced one since the change was planned.
    """
    stored = lock_state(connection, plan.service)
    state = stored.state()
    origins = {name: baseline.origin for name, baseline in changes.baselines_of(state).items()}
    made = _already_made(plan.replaces, origins, (plan.source, plan.author, plan.reason))
    plan = replace(plan, baselines={n: one for n, one in plan.baselines.items() if n not in made})
    if not plan.baselines:
        return []
    if plan.source == "undo":
        _mark_undone(connection, plan.service, {name: origins[name] for name in plan.baselines})
    if plan.fingerprint and plan.baselines.keys() & scored_signals():
        if state.fingerprint not in (None, plan.fingerprint):
            raise UserError(
                f"Those scores are from scorer {plan.fingerprint}, and {plan.service} is scored by "
                f"{state.fingerprint}. Scores of different scorers cannot be compared: make them "
                "again with the service's profile and version."
            )
        state.fingerprint = plan.fingerprint
    if plan.baselines.keys() - SIGNALS:  # The drift worker may not have seen these signals yet.
        adopt(state, state.own | settings.own.signals, now)
    for signal, baseline in plan.baselines.items():
        changes.install(state, signal, baseline, plan.source, plan.author, plan.reason, now)
    if plan.rows or (plan.source == "learned" and "faithfulness" in plan.baselines):
        state.questions = QueryCentroid()
        for row in plan.rows:
            if row.embedding is not None:
                state.questions.add(row.embedding)
    ending = Ending.ACCEPTED if plan.source == "accepted" else Ending.BASELINE_CHANGED
    save_changed_state(connection, stored, state, settings, now, ending)
    return list(plan.baselines)


def _already_made(
    versions: Mapping[str, int], origins: Mapping[str, Origin], change: tuple[str, str | None, str]
) -> list[str]:
    """The signals that this very change has moved on from these versions, as a double click does.

    `change` is its source, author and reason. Raises `ConflictError` for any other change.
    """
    moved = [
        name for name in versions if name in origins and origins[name].version != versions[name]
    ]
    for name in moved:
        origin = origins[name]
        is_next = origin.version == versions[name] + 1
        if not is_next or (origin.source, origin.author, origin.reason) != change:
            raise ConflictError(f"{_changed_by(name, origin)} Nothing was changed: look again.")
    return moved


def _changed_by(signal: str, origin: Origin) -> str:
    when = f" at {format_time(origin.created_at)}" if origin.created_at else ""
    why = f" ({origin.reason})" if origin.reason else ""
    verb = "accepted a new" if origin.source == "accepted" else "changed the"
    return f"{origin.author or 'Someone'} already {verb} baseline of {signal}{when}{why}."


def _mark_undone(connection: Connection, service: str, undone: Mapping[str, Origin]) -> None:
    """Tell the incidents that these versions had ended as accepted."""
    times = {name: one.created_at for name, one in undone.items() if one.source == "accepted"}
    since = min(filter(None, times.values()), default=None)
    for incident in latest_incidents(connection, service, None, since) if since else []:
        if signals := [name for name, at in incident.ended.items() if times.get(name) == at]:
            incident.endings |= dict.fromkeys(signals, Ending.UNDONE)
            save_incident(connection, incident)


class BaselinePlanner:
    """Works out a command's new baselines. Each action raises `UserError` if it cannot be met."""

    def __init__(
        self,
        connection: Connection,
        service: str,
        request: BaselineRequest,
        settings: DriftSettings,
        now: float,
    ) -> None:
        self._connection = connection
        self._service = service
        self._request = request
        self._settings = settings
        self._now = now
        stored = load_state(connection, service)
        self._state, self._status = stored.state(), stored.status()
        self._present = changes.baselines_of(self._state)
        self._own = self._state.own | settings.own.signals
        for signal in request.signals:
            check_signal(signal, self._own)

    def plan(self, action: Action, seen: Mapping[str, int]) -> BaselineChange:
        """`seen` has the versions that a form showed, if it is a form's `accept` or `undo`."""
        origins = {name: baseline.origin for name, baseline in self._present.items()}
        source: BaselineSource = "accepted" if action == "accept" else "undo"
        nothing = self._change(source, "", {})
        if made := _already_made(seen, origins, (source, nothing.author, nothing.reason)):
            if not (signals := [name for name in self._request.signals if name not in made]):
                return nothing
            self._request = self._request.model_copy(update={"signals": signals})
        actions = {"set": self.set, "accept": self.accept, "reset": self.reset, "undo": self.undo}
        return actions[action]()

    def set(self) -> BaselineChange:
        """Make baselines from a range of time, score records or an eval report."""
        request = self._request
        if request.since is not None:
            until = self._now if request.until is None else _read_time(request.until, self._now)
            times = (_read_time(request.since, self._now), until)
            if times[0] >= times[1]:
                raise UserError("The time range must begin before it ends.")
            found, rows = self._baselines_between(times)
            reason = f"From {format_time(times[0])} to {format_time(times[1])}."
            usable = self._with_enough_scores(found)
            plan = self._change("range", reason, usable, self._state.fingerprint, rows)
        else:
            source: BaselineSource
            own = self._own.values()
            if request.report is not None:
                source, (given, fingerprint) = "report", from_report(request.report, own)
            else:
                source, (given, fingerprint) = "file", from_scores(request.scores or [], own)
            plan = self._change(source, "", self._with_enough_scores(given), fingerprint)
        if request.provisional:
            for baseline in plan.baselines.values():
                baseline.make_provisional()
        return plan

    def accept(self) -> BaselineChange:
        """Take the scores since the onset, or else those of the last week, as the new normal."""
        accepted = {}
        rows: list[Observation] = []
        period = self._settings.provisional_seconds
        for signal in self._check_known(self._request.signals):
            alarm = self._status.signals[signal].alarm
            since = alarm.onset if alarm and alarm.onset else self._now - max(period, DAY)
            if not alarm and self._is_accepted_since(signal, since):
                continue
            found, rows = self._baselines_between((since, self._now))
            accepted[signal] = baseline = self._with_enough_scores(found, [signal])[signal]
            began = min((row.time for row in rows if row.time), default=since)
            is_whole = baseline.count >= self._settings.drift_baseline_scores
            if not is_whole or self._now - began < period - HOUR:
                baseline.make_provisional()
        return self._change("accepted", "", accepted, self._state.fingerprint, rows)

    def reset(self) -> BaselineChange:
        fresh = {
            signal: LatencyBaseline(next_hour=int(self._now)) if signal == LATENCY else Baseline()
            for signal in self._check_known(self._request.signals or list(self._present))
        }
        return self._change("learned", "Reset.", dict(fresh))

    def undo(self) -> BaselineChange:
        """Go back a version in the named signals, or else in those that were changed last."""
        origins = {name: baseline.origin for name, baseline in self._present.items()}
        made = {name: at for name, o in origins.items() if o.replaces and (at := o.created_at)}
        latest = [name for name, at in made.items() if at == max(made.values())]
        restored: dict[str, AnyBaseline] = {}
        for signal in self._check_known(self._request.signals or latest or list(origins)):
            row = find_version(self._connection, self._service, signal, origins[signal].replaces)
            if row is None:
                raise UserError(f"The baseline of {signal} has no earlier version to go back to.")
            if signal in self._own:
                if row.fingerprint != self._own[signal].field:
                    raise UserError(f"The earlier baseline of {signal} has another definition.")
            elif row.fingerprint not in (None, self._state.fingerprint):
                raise UserError(f"The earlier baseline of {signal} is another scorer's.")
            kind: type[AnyBaseline] = LatencyBaseline if signal == LATENCY else Baseline
            restored[signal] = load(kind, row.body)
        return self._change("undo", "", restored)

    def _is_accepted_since(self, signal: str, since: float) -> bool:
        """Whether this request repeats a recent acceptance. Refuses to overwrite any other.

        The last week's scores would mix the levels from before and after that fall.
        """
        origin, request = self._present[signal].origin, self._request
        if origin.source != "accepted" or (origin.created_at or 0) < since:
            return False
        if (origin.author, origin.reason) == (request.author or None, request.reason):
            return True
        advice = "To replace it, use `baseline set --since` or `baseline undo`."
        raise ConflictError(f"{_changed_by(signal, origin)} {advice}")

    def _baselines_between(
        self, times: tuple[float, float]
    ) -> tuple[dict[str, AnyBaseline], list[Observation]]:
        connection, service, fingerprint = self._connection, self._service, self._state.fingerprint
        scores = drift_feed.scores_between(connection, service, fingerprint, times, _MAX_ROWS)
        scores = [self._state.recurring.without_findings(score) for score in scores]
        scores += tested_endings(connection, service, _MAX_ROWS, times)
        for signal in self._own.values():
            if signal.name in (self._request.signals or self._own):
                stored = own_scores.rows_between(connection, service, signal, times, _MAX_ROWS)
                scores += map(own_scores.observation, stored)
        rows = one_per_session(
            scores + drift_feed.votes_between(connection, service, times, _MAX_ROWS)
        )
        latency = LatencyBaseline(is_growing=False, next_hour=int(self._now))
        for _, buckets in drift_feed.latency_hours(connection, service, *times):
            latency.absorb(buckets)
        found: dict[str, AnyBaseline] = {
            name: changes.baseline_from(name, rows) for name in (*mean_signals(), *self._own)
        }
        return found | {LATENCY: latency}, rows

    def _with_enough_scores(
        self, found: Mapping[str, AnyBaseline], named: list[str] | None = None
    ) -> dict[str, AnyBaseline]:
        named = named or self._request.signals
        usable = {
            name: found[name]
            for name in named or (*SIGNALS, *self._own)
            if name in found and found[name].count >= MIN_BASELINE_SCORES
        }
        missing = [name for name in named if name not in usable]
        if missing or not usable:
            raise UserError(
                f"A baseline needs at least {MIN_BASELINE_SCORES} scores from different sessions, "
                f"and there are fewer of {', '.join(missing) or 'every signal'}."
            )
        return usable

    def _check_known(self, signals: list[str]) -> list[str]:
        if not self._present:
            raise UserError(f"The service {self._service!r} has no baselines.")
        for signal in signals:
            if signal not in self._present or signal not in self._status.signals:
                raise UserError(f"The service {self._service!r} has no baseline of {signal}.")
        return signals

    def _change(
        self,
        source: BaselineSource,
        usual_reason: str,
        planned: dict[str, AnyBaseline],
        fingerprint: str | None = None,
        rows: list[Observation] | None = None,
    ) -> BaselineChange:
        author, reason = self._request.author or None, self._request.reason or usual_reason
        rows = rows if rows and planned.keys() & scored_signals() else []
        thinned = rows[:: len(rows) // _MAX_QUESTIONS + 1]
        versions = {n: one.origin.version for n, one in self._present.items() if n in planned}
        return BaselineChange(
            self._service, source, author, reason, planned, fingerprint, thinned, versions
        )


def _read_time(value: str | float, now: float) -> float:
    if (moment := parse_moment(value, now)) is not None:
        return moment
    raise UserError(f"{value!r} is neither a past time (2026-11-30T09:00Z) nor an age (7d).")
