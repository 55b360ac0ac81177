"""Whose answers the scorer takes next, and how long it may take over them."""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from monitor.store.events.queue import Job, Waiting

# After this many attempts an answer is thought to be at fault, and its last try comes last.
AT_FAULT = 2

# Large batches suit the models; short ones keep scores fresh and retries cheap.
_MAX_BATCH = 256
_SECONDS_PER_BATCH = 2.0
_TIMES_THE_USUAL = 20  # A batch that takes this much longer than usual is taken to hang.
_LEAST_PATIENCE = 30.0
_LEAST_PATIENCE_ALONE = 2.0
_TIMES_LONGER = 4
_ORDINARY_LENGTH = 10_000  # Characters, with the contexts.
_MOST_SERVICES = 10_000  # Whose time is remembered. A sender may put a new name in each event.


@dataclass(slots=True)
class _Usage:
    """What a service has had of the scorer."""

    ahead: float = 0  # Seconds beyond the least served one.
    cost: float | None = None  # Seconds that one of its latest answers took.
    most: int = 0  # How many it may have in its next batch: twice as many as in its last.


class Turns:
    """Shares one replica's scoring time evenly among the services that have answers waiting.

    Fresh answers go before backfill, and a service's own in the order of their admission.
    """

    def __init__(
        self, scorer_of: Callable[[str], str | None], smallest_batch: int, timeout: float
    ) -> None:
        self._scorer_of = scorer_of
        self._smallest_batch = smallest_batch
        self._timeout = timeout
        self._usage: dict[str, _Usage] = defaultdict(_Usage)

    @property
    def largest_share(self) -> int:
        """The most answers of one service that the next batch can hold."""
        return max([self._smallest_batch, *(usage.most for usage in self._usage.values())])

    def choose(self, waiting: Sequence[Waiting], now: float) -> list[int]:
        """The ids of the next batch, which is for one scorer."""
        lines: dict[str, deque[Waiting]] = defaultdict(deque)
        for row in sorted(self._most_urgent(waiting, now)):
            line = lines[row.service]
            if len(line) < max(self._smallest_batch, self._usage[row.service].most):
                line.append(row)
        self._start_level(lines)
        turns = sorted((self._usage[name].ahead, line[0].id, name) for name, line in lines.items())
        first = lines[turns[0][2]][0]
        if first.attempts:  # It is from a batch that failed. Alone, only the guilty one is blamed.
            return [first.id]
        scorer = self._scorer_of(first.service)
        turns = [turn for turn in turns if self._scorer_of(turn[2]) == scorer]
        chosen, seconds_left = list[int](), min(_SECONDS_PER_BATCH, self._timeout / 4)
        unknown = seconds_left / self._smallest_batch
        while turns:
            ahead, _, service = heapq.heappop(turns)
            line, cost = lines[service], self._usage[service].cost or unknown
            seconds_left -= cost
            is_full = seconds_left < 0 or len(chosen) >= _MAX_BATCH
            if is_full and len(chosen) >= self._smallest_batch:
                break
            chosen.append(line.popleft().id)
            if line:
                heapq.heappush(turns, (ahead + cost, line[0].id, service))
        return chosen

    def time_limit(self, jobs: Sequence[Job]) -> float:
        """How long to wait for a batch. Others wait too, so only a last try gets all the time."""
        attempts, costs = jobs[0].attempts, [self._usage[job.service].cost for job in jobs]
        if attempts > AT_FAULT or (attempts == 1 and None in costs):
            return self._timeout
        least = _LEAST_PATIENCE if attempts == 1 else _LEAST_PATIENCE_ALONE
        unusual = _TIMES_THE_USUAL * sum(filter(None, costs))
        return min(self._timeout, max(least, self._timeout / 10, unusual))

    def note_scored(self, jobs: Sequence[Job], seconds: float) -> None:
        """Charge the batch's time to its services, by the length of their text."""
        by_service = defaultdict(list)
        for job in jobs:
            by_service[job.service].append(_length(job))
        total = sum(map(sum, by_service.values()))
        for service, lengths in by_service.items():
            usage, share = self._usage[service], max(seconds, 1e-6) * sum(lengths) / total
            usage.ahead += share
            usage.cost, usage.most = share / len(lengths), min(2 * len(lengths), _MAX_BATCH)

    def _most_urgent(self, waiting: Sequence[Waiting], now: float) -> list[Waiting]:
        """Those of the first rank. Answers from a failed batch go first, but those at fault last.

        Last means behind all that arrive within one more timeout, since a busy queue never empties.
        """
        oldest = {False: math.inf, True: math.inf}  # Of those that are not at fault.
        for row in waiting:
            if row.attempts < AT_FAULT:
                oldest[row.backfill] = min(oldest[row.backfill], row.received_at)

        def rank(row: Waiting) -> tuple[bool, bool, bool]:
            its_turn = (row.lease_until or 0) + self._timeout
            is_put_off = row.attempts >= AT_FAULT and min(now, oldest[row.backfill]) < its_turn
            return is_put_off, row.backfill, not row.attempts

        ranks = list(map(rank, waiting))
        first = min(ranks)
        return [row for row, own in zip(waiting, ranks, strict=True) if own == first]

    def _start_level(self, waiting: Collection[str]) -> None:
        """Measure from the least served service that waits, so that being idle earns no credit."""
        if len(self._usage) > _MOST_SERVICES:
            self._usage.clear()
        least = min(self._usage[service].ahead for service in waiting)
        for usage in self._usage.values():
            usage.ahead = max(0, usage.ahead - least)


def likely_too_slow(jobs: Sequence[Job]) -> Job | None:
    """The answer that made a batch time out, if it was alone or far longer than all the others."""
    *others, longest = sorted(jobs, key=_length)
    if others and _length(longest) < _TIMES_LONGER * max(_length(others[-1]), _ORDINARY_LENGTH):
        return None
    return longest


def _length(job: Job) -> int:
    if job.content is None:
        return 1
    contexts = sum(len(context.text) for context in job.content.contexts)
    return 1 + len(job.content.answer or "") + contexts
