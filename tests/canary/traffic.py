"""A rollout's events, and a replica that takes them in the course of time."""

import random
from itertools import count

from monitor.pipeline.drift.worker import DriftWorker
from tests.support.events import exchange

WRONG = "The kettle has a lifetime warranty."


class Rollout:
    """Sends a request a second. A twentieth of answers are wrong, unless `fields` say more."""

    def __init__(self, site, label="prompt"):
        self.site, self.label = site, label
        self.random, self._ids = random.Random(0), count()

    def events(self, rounds, *values, wrong=None, **fields):
        """One request for each value in each round. The last value gets `wrong` and `fields`."""
        events = []
        for value in rounds * values:
            number, is_canary = next(self._ids), value == values[-1]
            self.site.clock.now += 1
            event = exchange(f"r-{number}", query=f"Question {number}?")
            event |= {"timestamp": self.site.clock.now, "labels": {self.label: value}}
            if self.random.random() < (wrong if is_canary and wrong is not None else 0.05):
                event["answer"] = WRONG
            events.append(event | fields if is_canary else event)
        return events

    async def send(self, *args, scorer=None, **kwargs):
        await self.site.send(*self.events(*args, **kwargs))
        await self.site.score_all(scorer)

    async def learn(self):
        worker = DriftWorker(self.site.runtime, self.site.settings)
        while await worker.step():
            pass

    async def verdict(self, value="v2", **more):
        return await self.site.get("services/shop/canary", label=self.label, value=value, **more)
