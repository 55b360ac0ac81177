"""Recording the documents of answers that no scorer of this version has seen."""

import asyncio
import math
from itertools import islice

from monitor.durations import MINUTE
from monitor.pipeline.loops import repeat
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.settings import PipelineSettings
from monitor.store.documents import recording

_INTERVAL = 2.0
_BATCH = 200  # Few enough that ingest never waits long for the write lock.
_EVALUATIONS_AT_A_TIME = 2000
_PAUSE = 0.05
# A vote can come before its answer. Most answers follow within the first of these times, and all
# the votes of the feedback window are looked at again after the second.
_LOOK_BACK = 30
_LOOK_AGAIN = 5 * MINUTE


class DocumentRecorder:
    """Follows the votes, and goes once through what an earlier version scored."""

    def __init__(self, runtime: Runtime, settings: PipelineSettings) -> None:
        self._database, self._clock = runtime.database, runtime.clock
        self._settings = settings
        self._looked_at = self._looked_at_all = -math.inf
        self._next_evaluation: int | None = None

    async def run(self) -> None:
        await asyncio.gather(
            repeat("voted documents", self.record_votes, _INTERVAL),
            repeat("earlier documents", self.record_earlier, 60 * MINUTE),
        )

    async def record_votes(self) -> None:
        """Record voted answers within the feedback window.

        Past it, only a thumbs-down has kept an unsampled answer's text, so its vote cannot count.
        """
        settings, now = self._settings, self._clock()
        services = (None, *settings.services)
        longest = max(settings.for_service(name).feedback_window for name in services)
        looks_at_all = now - self._looked_at_all >= min(_LOOK_AGAIN, longest / 2)
        since = now - longest if looks_at_all else self._looked_at
        found = await self._database.read(recording.unrecorded_votes, since - _LOOK_BACK)
        due = (
            key
            for key, received_at in found.items()
            if received_at > now - settings.for_service(key[0]).feedback_window
        )
        while batch := list(islice(due, _BATCH)):
            await self._database.write(recording.record_voted, batch)
        self._looked_at = now
        if looks_at_all:
            self._looked_at_all = now

    async def record_earlier(self) -> bool:
        """Take the next stretch of stored scores, newest first. True if there are more."""
        if self._next_evaluation is None:
            self._next_evaluation = await self._database.read(recording.last_evaluation)
        last = self._next_evaluation
        if last <= 0:
            return False
        first = last - _EVALUATIONS_AT_A_TIME + 1
        found = iter((await self._database.read(recording.unrecorded_scores, first, last)).items())
        while batch := dict(islice(found, _BATCH)):
            await self._database.write(recording.record_earlier, batch)
            await asyncio.sleep(_PAUSE)
        self._next_evaluation = first - 1
        return first > 1
