"""Gathering from the store what a release is judged on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monitor.canary.judging import ERRORS, Evidence, canary_signals
from monitor.canary.releases import CanaryQuery
from monitor.canary.report import Run
from monitor.canary.runs import has_pause, present_run
from monitor.canary.series import Row, Series, series_by_signal
from monitor.drift.observations import segments_of
from monitor.drift.tallies import Tally
from monitor.durations import DAY
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.registry import LATENCY, Signal, Source
from monitor.store.canary import rows as stored
from monitor.store.canary.rows import Side, Stream
from monitor.store.database import Connection
from monitor.store.drift.states import load_state

# These bound the cost of a verdict. The first is 11 hours of the busiest service's requests.
REQUESTS_SEARCHED = 200_000
_ROWS_A_SIDE = 20_000
_EARLIER_ROWS = 5000

_CONCURRENT_SHARE = 0.05  # Fewer requests than this, beside the canary's, are only stragglers.
_MIN_BASELINE_SCORES = 30
_LATEST_SCORES = 50


class EvidenceLoader:
    """Reads in one transaction. `settings` are the service's own."""

    def __init__(
        self, connection: Connection, query: CanaryQuery, settings: PipelineSettings, now: float
    ) -> None:
        self._connection, self._query, self._settings, self._now = connection, query, settings, now
        self._service, label, value = query.release
        self._own = Side(label, value)
        self._other = Side(label, query.against) if query.against else Side(label, value, True)
        self._state = load_state(connection, self._service).state()
        self._horizon = stored.time_of_request(connection, self._service, REQUESTS_SEARCHED) or 0
        self._requests = stored.request_stream(self._service)

    def load(self) -> tuple[Run | None, list[Evidence]]:
        """The value's present run, and the evidence on each signal."""
        signals = canary_signals(self._settings)
        run, requests = self._find_run()
        if run is None:
            nothing = series_by_signal([], [signal.name for signal in signals])
            return None, [
                Evidence(one, nothing[one.name], nothing[one.name], True) for one in signals
            ]

        times = (run.since, run.last_seen)
        beside = self._requests.spread(self._connection, self._other, times, _ROWS_A_SIDE)
        # By the later half, since a release that has taken over once had company too.
        middle = requests[(len(requests) - 1) // 2].time
        own_lately, lately = (sum(row.time >= middle for row in one) for one in (requests, beside))
        is_concurrent = lately >= _CONCURRENT_SHARE * own_lately
        others = beside if is_concurrent else self._earlier(self._requests)

        counted = [one for one in signals if one is ERRORS or one.source is Source.ENDINGS]
        late = [one for one in signals if one.source in (Source.OWN, Source.FEEDBACK)]
        scored = [one for one in signals if one not in counted and one not in late]
        found = [
            *self._evidence(counted, requests, others, is_concurrent),
            *self._of_scores(scored, run, is_concurrent),
            *(self._of_late_signal(one, run, is_concurrent, len(others)) for one in late),
        ]
        return run, sorted(found, key=lambda one: signals.index(one.signal))

    def _find_run(self) -> tuple[Run | None, list[Row]]:
        connection, now = self._connection, self._now
        searched = (max(self._horizon, self._query.since or 0), now)
        rows = self._requests.latest(connection, self._own, searched, _ROWS_A_SIDE)
        if not rows:
            return None, []
        times, start, is_away = np.array([row.time for row in rows]), 0, False
        if has_pause(times, now):
            everyone = np.sort(stored.request_times(connection, self._service, rows[0].time))
            sessions = {row.session_id or index for index, row in enumerate(rows)}
            start, is_away = present_run(times, everyone, len(rows) / len(sessions))
        rows = rows if self._query.since else rows[start:]
        later = rows[len(rows) // 2 :]
        pace = (now - later[0].time) / len(later)
        return Run(rows[0].time, rows[-1].time, len(rows), pace, is_away), rows

    def _sides(self, stream: Stream, run: Run, is_concurrent: bool) -> tuple[list[Row], list[Row]]:
        own = stream.latest(self._connection, self._own, (run.since, self._now), _ROWS_A_SIDE)
        if not is_concurrent:
            return own, self._earlier(stream)
        times = (run.since, max([run.last_seen, *(row.time for row in own[-1:])]))
        return own, stream.spread(self._connection, self._other, times, _ROWS_A_SIDE)

    def _earlier(self, stream: Stream) -> list[Row]:
        times = (self._horizon, self._now)
        return stream.latest(self._connection, self._other, times, _EARLIER_ROWS)

    def _of_scores(self, signals: Sequence[Signal], run: Run, concurrent: bool) -> list[Evidence]:
        own, others = self._sides(stored.score_stream(self._service), run, concurrent)
        # Replicas of two versions score in turn during an upgrade, so the last score is no guide.
        latest = Counter(row.fingerprint for row in own[-_LATEST_SCORES:] if row.fingerprint)
        scorer = max(latest, key=lambda name: latest[name], default=self._state.fingerprint)
        own, others = (
            [row for row in side if row.fingerprint in (None, scorer)] for side in (own, others)
        )
        has_baselines = self._state.fingerprint in (None, scorer) and not self._state.is_rescoring
        found = self._evidence(signals, own, others, concurrent, has_baselines)
        if own or self._settings.sample_rate or self._settings.min_per_hour:
            return found
        why = "Nothing is scored, since `sample_rate` is 0."
        return [replace(one, why_absent=why) for one in found]

    def _of_late_signal(
        self, signal: Signal, run: Run, is_concurrent: bool, other_requests: int
    ) -> Evidence:
        """Votes and a team's scores may come hours after the answer, so none yet proves nothing."""
        service = self._service
        stream = (
            stored.own_stream(service, signal) if signal.is_own else stored.vote_stream(service)
        )
        [found] = self._evidence([signal], *self._sides(stream, run, is_concurrent), is_concurrent)
        is_sent = stream.latest(self._connection, None, (run.since - DAY, self._now), 1)
        if is_sent:
            return found
        canary = replace(found.canary, lacking=run.requests)
        others = replace(found.others.select(slice(0)), lacking=other_requests)
        return replace(found, canary=canary, others=others, baseline=None)

    def _evidence(
        self,
        signals: Sequence[Signal],
        own_rows: Sequence[Row],
        other_rows: Sequence[Row],
        is_concurrent: bool,
        has_baselines: bool = True,
    ) -> list[Evidence]:
        names = [signal.name for signal in signals]
        own, others = series_by_signal(own_rows, names), series_by_signal(other_rows, names)
        found = [Evidence(one, own[one.name], others[one.name], is_concurrent) for one in signals]
        return [self._with_baseline(one) for one in found] if has_baselines else found

    def _with_baseline(self, evidence: Evidence) -> Evidence:
        watch = self._state.watches.get(evidence.signal.name)
        if watch is None or evidence.signal.name == LATENCY:
            return evidence
        evidence = replace(evidence, day_deviation=watch.days.deviation or 0)
        if self._query.against:
            return evidence
        # A baseline that is still learning takes in the canary's own scores.
        [segment] = segments_of({self._own.label: self._own.value})
        profile = watch.baseline.profile
        baseline = _without(profile.overall, profile.segments.get(segment, Tally()))
        if baseline.count < _MIN_BASELINE_SCORES:
            return evidence
        is_best = not evidence.is_concurrent and self._is_enough(baseline, evidence.others)
        return replace(evidence, baseline=baseline, prefers_baseline=is_best)

    def _is_enough(self, baseline: Tally, earlier: Series) -> bool:
        """A young baseline holds fewer of the earlier scores than the store does."""
        return baseline.count >= min(len(earlier), self._settings.drift_baseline_scores)


def _without(whole: Tally, part: Tally) -> Tally:
    histogram = [all_ - own for all_, own in zip(whole.histogram, part.histogram, strict=True)]
    return Tally(whole.count - part.count, whole.total - part.total, histogram)
