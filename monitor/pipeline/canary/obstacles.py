"""Why a verdict has to wait, where more scores would not help."""

from collections.abc import Sequence

from monitor.canary.releases import CanaryQuery
from monitor.canary.report import Run
from monitor.phrasing import listed
from monitor.signals.sketches import AnswerSketch, is_same_sentence
from monitor.store.canary import rows as stored
from monitor.store.canary.rows import Side
from monitor.store.database import Connection
from monitor.store.events.ignored_sentences import load_recurring
from monitor.store.events.traffic import known_services

_REQUESTS_LISTED = 1000
_ANSWERS_SEARCHED = 200
# A sentence is the release's own if its share is this many times the others', and this much more.
_TIMES_AS_COMMON, _LEAST_SHARE = 2, 0.05


def why_unseen(connection: Connection, service: str, label: str, value: str) -> str:
    """Say that a value has no requests. What did come shows up a slip of the pen."""
    if service not in known_services(connection):
        return f"The service {service!r} has sent no event, or came after `max_services`."
    latest = [one for one in stored.latest_labels(connection, service, _REQUESTS_LISTED) if one]
    found = dict.fromkeys(f"{label}={one[label]}" for one in latest if label in one)
    found = found or dict.fromkeys(f"{name}={one[name]}" for one in latest for name in one)
    seen = listed(found, limit=8) or "no labels"
    return f"No request with {label}={value} has come. The latest have {seen}."


def why_incomparable(connection: Connection, query: CanaryQuery, now: float) -> str:
    """Empty unless the value in `against` has no requests."""
    service, label, _ = query.release
    if not query.against:
        return ""
    if stored.request_stream(service).latest(connection, Side(label, query.against), (0, now), 1):
        return ""
    why = why_unseen(connection, service, label, query.against)
    return f"There is nothing to compare it with. {why}"


def why_held(connection: Connection, query: CanaryQuery, run: Run, now: float) -> str:
    """Empty unless the release brought a recurring sentence that nobody has accepted.

    Answers are scored without such a sentence, so a false one would pass as no change.
    """
    service, label, value = query.release
    sentences = load_recurring(connection, [service]).get(service)
    if not sentences:
        return ""
    other = Side(label, query.against) if query.against else Side(label, value, True)
    own, others = (
        stored.latest_sketches(connection, service, side, (since, now), _ANSWERS_SEARCHED)
        for side, since in ((Side(label, value), run.since), (other, 0))
    )
    for sentence in sentences:
        share = _share(sentence, own)
        if share > _TIMES_AS_COMMON * _share(sentence, others) + _LEAST_SHARE:
            return (
                f"One unsupported sentence is in {share:.0%} of its answers, and the scores leave "
                "it out. Read it on the Incidents page. Roll back if it is false, or click "
                '"Leave it out for good".'
            )
    return ""


def _share(sentence: str, answers: Sequence[AnswerSketch]) -> float:
    sightings = sum(
        any(is_same_sentence(sentence, one.sketch) for one in answer.unsupported + answer.set_aside)
        for answer in answers
    )
    return sightings / max(1, len(answers))
