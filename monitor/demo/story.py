"""The demo's first act: learn what is normal, then page when it ends."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from monitor.demo.readings import Readings
from monitor.demo.screens import Screen, open_screen
from monitor.demo.stage import perform
from monitor.demo.traffic import BAD, HEALTHY, JsonEvent, PromptRelease, Traffic, send_events
from monitor.errors import UserError
from monitor.remote.senders import HttpSender
from monitor.service import Service
from monitor.settings import Settings

Send = Callable[[list[JsonEvent]], Awaitable[None]]

# Days of watching, squeezed into a minute.
HURRIED_SETTINGS = {
    "sample_rate": 1,
    "drift_baseline_scores": 150,
    "drift_provisional_days": 0,
    "drift_persistence_seconds": 0,
}

_HEALTHY_REQUESTS = 60
_MAX_REQUESTS_PER_STEP = 400
_MAX_UNSCORED = 8
_TICK_SECONDS = 0.1


async def run_demo(given: Settings, speed: float, stay: bool) -> None:
    """Play the story against a service whose store is deleted at the end."""
    await perform(partial(_show, speed=speed, stay=stay), given, HURRIED_SETTINGS)


async def _show(service: Service, speed: float, stay: bool) -> None:
    url = service.settings.public_url
    readings = Readings(service.runtime)
    screen = open_screen(readings)
    screen.introduce(url)
    async with HttpSender(url, service.settings) as sender:
        await Story(readings, screen, partial(send_events, sender), speed).tell()
    screen.conclude()
    screen.point_onward()
    if stay:
        screen.invite(url)
        await asyncio.Event().wait()


class Story:
    """Sends the traffic of each step. `speed` multiplies its rate, if the scorer keeps up."""

    def __init__(self, readings: Readings, screen: Screen, send: Send, speed: float) -> None:
        self._readings = readings
        self._screen = screen
        self._send = send
        self._speed = speed
        # A stream for each release, so that the bad one starts alike however long learning took.
        self._traffic = {HEALTHY: Traffic(seed=0), BAD: Traffic(seed=1)}
        self._answers_sent = 0

    async def tell(self) -> None:
        readings, screen = self._readings, self._screen
        while not readings.metric("rag_scorer_up"):
            await asyncio.sleep(_TICK_SECONDS)
            readings.refresh()

        with screen:
            screen.step("1/3  Learning what is normal from the first scores")
            await self._run(HEALTHY, 8, until=lambda: readings.baseline("faithfulness") is not None)

            screen.step("2/3  Watching healthy traffic: one bad answer now and then wakes nobody")
            enough = len(readings.answers) + _HEALTHY_REQUESTS
            await self._run(HEALTHY, 5, until=lambda: len(readings.answers) >= enough)

            screen.step(
                f"3/3  Prompt {BAD.prompt} goes out: as fast as ever, but it makes things up"
            )
            await self._run(BAD, 2, until=lambda: "faithfulness" in readings.paging())

    async def _run(
        self, release: PromptRelease, per_second: float, until: Callable[[], bool]
    ) -> None:
        for _ in range(_MAX_REQUESTS_PER_STEP):
            due = time.monotonic() + 1 / (per_second * self._speed)
            events = self._traffic[release].events(release, 1)
            await self._send(events)
            self._answers_sent += "answer" in events[0]
            while True:
                await asyncio.sleep(min(_TICK_SECONDS, max(0.01, due - time.monotonic())))
                self._readings.refresh()
                self._screen.update()
                if until():
                    return
                unscored = self._answers_sent - len(self._readings.answers)
                if time.monotonic() >= due and unscored < _MAX_UNSCORED:
                    break
        raise UserError(
            f"The demo got no further after {_MAX_REQUESTS_PER_STEP} requests. "
            "Try it without scoring settings of your own."
        )
