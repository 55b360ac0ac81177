"""A service's states, and the tests for the two that need no drift: errors, and no scores."""

from collections import Counter
from typing import Literal

from monitor.durations import HOUR, MINUTE
from monitor.scoring.results import Outcome
from monitor.signals.values import UNJUDGED
from monitor.store.database import Connection
from monitor.store.events.traffic import hour_of
from monitor.store.review.scores import first_waiting, latest_outcomes
from monitor.store.review.traffic import latest_failures

_NO_SCORE = UNJUDGED | {Outcome.UNSUPPORTED_LANGUAGE, Outcome.TOO_LONG}
_FAILING_SHARE = 0.15  # About where the page for surging errors begins.
_MIN_ERRORS = 5
_LATEST_REQUESTS = 100
_LATEST_ANSWERS = 20
_STALLED_AFTER = 5 * MINUTE

# The most urgent first.
Health = Literal[
    "firing", "failing", "drifting", "unscored", "backfill", "learning", "healthy", "quiet"
]
HEALTH_MEANINGS: dict[Health, str] = {
    "firing": "A signal that pages has drifted from its baseline.",
    "failing": f"At least {_FAILING_SHARE:.0%} of its latest {_LATEST_REQUESTS} requests failed. "
    "Where fewer are at hand, those of this hour and the last count.",
    "drifting": "A signal that does not page has drifted, which is worth a ticket.",
    "unscored": f"Requests arrive, but none of the latest {_LATEST_ANSWERS} sampled answers got a "
    f"score (an unsupported language gets none), answers have waited {_STALLED_AFTER / MINUTE:g} "
    "minutes for a scorer that writes nothing, or none was sampled in this hour or the last.",
    "backfill": "Its latest events were all older than `backfill_after`, so nothing can page. "
    "The API gives their age as `skew`.",
    "learning": "It has no baseline yet.",
    "healthy": "It has traffic and scores, and nothing has drifted.",
    "quiet": "It had no request in this hour or the last.",
}


def is_failing(connection: Connection, service: str, counts: Counter[str], now: float) -> bool:
    """Whether many of its latest requests failed. `counts` are the last hours' of all traffic."""
    requests, errors = counts["requests"], counts["errors"]
    if not errors:
        return False
    # Hourly counts water down an outage that has just begun, and outlast one that has ended.
    latest = latest_failures(connection, service, hour_of(now - HOUR), _LATEST_REQUESTS)
    if len(latest) == _LATEST_REQUESTS:
        requests, errors = len(latest), sum(latest)
    return errors >= max(_FAILING_SHARE * requests, min(_MIN_ERRORS, requests))


def lacks_scores(connection: Connection, service: str, is_learning: bool, now: float) -> bool:
    """Whether a service that has traffic got no score from its latest answers."""
    latest = latest_outcomes(connection, service, hour_of(now - HOUR), _LATEST_ANSWERS)
    scored_at = [time for outcome, time in latest if outcome not in _NO_SCORE]
    waiting_since = first_waiting(connection, service)
    if waiting_since is not None and max([waiting_since, *scored_at]) < now - _STALLED_AFTER:
        return True
    is_about_to = not latest and (is_learning or waiting_since is not None)
    return not (scored_at or is_about_to)
