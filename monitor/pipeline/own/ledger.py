"""Entering own scores in the store, so that each counts once in any order."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from monitor.durations import MINUTE
from monitor.events.sampling import sample_point
from monitor.pipeline.ingest.endings import TESTED_AN_HOUR
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.own.readings import OTHER_NAMES, Fault
from monitor.signals.registry import Signal
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events import own_scores
from monitor.store.events.own_scores import UNUSED, OwnScore, ScoreKey
from monitor.store.events.summaries import Means, add_minutes, new_means
from monitor.store.events.traffic import TrafficCounts, hour_of

MAX_UNDECLARED = 20  # Names that one service is told about at a time.


@dataclass
class EnteredScores:
    """What was new, to be counted once it is committed."""

    scores: list[OwnScore] = field(default_factory=list)
    # Those that have just met their answer, which may be after they were entered, with its labels.
    labelled: list[tuple[OwnScore, Mapping[str, str]]] = field(default_factory=list)
    unused: Counter[tuple[str, str, Fault]] = field(default_factory=Counter)  # By service and name.
    # `score` events, by service and whether they are backfill.
    events: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def traffic(self, now: float) -> TrafficCounts:
        return Counter(
            {
                (service, hour_of(now), f"{UNUSED}{fault}:{name}"): count
                for (service, name, fault), count in self.unused.items()
            }
        )


class Ledger:
    """One transaction's changes to the own scores of some answers."""

    def __init__(
        self, connection: Connection, keys: Collection[Key], settings: PipelineSettings, now: float
    ) -> None:
        self.standing = own_scores.lock_scores(connection, keys)
        self.untested: Collection[Key] = ()  # Answers that drift is not to see.
        self._connection = connection
        self._settings = settings
        self._now = now
        self._stored = set(self.standing)
        self._changed: dict[ScoreKey, OwnScore] = {}
        self._counted: list[OwnScore] = []
        self._unused: Counter[tuple[str, str, Fault]] = Counter()
        self._minutes: dict[tuple[str, int], Means] = defaultdict(new_means)

    def enter(
        self,
        answer: Key,
        signal: Signal,
        value: float,
        time: float,
        stated_at: float = 0,
        inclusion: float | None = 1,
    ) -> bool:
        """Enter a value. Gives whether it was new, or corrects one that was stated earlier."""
        shortfall, known = 1 - signal.level(value), self.standing.get((*answer, signal.name))
        if known is None or known.definition is None:
            score = self._add(answer, signal.name, time, stated_at)
            score.definition, score.inclusion = signal.field, inclusion
            score.value, score.shortfall = value, shortfall
            if inclusion:
                self._means(score)[signal.field].add(1 - shortfall, 1 / inclusion)
                self._counted.append(score)
            return True
        if known.definition != signal.field or stated_at <= known.stated_at:
            return False
        is_correction = value != known.value
        if is_correction and known.inclusion:
            before, mean = 1 - (known.shortfall or 0), self._means(known)[signal.field]
            mean.total += (1 - shortfall - before) / known.inclusion
            mean.squared_total += ((1 - shortfall) ** 2 - before**2) / known.inclusion
        known.value, known.shortfall, known.stated_at = value, shortfall, stated_at
        self._changed[known.key] = known
        return is_correction

    def enter_fault(self, answer: Key, name: str, fault: Fault, time: float) -> bool:
        """Count a score that cannot be used, unless it has come before. Gives whether it is new."""
        if (*answer, name) in self.standing:
            return False
        self._add(answer, name, time, 0)
        self.count_fault(answer[0], name, fault)
        return True

    def count_fault(self, service: str, name: str, fault: Fault, count: int = 1) -> None:
        self._unused[service, name, fault] += count

    def save(self, service_labels: Mapping[str, str], held: Collection[Key] = ()) -> EnteredScores:
        """Write it all but the result's `traffic`. `held` are exchanges that cannot expire now."""
        self._choose_for_drift()
        new = [score for key, score in self._changed.items() if key not in self._stored]
        for score in new:
            score.is_alone = (score.service, score.event_id) not in held
        own_scores.insert_scores(self._connection, new)
        old = [score for key, score in self._changed.items() if key in self._stored]
        own_scores.update_scores(self._connection, old)
        add_minutes(self._connection, self._minutes)
        return EnteredScores(self._counted, unused=self._bounded_faults(service_labels))

    def _add(self, answer: Key, name: str, time: float, stated_at: float) -> OwnScore:
        now, backfill = self._now, self._settings.is_backfill(time, self._now)
        score = OwnScore(
            *answer, name, None, None, None, None, now, min(time, now), stated_at, backfill
        )
        self.standing[score.key] = self._changed[score.key] = score
        return score

    def _means(self, score: OwnScore) -> Means:
        return self._minutes[score.service, int(score.event_time // MINUTE)]

    def _choose_for_drift(self) -> None:
        groups: dict[tuple[str, str, int], list[OwnScore]] = defaultdict(list)
        for score in (one for one in self._counted if one.key[:2] not in self.untested):
            groups[score.service, score.definition or "", hour_of(score.event_time)].append(score)
        for group, scores in groups.items():
            last_hour, this_hour = own_scores.recent_count(self._connection, *group)
            share = TESTED_AN_HOUR / max(last_hour, this_hour + len(scores))
            for one in scores:
                one.drift_pending = share >= 1 or sample_point(one.service, one.event_id) < share

    def _bounded_faults(self, labels: Mapping[str, str]) -> Counter[tuple[str, str, Fault]]:
        names: dict[str, set[str]] = {}
        bounded: Counter[tuple[str, str, Fault]] = Counter()
        for (service, name, fault), count in self._unused.items():
            label = labels[service]
            if fault is Fault.UNDECLARED:
                if label not in names:
                    names[label] = set(self._undeclared_lately(label))
                if len(names[label]) < MAX_UNDECLARED:
                    names[label].add(name)
                name = name if name in names[label] else OTHER_NAMES
            bounded[label, name, fault] += count
        return bounded

    def _undeclared_lately(self, service: str) -> Iterable[str]:
        lately = own_scores.unused_scores(self._connection, service, self._now)
        return (name for name, fault in lately if fault == Fault.UNDECLARED)
