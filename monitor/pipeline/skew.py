"""Noticing that a service's timestamps are off. Backfill never pages, so a slow clock blinds us."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import structlog

from monitor.durations import DAY, MINUTE, format_duration
from monitor.phrasing import counted
from monitor.pipeline.ingest.batches import WriteResult
from monitor.pipeline.metrics.catalog import SkewMetrics
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import Connection
from monitor.store.dialects import lock
from monitor.store.events.skews import Skew, load_skews, save_skews

log = structlog.get_logger(__name__)

TOLERANCE = 5 * MINUTE  # More than clocks differ, or senders buffer, when all is well.
_PAUSE = 15 * MINUTE  # After it, older events may be another replay.
_LOG_INTERVAL = 15 * MINUTE


@dataclass
class _Arrivals:
    """A service's exchanges since the last look."""

    count: int
    age: float  # Of the newest.
    has_timely: bool


def describe_skew(service: str, skew: Skew, now: float) -> tuple[str, str]:
    """What is wrong, and what to do."""
    minutes = round(abs(skew.age) / MINUTE)
    distance = format_duration(minutes * MINUTE if minutes else round(abs(skew.age)))
    latest = f"The latest {counted(skew.count, 'event')} of {service}"
    check = "the producer's clock, and that its timestamps name their time zone."
    if skew.age < 0:
        return (
            f"{latest} were dated {distance} in the future. They count as of their arrival.",
            f"Check {check}",
        )
    finding = f"{latest} were all backfill, the newest {distance} old. Backfill never pages."
    if skew.is_catching_up(now):
        return finding, "They are catching up, as a replay or a backlog does."
    return finding, f"Unless this is a replay or a backlog, check {check}"


class SkewWatch:
    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self._runtime = runtime
        self._backfill_after = settings.backfill_after
        self._metrics = SkewMetrics(runtime.registry)
        self._arrivals: dict[str, _Arrivals] = {}
        self._exported: set[str] = set()
        self._logged_at: dict[tuple[str, bool, bool], float] = {}
        runtime.ingest.commit_listeners.append(self._note)

    def _note(self, written: WriteResult) -> None:
        now, ages = self._runtime.clock(), defaultdict(list)
        for update in written.updates:
            ages[update.exchange.service].append(now - update.exchange.event_time)
        for service, own in ages.items():
            label = written.service_labels[service]
            seen = self._arrivals.setdefault(label, _Arrivals(0, own[0], False))
            seen.count += len(own)
            seen.age = min(seen.age, *own)
            seen.has_timely |= any(-TOLERANCE <= age <= self._backfill_after for age in own)

    async def step(self) -> None:
        """Share what has arrived with the other replicas, and report what all have seen."""
        database, now = self._runtime.database, self._runtime.clock()
        skews = await database.read(load_skews)
        arrivals, self._arrivals = self._arrivals, {}
        if any(name in skews or not seen.has_timely for name, seen in arrivals.items()):
            skews = await database.write(_update, arrivals, now)
        current = {name: skew for name, skew in skews.items() if skew.is_current(now)}
        self._export(current, now)
        for service in current.keys() & arrivals.keys():
            self._log(service, current[service], now)

    def _export(self, current: Mapping[str, Skew], now: float) -> None:
        for service in self._exported - current.keys():
            self._metrics.skew.remove(service)
            self._metrics.catching_up.remove(service)
        for service, skew in current.items():
            self._metrics.skew.labels(service).set(skew.age)
            self._metrics.catching_up.labels(service).set(skew.is_catching_up(now))
        self._exported = set(current)

    def _log(self, service: str, skew: Skew, now: float) -> None:
        is_benign = skew.is_catching_up(now)
        kind = (service, skew.age < 0, is_benign)
        if now >= self._logged_at.get(kind, 0) + _LOG_INTERVAL:
            self._logged_at[kind] = now
            say = log.info if is_benign else log.warning
            say(" ".join(describe_skew(service, skew, now)), service=service)


def _update(
    connection: Connection, arrivals: Mapping[str, _Arrivals], now: float
) -> dict[str, Skew]:
    lock(connection, "skews")
    stored = load_skews(connection)
    ended = {
        name
        for name, skew in stored.items()
        if skew.seen_at < now - DAY or (name in arrivals and arrivals[name].has_timely)
    }
    standing = {name: skew for name, skew in stored.items() if name not in ended}
    changed = {
        name: _extend(standing.get(name), seen, now)
        for name, seen in arrivals.items()
        if not seen.has_timely
    }
    save_skews(connection, changed, ended - changed.keys())
    return standing | changed


def _extend(skew: Skew | None, seen: _Arrivals, now: float) -> Skew:
    if skew is None or (skew.age < 0) != (seen.age < 0):
        return Skew(seen.count, now, seen.age, seen.age)
    lowest, gained_at = skew.lowest_age, skew.gained_at
    if now - skew.seen_at > _PAUSE:
        lowest = seen.age
    elif 0 < seen.age < lowest - TOLERANCE:
        lowest, gained_at = seen.age, now
    return Skew(skew.count + seen.count, now, seen.age, lowest, gained_at)
