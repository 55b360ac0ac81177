"""What an incident's page shows: its charts, its worst answers and the changes made meanwhile."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from monitor.access.grants import Scope, covers
from monitor.drift.baselines.notices import notices
from monitor.drift.detection.floods import QUESTION_LABEL
from monitor.drift.incident import Incident
from monitor.drift.observations import segments_of
from monitor.durations import DAY, HOUR, MINUTE
from monitor.review import NotFoundError
from monitor.review.incidents.acceptances import (
    ChangeRecord,
    Versions,
    acceptable_versions,
    changes_during,
)
from monitor.review.own_signals import load_canary_series, load_own_series
from monitor.review.series import Series
from monitor.review.trends import load_canary_endings, load_canary_trends, load_trends
from monitor.store.database import Connection
from monitor.store.drift.states import load_state
from monitor.store.events.texts import load_texts
from monitor.store.review import own_scores
from monitor.store.review.answers import list_answers, list_exchanges, rank_worst
from monitor.store.review.incidents import find_incident

# Both bound what a page costs, however long its incident lasts.
MAX_RANKED = 10_000  # The worst answers are sought among this many of the latest.
MAX_COMPARED = 1000  # The text of this many is read, to find the repeats.
_CANARY_BELOW = 0.8  # Of all traffic.


@dataclass(frozen=True)
class WorstAnswers:
    answers: list[dict[str, Any]]  # Each wording once, with the `count` of its repeats.
    counted_among: int | None  # Set where there were more answers than were compared.


@dataclass(frozen=True)
class IncidentDetails:
    notices: list[str]
    series: dict[str, tuple[str | None, Series]]  # By signal, with the canary that it is of.
    baseline_changes: list[ChangeRecord]
    acceptable: Versions


def load_incident(connection: Connection, incident_id: str, scope: Scope = None) -> Incident:
    incident = find_incident(connection, incident_id)
    if incident is None or not covers(scope, incident.service):
        raise NotFoundError("There is no such incident.")
    return incident


def load_details(connection: Connection, incident: Incident, now: float) -> IncidentDetails:
    status = load_state(connection, incident.service).status()
    own_notices = notices(status) if status.incident == incident.id else []
    return IncidentDetails(
        own_notices,
        _load_series(connection, incident, now),
        changes_during(connection, incident, now),
        acceptable_versions(connection, incident),
    )


def worst_answers(connection: Connection, incident: Incident, limit: int) -> WorstAnswers:
    """The worst by the chief signal since the onset, and of the suspect if there is one."""
    name = incident.chief_signal
    period, suspect = (incident.onset, incident.ended.get(name)), incident.alarms[name].suspect
    signal = incident.signal(name)
    rank = own_scores.rank_worst if signal.is_own else rank_worst
    with rank(connection, incident.service, signal, period, MAX_RANKED) as ranked:
        own = (row for row in ranked if not suspect or suspect.segment in _segments_of(row))
        rows = list(islice(own, MAX_COMPARED + 1))
    if signal.is_own:
        keys = [(incident.service, row.event_id) for row in rows[:MAX_COMPARED]]
        answers = list_exchanges(connection, keys)
    else:
        answers = list_answers(connection, [row.id for row in rows[:MAX_COMPARED]])
    has_more = len(rows) > MAX_COMPARED or any(row.ranked == MAX_RANKED for row in rows[:1])
    return WorstAnswers(collapse_repeats(answers)[:limit], len(answers) if has_more else None)


def _segments_of(row: Any) -> tuple[str, ...]:
    return (*segments_of(row.labels), f"{QUESTION_LABEL}={row.question_key}")


def collapse_repeats(answers: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keep and count the first of each question and answer, whatever their case and spacing."""
    kinds: dict[object, dict[str, Any]] = {}
    for answer in answers:
        texts = [" ".join((answer[part] or "").casefold().split()) for part in ("query", "answer")]
        key = tuple(texts) if any(texts) else answer["id"]  # Without text, none is a repeat.
        kinds.setdefault(key, answer | {"count": 0})["count"] += 1
    return list(kinds.values())


def typical_questions(connection: Connection, incident: Incident) -> list[dict[str, Any]]:
    """The diagnosis's example questions whose text is still kept, each wording once."""
    ids = incident.alarms[incident.chief_signal].typical_questions
    contents = load_texts(connection, [(incident.service, event_id) for event_id in ids])
    questions: dict[str, dict[str, Any]] = {}
    for event_id in ids:
        if content := contents.get((incident.service, event_id)):
            question = {"id": event_id, "query": content.query}
            questions.setdefault(content.query or event_id, question)
    return list(questions.values())


def _load_series(
    connection: Connection, incident: Incident, now: float
) -> dict[str, tuple[str | None, Series]]:
    service, onset = incident.service, incident.onset
    lasted = (incident.resolved_at or now) - onset
    since = onset - max(2 * lasted, 15 * MINUTE)
    until = min(now, onset + lasted + max(lasted / 2, 5 * MINUTE))
    whole = load_trends(connection, service, since, until, now).series
    if by_hour := [name for name in incident.alarms if name in whole and whole[name].width >= HOUR]:
        longer = load_trends(connection, service, min(since, onset - DAY), until, now).series
        whole |= {name: longer[name] for name in by_hour}
    theirs = {name: alarm.own for name, alarm in incident.alarms.items() if alarm.own}
    whole |= load_own_series(connection, service, theirs.values(), (since, until), now)
    found: dict[str, tuple[str | None, Series]] = {name: (None, whole[name]) for name in whole}
    canaries = {
        signal: alarm.suspect.segment
        for signal, alarm in incident.alarms.items()
        if alarm.cause == "segment" and alarm.suspect and alarm.suspect.share_after < _CANARY_BELOW
    }
    # A small canary barely moves its service's mean, so it is charted alone.
    for segment in set(canaries.values()):
        own = load_canary_trends(connection, service, segment, (since, onset, until)).series
        own |= load_canary_endings(connection, service, segment, (since, onset, until))
        for name in theirs.keys() & canaries:
            times = (since, onset, until)
            if series := load_canary_series(connection, service, theirs[name], segment, times):
                own[name] = series
        found |= {name: (segment, own[name]) for name in own if canaries.get(name) == segment}
    return found
