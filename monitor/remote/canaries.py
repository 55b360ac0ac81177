"""Asking a store or a running service for a canary's verdict, and waiting for one."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from urllib.parse import quote, urlencode

import aiohttp

from monitor.canary.releases import CanaryQuery
from monitor.canary.report import View
from monitor.durations import format_time
from monitor.errors import UserError
from monitor.phrasing import listed, printable
from monitor.pipeline.canary.verdicts import Canaries
from monitor.remote.calls import NO_STORE_ADVICE, base_url, call_expecting, open_session
from monitor.settings import Settings
from monitor.store.database import Database

_ROUTE = "/api/v1/services"
_POLL_SECONDS = (1, 15)  # The least and the most.


class RemoteCanaries:
    """The questions that `Canaries` answers, over HTTP."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session = session
        self._url = base_url(url)

    async def services(self) -> list[str]:
        return [one["service"] for one in (await self._get("", "services"))["services"]]

    async def verdict(self, query: CanaryQuery) -> View:
        service, label, value = query.release
        since = query.since and format_time(query.since)
        given = {"label": label, "value": value, "against": query.against, "since": since}
        parameters = urlencode({name: text for name, text in given.items() if text})
        return await self._get(f"/{quote(service, safe='')}/canary?{parameters}", "verdict")

    async def _get(self, path: str, expected: str) -> View:
        return await call_expecting(expected, self._session, "GET", self._url, _ROUTE + path, None)


@asynccontextmanager
async def _reach(url: str | None, settings: Settings) -> AsyncIterator[Canaries | RemoteCanaries]:
    if url is not None:
        async with open_session("application/json", settings.api_token) as session:
            yield RemoteCanaries(session, url)
        return
    location = settings.store.get_secret_value()
    with closing(Database.open_existing(location, NO_STORE_ADVICE)) as database:
        yield Canaries(database, settings, time.time)


async def await_verdict(
    url: str | None,
    settings: Settings,
    query: CanaryQuery,
    finds_service: bool,
    patience: float,
    notify: Callable[[str], None],
) -> View:
    """Ask until there is a verdict, or for `patience` seconds.

    With `finds_service` the query is of the only service there is, which may be yet to come.
    """
    started, said = time.monotonic(), None
    async with _reach(url, settings) as canaries:
        while True:
            try:
                asked = await _of_only_service(canaries, query) if finds_service else query
                view = await _naming_services(canaries, await canaries.verdict(asked))
                if view["verdict"] != "wait" or time.monotonic() >= started + patience:
                    return view
                news = f"Waiting. {view['reason']}"
            except UserError as error:
                # A mistake shows at the first call. Later the monitor may just be restarting.
                if said is None or time.monotonic() >= started + patience:
                    raise
                news = f"Trying again. {error}"
            if news != said:
                notify(printable(said := news))
            waited = time.monotonic() - started
            pause = min(max(waited / 10, _POLL_SECONDS[0]), _POLL_SECONDS[1])
            await asyncio.sleep(min(pause, max(0, patience - waited)))


async def _naming_services(canaries: Canaries | RemoteCanaries, view: View) -> View:
    """Add to the reason which services there are, if the one asked about is not among them."""
    names = [] if view["requests"] else await canaries.services()
    if not names or view["service"] in names:
        return view
    return view | {"reason": f"{view['reason']} The services are: {listed(sorted(names), 20)}."}


async def _of_only_service(canaries: Canaries | RemoteCanaries, query: CanaryQuery) -> CanaryQuery:
    names = await canaries.services()
    if len(names) > 1:
        raise UserError(
            printable(f"Name one of these with --service: {listed(sorted(names), 20)}.")
        )
    return replace(query, release=query.release._replace(service=names[0])) if names else query
