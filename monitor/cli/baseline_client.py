"""Reaching baselines in a store, or through a running service's API."""

import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import orjson

from monitor.drift.requests import Action
from monitor.errors import UserError
from monitor.pipeline.drift_baselines import Baselines
from monitor.settings import Settings
from monitor.store.database import Database

_ROUTE = "/api/v1/baselines"


class RemoteBaselines:
    """The methods of `Baselines`, over HTTP."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session = session
        self._url = (url if "://" in url else f"http://{url}").rstrip("/")

    async def of_all(self) -> list[dict[str, Any]]:
        return list((await self._call("GET", "", "services"))["services"])

    async def of(self, service: str) -> dict[str, Any] | None:
        if service not in [view["service"] for view in await self.of_all()]:
            return None
        return await self._call("GET", f"/{quote(service, safe='')}", "signals")

    async def change(self, service: str, action: Action, body: Any) -> dict[str, Any]:
        return await self._call("POST", f"/{quote(service, safe='')}/{action}", "changed", body)

    async def _call(
        self, method: str, path: str, expected: str, body: Any = None
    ) -> dict[str, Any]:
        data = None if body is None else orjson.dumps(body)
        try:
            async with self._session.request(method, self._url + _ROUTE + path, data=data) as reply:
                found = await reply.json() if reply.content_type == "application/json" else None
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise UserError(
                f"Cannot reach {self._url} ({type(error).__name__}). "
                "Start `rag-monitor serve`, or check --url."
            ) from None
        found = found if isinstance(found, dict) else {}
        if expected in found:
            return found
        cause = found.get("error", "Is it a rag-monitor service?")
        raise UserError(
            cause if reply.status == 400 else f"{self._url} answered {reply.status}. {cause}"
        )


@asynccontextmanager
async def reach_baselines(
    url: str | None, settings: Settings, may_create_store: bool = False
) -> AsyncIterator[Baselines | RemoteBaselines]:
    if url is not None:
        headers = {"Content-Type": "application/json"}
        if settings.api_token is not None:
            headers["Authorization"] = f"Bearer {settings.api_token.get_secret_value()}"
        async with aiohttp.ClientSession(headers=headers) as session:
            yield RemoteBaselines(session, url)
        return
    location = settings.store.get_secret_value()
    if may_create_store:
        database = Database(location)
        is_new = database.is_sqlite and not Path(database.name).exists()  # noqa: ASYNC240
        database.open()
        if is_new:
            print(f"Created the store {database.name}.", file=sys.stderr)
    else:
        database = Database.open_existing(location)
    try:
        yield Baselines(database, settings, time.time)
    finally:
        database.close()
