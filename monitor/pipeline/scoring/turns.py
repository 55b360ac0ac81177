"""Whose answers the scorer takes next, and how long it may take over them."""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from monitor.durations import HOUR
from monitor.store.events.queue import Job, Waiting

# After this many attempts an answer is thought to be at fault, and its last try comes last.
AT_FAULT = 2

_MAX_BATCH = 256
_SECONDS_PER_BATCH = 2.0
_LONGEST_WAIT = HOUR  # For a last try, where the queue never empties.
_TIMES_THE_USUAL = 20  # A batch that takes this much longer than usual is taken to hang.
_LEAST_PATIENCE = 30.0
_LEAST_PATIENCE_ALONE = 2.0
_TIMES_LARGER = 4
_MOST_SERVICES = 10_000  # Whose time is remembered. A sender may put a new name in each event.


class Turns:
    """Shares one replica's scoring time evenly among the services that have answers waiting.

    Fresh answers go before backfill, and a service's own in the order of their admission.
    """

    def __init__(self, scorer_of: Callable[[str], str | None], smallest_batch: int) -> None:
        self._scorer_of = scorer_of
        self._smallest_batch = smallest_batch
        self._batch_sizes: dict[str | None, int] = {}  # By scorer.
        self._usual_seconds: dict[str | None, float] = {}  # For an answer, by scorer.
        # By service: the time that it has had beyond the least served one, and what an answer took.
        self._ahead: dict[str, float] = {}
        self._costs: dict[str, float] = {}

    @property
    def largest_batch(self) -> int:
        return max([self._smallest_batch, *self._batch_sizes.values()])

    def choose(self, waiting: Sequence[Waiting], now: float) -> list[int]:
        """The ids of the next batch, which is for one scorer."""
        first_rank = min(_rank(row, now) for row in waiting)
        lines: dict[str, deque[Waiting]] = defaultdict(deque)
        for row in sorted(row for row in waiting if _rank(row, now) == first_rank):
            lines[row.service].append(row)
        self._start_level(lines)
        turns = sorted((self._ahead.get(name, 0), line[0].id, name) for name, line in lines.items())
        first = lines[turns[0][2]][0]
        if first.attempts:  # It is from a batch that failed. Alone, only the guilty one is blamed.
            return [first.id]
        scorer = self._scorer_of(first.service)
        turns = [turn for turn in turns if self._scorer_of(turn[2]) == scorer]
        size, chosen = self._batch_sizes.get(scorer, self._smallest_batch), list[int]()
        usual = self._usual_seconds.get(scorer, 1e-3)
        while turns and len(chosen) < size:
            ahead, _, service = heapq.heappop(turns)
            line = lines[service]
            chosen.append(line.popleft().id)
            if line:
                heapq.heappush(
                    turns, (ahead + self._costs.get(service, usual), line[0].id, service)
                )
        return chosen

    def time_limit(self, jobs: Sequence[Job], timeout: float) -> float:
        """How long to wait for a batch. While others wait too, that is less than `timeout`."""
        attempts = jobs[0].attempts
        usual = self._usual_seconds.get(self._scorer_of(jobs[0].service))
        if attempts > AT_FAULT or (usual is None and attempts == 1):
            return timeout
        expected = sum(max(self._costs.get(job.service, 0), usual or 0) for job in jobs)
        least = _LEAST_PATIENCE if attempts == 1 else _LEAST_PATIENCE_ALONE
        return min(timeout, max(least, timeout / 10, _TIMES_THE_USUAL * expected))

    def note_scored(self, jobs: Sequence[Job], seconds: float) -> None:
        """Charge the batch's time to its services, by the length of their text."""
        by_service = defaultdict(list)
        for job in jobs:
            by_service[job.service].append(_length(job))
        total = sum(map(sum, by_service.values()))
        for service, lengths in by_service.items():
            share = seconds * sum(lengths) / total
            self._ahead[service] = self._ahead.get(service, 0) + share
            self._costs[service] = share / len(lengths)
        # Large batches suit the models; short ones keep scores fresh and retries cheap.
        scorer = self._scorer_of(jobs[0].service)
        usual = self._usual_seconds[scorer] = max(seconds / len(jobs), 1e-6)
        doubled = 2 * self._batch_sizes.get(scorer, self._smallest_batch)
        fitting = min(int(_SECONDS_PER_BATCH / usual), doubled, _MAX_BATCH)
        self._batch_sizes[scorer] = max(self._smallest_batch, fitting)

    def note_failed(self, jobs: Sequence[Job]) -> None:
        self._batch_sizes.pop(self._scorer_of(jobs[0].service), None)

    def _start_level(self, waiting: Mapping[str, object]) -> None:
        """Measure from the least served service that waits, so that being idle earns no credit."""
        least = min(self._ahead.get(service, 0) for service in waiting)
        self._ahead = {name: time - least for name, time in self._ahead.items() if time > least}
        known = self._ahead.keys() | waiting.keys()
        self._costs = {service: cost for service, cost in self._costs.items() if service in known}
        if len(self._ahead) > _MOST_SERVICES:
            self._ahead.clear()


def likely_too_slow(jobs: Sequence[Job]) -> Job | None:
    """The answer that made a batch time out, if it was alone or far longer than all the others."""
    *others, longest = sorted(jobs, key=_length)
    return longest if not others or _length(longest) > _TIMES_LARGER * _length(others[-1]) else None


def _rank(row: Waiting, now: float) -> tuple[bool, bool, bool]:
    is_put_off = row.attempts >= AT_FAULT and now < (row.lease_until or 0) + _LONGEST_WAIT
    return is_put_off, row.backfill, not row.attempts


def _length(job: Job) -> int:
    if job.content is None:
        return 1
    contexts = sum(len(context.text) for context in job.content.contexts)
    return 1 + len(job.content.answer or "") + contexts
