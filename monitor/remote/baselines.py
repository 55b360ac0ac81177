"""Reaching baselines in a store, or through a running service's API."""

import getpass
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import orjson

from monitor.drift.baselines.requests import Action, BaselineRequest
from monitor.drift.views import View
from monitor.errors import UserError
from monitor.events.parsing import clean
from monitor.events.schema import DEFAULT_SERVICE
from monitor.phrasing import printable
from monitor.pipeline.drift.baselines import Baselines
from monitor.remote.calls import NO_STORE_ADVICE, base_url, call_expecting, open_session
from monitor.settings import Settings
from monitor.store.database import Database

_ROUTE = "/api/v1/baselines"


class RemoteBaselines:
    """The methods of `Baselines`, over HTTP."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session = session
        self._url = base_url(url)

    async def of_all(self) -> list[View]:
        return list((await self._call("GET", "", "services"))["services"])

    async def of(self, service: str) -> View | None:
        return await self._call("GET", f"/{quote(service, safe='')}", "signals")

    async def change(self, service: str, action: Action, body: Any) -> View:
        return await self._call("POST", f"/{quote(service, safe='')}/{action}", "changed", body)

    async def _call(self, method: str, path: str, expected: str, body: Any = None) -> View:
        data = None if body is None else orjson.dumps(body)
        return await call_expecting(expected, self._session, method, self._url, _ROUTE + path, data)


@asynccontextmanager
async def reach_baselines(
    url: str | None, settings: Settings, on_new_store: Callable[[str], None] | None = None
) -> AsyncIterator[Baselines | RemoteBaselines]:
    """The baselines at `url`, or else the store's, which is created only with `on_new_store`."""
    if url is not None:
        async with open_session("application/json", settings.api_token) as session:
            yield RemoteBaselines(session, url)
        return
    location = settings.store.get_secret_value()
    if on_new_store:
        database = Database(location)
        is_new = database.is_sqlite and not Path(database.name).exists()  # noqa: ASYNC240
        database.open_for_command()
        if is_new:
            on_new_store(f"Created the store {database.name}.")
    else:
        database = Database.open_existing(location, NO_STORE_ADVICE)
    with closing(database):
        yield Baselines(database, settings, time.time)


async def read_baselines(url: str | None, settings: Settings, service: str | None) -> list[View]:
    """The baselines of one service or of all, with their history."""
    async with reach_baselines(url, settings) as baselines:
        names = [view["service"] for view in await baselines.of_all()]
        if service is not None and service not in names:
            known = f"These have: {', '.join(names)}." if names else "No service has any yet."
            raise UserError(printable(f"The service {service!r} has no baselines. {known}"))
        chosen = names if service is None else [service]
        return [view for name in chosen if (view := await baselines.of(name))]


async def change_baselines(
    url: str | None,
    settings: Settings,
    action: Action,
    bodies: Mapping[str | None, View],
    on_change: Callable[[View, Action], None],
    notify: Callable[[str], None],
) -> None:
    """Check every service's request, then make each. None stands for the only service there is."""
    bodies = {
        name: clean(body | {"author": body["author"] or _user()}) for name, body in bodies.items()
    }
    for body in bodies.values():
        BaselineRequest.read(action, body)
    from_file = all("scores" in body or "report" in body for body in bodies.values())
    async with reach_baselines(url, settings, notify if from_file else None) as baselines:
        for name, body in bodies.items():
            service = clean(name) or await _only_service(baselines)
            on_change(await baselines.change(service, action, body), action)


async def _only_service(baselines: Baselines | RemoteBaselines) -> str:
    names: list[str] = [view["service"] for view in await baselines.of_all()]
    if len(names) > 1:
        raise UserError(printable(f"Name one of these with --service: {', '.join(names)}."))
    return names[0] if names else DEFAULT_SERVICE


def _user() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return ""
