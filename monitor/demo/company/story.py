"""The second act's plot: two canaries, stale documents, and a team's own score that drifts."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

from monitor.demo.company.narrator import Narrator
from monitor.demo.company.questions import Questions
from monitor.demo.company.traffic import OWN_SCORE, RUDE_MODEL, STAFF_SERVICE, CompanyTraffic
from monitor.demo.stage import perform
from monitor.demo.story import HURRIED_SETTINGS, Send
from monitor.demo.traffic import HEALTHY, SERVICE, JsonEvent, PromptRelease, send_events
from monitor.errors import UserError
from monitor.remote.calls import JsonReply, open_session
from monitor.remote.senders import HttpSender
from monitor.service import Service
from monitor.settings import Settings
from monitor.store.events.queue import backlog

Finding = TypeVar("Finding")

_SERVICES = {
    SERVICE: {
        "tier": "customer-facing",
        "sample_rate": 0.5,
        "signals": {OWN_SCORE: {"better": "higher", "range": [1, 5], "stage": "generation"}},
    },
    STAFF_SERVICE: {"tier": "internal", "sample_rate": 1},
}
_AS_GOOD = replace(HEALTHY, prompt="v8")
_WORSE = PromptRelease(prompt="v9", invented_share=0.4)

_REQUESTS_A_ROUND = {SERVICE: 80, STAFF_SERVICE: 50}
_BACKGROUND_REQUESTS = 10  # Of the service that a step is not about.
_ROUND_SECONDS = 1.0
_FAULT_ROUNDS = 8  # An alert comes sooner, but its cause and its chart take more answers.
_MAX_ROUNDS_A_STEP = 100
_TICK_SECONDS = 0.05


async def run_company_demo(given: Settings, speed: float, stay: bool) -> None:
    # The verdicts take thousands of scores, which the other profiles give in many minutes.
    profile = given.profile if "profile" in given.model_fields_set else "fast"
    settings = HURRIED_SETTINGS | {"services": _SERVICES, "profile": profile}
    await perform(partial(_show, speed=speed, stay=stay), given, settings)


async def _show(service: Service, speed: float, stay: bool) -> None:
    settings, url = service.settings, service.settings.public_url
    narrator = Narrator(url)
    narrator.introduce(_SERVICES, settings.profile)
    async with (
        HttpSender(url, settings) as sender,
        open_session("application/json", settings.api_token) as session,
    ):

        async def send_and_await_scores(events: list[JsonEvent]) -> None:
            await send_events(sender, events)
            is_waiting = True
            while is_waiting:
                await asyncio.sleep(_TICK_SECONDS)
                is_waiting = any((await service.runtime.database.read(backlog)).values())

        questions, traffic = Questions(session, url), CompanyTraffic(seed=0)
        await CompanyStory(traffic, send_and_await_scores, questions, narrator, speed).tell()
    if stay:
        narrator.invite()
        await asyncio.Event().wait()


class CompanyStory:
    """Each step changes the traffic, and sends it until the service has something to say."""

    def __init__(
        self,
        traffic: CompanyTraffic,
        send: Send,
        questions: Questions,
        narrator: Narrator,
        speed: float,
    ) -> None:
        self._traffic = traffic
        self._send = send
        self._ask = questions
        self._narrator = narrator
        self._speed = speed

    async def tell(self) -> None:
        traffic, narrator = self._traffic, self._narrator
        with narrator.step("1/5  Learning what is normal for each service"):
            narrator.baselines(await self._run(self._learned, _SERVICES), OWN_SCORE)

        with narrator.step(f"2/5  {SERVICE} tries prompt v8, as good as v7, on some requests"):
            await self._try_canary(_AS_GOOD)

        with narrator.step("3/5  It tries prompt v9, which makes things up"):
            await self._try_canary(_WORSE)

        with narrator.step(f"4/5  {STAFF_SERVICE}'s index slips back to drafts of three articles"):
            traffic.has_stale_index = True
            incident = await self._run(
                self._incident_with_documents, [STAFF_SERVICE], _FAULT_ROUNDS
            )
            narrator.incident(incident, incident["signal"])
            narrator.documents(await self._ask.documents(STAFF_SERVICE))

        with narrator.step(f"5/5  {SERVICE} gets the model {RUDE_MODEL}: right, but rude"):
            if not await self._is_calm():  # The bad canary's incident must end first.
                await self._run(self._is_calm, [SERVICE])
            traffic.has_rude_model = True
            incident = await self._run(self._incident_of_own_score, [SERVICE], _FAULT_ROUNDS)
            narrator.incident(incident, OWN_SCORE)
            narrator.worst_answers(SERVICE, OWN_SCORE)

    async def _try_canary(self, canary: PromptRelease) -> None:
        """Do as a rollout would: ask until there is a verdict, and follow it."""

        async def verdict() -> JsonReply | None:
            view = await self._ask.verdict(SERVICE, canary.prompt)
            return None if view["verdict"] == "wait" else view

        self._traffic.canary = canary
        view = await self._run(verdict, [SERVICE])
        self._narrator.verdict(view)
        self._traffic.canary = None
        if view["verdict"] == "promote":
            self._traffic.release = canary

    async def _learned(self) -> list[JsonReply] | None:
        views = await self._ask.services()
        return views if all(view["state"] != "learning" for view in views) else None

    async def _is_calm(self) -> bool:
        return await self._ask.open_incident(SERVICE) is None

    async def _incident_with_documents(self) -> JsonReply | None:
        """The incident, once it pages and the documents page bears out each of its suspects."""
        incident = await self._ask.open_incident(STAFF_SERVICE)
        if incident is None or incident["severity"] != "page":
            return None
        named = {one["id"] for one in incident["documents"]}
        ranked = {one["id"] for one in (await self._ask.documents(STAFF_SERVICE))["documents"]}
        return incident if named and named <= ranked else None

    async def _incident_of_own_score(self) -> JsonReply | None:
        incident = await self._ask.open_incident(SERVICE)
        return incident if incident and OWN_SCORE in incident["signals"] else None

    async def _run(
        self,
        find: Callable[[], Awaitable[Finding | None]],
        busy: Collection[str],
        min_rounds: int = 1,
    ) -> Finding:
        requests = dict.fromkeys(_SERVICES, _BACKGROUND_REQUESTS)
        requests |= {service: _REQUESTS_A_ROUND[service] for service in busy}
        for rounds in range(1, _MAX_ROUNDS_A_STEP + 1):
            due = time.monotonic() + _ROUND_SECONDS / self._speed
            batches = (self._traffic.events(*one) for one in requests.items())
            await self._send([event for batch in batches for event in batch])
            await asyncio.sleep(due - time.monotonic())
            if rounds >= min_rounds and (finding := await find()):
                return finding
        raise UserError(
            f"The demo got no further after {_MAX_ROUNDS_A_STEP} rounds of requests. "
            "Try it without scoring settings of your own."
        )
