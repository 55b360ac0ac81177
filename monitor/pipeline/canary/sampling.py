"""Sampling a new release more heavily, until it has its verdict or has used up its allowance."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from monitor.canary.releases import Release, ReleaseKey
from monitor.canary.runs import AWAY_SECONDS
from monitor.durations import DAY
from monitor.events.joining import Joined
from monitor.pipeline.settings import PipelineSettings
from monitor.store.canary import releases as stored
from monitor.store.database import Connection

ALL_VALUES = ""  # No label has this value.

# A value is new if the label had this many requests without it. The first ones are not releases.
_REQUESTS_BEFORE = 100
_NEW_VALUES_A_DAY = 10  # A label that changes more often than this does not name releases.
# More scores than the other side has would add little, so the factor follows the canary's share.
_LEAST_FACTOR, _MOST_FACTOR = 2, 10

_Values = dict[str, Release]


class ReleaseSampler:
    """Follows the release labels through one transaction. All replicas read the same rows."""

    def __init__(
        self,
        connection: Connection,
        settings: PipelineSettings,
        service_labels: Mapping[str, str],
        now: float,
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._service_labels = service_labels
        self._now = now
        self._services: dict[str, tuple[PipelineSettings, dict[str, _Values]]] = {}
        self._stored: dict[ReleaseKey, tuple[int, int]] = {}  # Requests and extra scores.
        self._renewed: set[ReleaseKey] = set()
        self._forgotten: set[ReleaseKey] = set()

    def count(self, joined: Joined) -> tuple[float, Release] | None:
        """Count a complete exchange. Gives a raised sample rate, and the release that it is for.

        The rate follows from earlier exchanges alone, so it is this one's exact chance.
        """
        service, best = joined.service, None
        if not joined.labels or self._service_labels[service] != service:
            return None
        settings, labels = self._services.get(service) or self._load(service)
        time = min(joined.event_time, self._now)
        for label in settings.drift_release_labels:
            if (value := joined.labels.get(label)) is None:
                continue
            values = labels[label]
            release = values.get(value) or self._start(ReleaseKey(service, label, value), time)
            total = values.get(ALL_VALUES) or self._start_total(service, label, time)
            if release is not None:
                if release.state == "rollback" and time - release.last_seen >= AWAY_SECONDS:
                    release.state = "trial"
                    self._renewed.add(release.key)
                if release.state == "trial" and (rate := _rate(release, total, settings)):
                    best = best if best and best[0] >= rate else (rate, release)
                release.requests += 1
                release.last_seen = max(release.last_seen, time)
            total.requests += 1
            total.last_seen = max(total.last_seen, time)
        return best

    def save(self) -> None:
        """Call it late, since every replica adds to these rows and holds them until it commits."""
        additions = []
        for _, labels in self._services.values():
            for release in (one for values in labels.values() for one in values.values()):
                requests, extra_scores = self._stored.get(release.key, (0, 0))
                if added := release.requests - requests:
                    extra_scores = release.extra_scores - extra_scores
                    additions.append(replace(release, requests=added, extra_scores=extra_scores))
        stored.forget_releases(self._connection, self._forgotten)
        stored.add_to_releases(self._connection, additions)
        stored.renew_trials(self._connection, self._renewed)

    def _load(self, service: str) -> tuple[PipelineSettings, dict[str, _Values]]:
        labels: dict[str, _Values] = defaultdict(dict)
        for release in stored.load_releases(self._connection, service):
            labels[release.key.label][release.key.value] = release
            self._stored[release.key] = release.requests, release.extra_scores
        self._services[service] = self._settings.for_service(service), labels
        return self._services[service]

    def _start(self, key: ReleaseKey, time: float) -> Release | None:
        """Begin to follow a value, unless its label has too many that are in use."""
        values = self._services[key.service][1][key.label]
        others = [one for value, one in values.items() if value != ALL_VALUES]
        if len(others) >= self._settings.max_label_values:
            idlest = min(others, key=lambda one: one.last_seen)
            if idlest.last_seen > time - DAY:
                return None
            self._forgotten.add(values.pop(idlest.key.value).key)
            self._stored.pop(idlest.key, None)
        before = values[ALL_VALUES].requests if ALL_VALUES in values else 0
        is_calm = sum(one.first_seen > time - DAY for one in others) < _NEW_VALUES_A_DAY
        is_new = before >= _REQUESTS_BEFORE and is_calm
        values[key.value] = Release(key, "trial" if is_new else "known", time, time, 0, before)
        return values[key.value]

    def _start_total(self, service: str, label: str, time: float) -> Release:
        total = Release(ReleaseKey(service, label, ALL_VALUES), "known", time, time)
        return self._services[service][1][label].setdefault(ALL_VALUES, total)


def _rate(release: Release, total: Release, settings: PipelineSettings) -> float:
    if release.extra_scores >= settings.canary_extra_scores:
        return 0
    others = total.requests - release.requests_before - release.requests
    factor = (others + _MOST_FACTOR) / (release.requests + 1)
    return min(1.0, settings.sample_rate * min(max(factor, _LEAST_FACTOR), _MOST_FACTOR))
