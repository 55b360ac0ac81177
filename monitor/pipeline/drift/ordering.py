"""Testing rows in the order of their event time, though partitions deliver them in another.

A row waits for a while if earlier ones may still come. One that comes after all is left out of
the test if its time is part of a story that has been told.
"""

import math
from dataclasses import replace

from monitor.drift.detector import DriftDetector
from monitor.drift.observations import Observation, label_of
from monitor.drift.state import DriftState
from monitor.durations import MINUTE
from monitor.store.database import Connection
from monitor.store.drift import feed as drift_feed

_SLACK = MINUTE  # Rows are always a little out of order, which does the test no harm.
_ARRIVAL_PAUSE = 10  # Seconds without a late row, after which a backlog has been read.
# However many late rows follow, and however slow the scorer is, no row waits longer than this.
_ARRIVAL_WAIT = 30
_SCORER_WAIT = 5 * MINUTE
_REMEMBERED_RELEASES = 100


def testable_until(connection: Connection, service: str, now: float) -> tuple[float, float]:
    """The event times up to which rows may be tested: all rows, and those that need a scorer."""
    late = drift_feed.late_arrivals(connection, service, _SLACK)
    arrived = math.inf
    if late and now < min(late.last_received + _ARRIVAL_PAUSE, late.first_received + _ARRIVAL_WAIT):
        arrived = late.earliest - 1
    unscored = drift_feed.earliest_unscored(connection, service)
    if unscored is None:
        return arrived, arrived
    scored = unscored + _SLACK
    overdue = drift_feed.latest_scored_before(connection, service, now - _SCORER_WAIT)
    return arrived, min(arrived, max(scored, overdue or scored))


def observe_in_order(detector: DriftDetector, row: Observation) -> dict[str, float]:
    """Test a row for the signals whose story it can still change.

    Gives the signals whose alarm it changed, each with the row's time.
    """
    settled, time = detector.state.settled_until, row.time or 0
    if row.backfill:
        detector.observe(row)
        return {}
    if _steps_back(detector, row):
        _pass_over_settled(detector.state, row)
    passed = detector.state.passed_until
    levels = {name: one for name, one in row.levels.items() if time >= passed.get(name, 0)}
    changes = detector.observe(row if levels == row.levels else replace(row, levels=levels))
    changed = {change.signal: time for change in changes}
    for signal in levels:
        watch = detector.state.watches.get(signal)
        breach = watch.alarm.breach if watch and watch.alarm else None
        # While a recovery builds up, other partitions' rows of that time can add to it.
        is_still_low = breach and not breach.rise and breach.segment in (None, *row.segments)
        if signal in changed or is_still_low:
            settled[signal] = max(time, settled.get(signal, 0))
    return changed


def _steps_back(detector: DriftDetector, row: Observation) -> bool:
    """Note a row's time, and tell whether its release has been tested up to a later one.

    A partition's backlog steps back. A canary whose clock is slow is late too, but never does.
    """
    labels, latest = detector.settings.drift_release_labels, detector.state.tested_until
    releases = sorted(segment for segment in row.segments if label_of(segment) in labels)
    key, time = " ".join((row.stream, *releases)), row.time or 0
    latest[key] = max(time, latest.pop(key, 0))  # The longest unseen stays first.
    if len(latest) > _REMEMBERED_RELEASES:
        del latest[next(iter(latest))]
    return time < latest[key] - _SLACK


def _pass_over_settled(state: DriftState, row: Observation) -> None:
    """Leave this row, and the rest of its partition, out of the stories that have been told."""
    latest = max(state.tested_until.values())
    for signal in row.levels:
        if (row.time or 0) < (settled := state.settled_until.get(signal, 0)) - _SLACK:
            # This partition's last bad row may be a little later than the others'. Were it
            # tested, it would wipe out the recovery that they have shown since.
            state.passed_until[signal] = min(settled + _SLACK, latest - _SLACK)
