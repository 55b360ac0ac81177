"""What every page needs: the store, the templates, and who is asking."""

import asyncio
import shlex
from collections.abc import Mapping
from typing import Any, ParamSpec, TypeVar
from urllib.parse import quote, unquote

import orjson
from aiohttp import web

from monitor.durations import DAY, format_time
from monitor.errors import UserError
from monitor.events.parsing import clean
from monitor.pipeline.runtime import Runtime
from monitor.store.database import Query
from monitor.web.prefix import root_of
from monitor.web.rendering import render
from monitor.web.security import sessions
from monitor.web.settings import WebSettings

P = ParamSpec("P")
T = TypeVar("T")

_NAME_COOKIE = "rag_monitor_name"
MAX_NAME_LENGTH = 128


class Site:
    def __init__(self, runtime: Runtime, settings: WebSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.write = runtime.database.write
        # However many people look, the workers keep some of the store's readers.
        self._slots = asyncio.Semaphore(2)

    def now(self) -> float:
        return self.runtime.clock()

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        async with self._slots:
            return await self.runtime.database.read(query, *args, **kwargs)

    async def page(self, request: web.Request, template: str, **values: Any) -> web.Response:
        proxy_name, token = self._proxy_name(request), self.settings.api_token
        common = {
            "now": self.now(),
            "settings": self.settings,
            "author": self.remembered_name(request),
            "is_author_fixed": bool(proxy_name),
            "is_signed_in": token is not None and sessions.has_session(request, token),
        }
        async with self._slots:
            return await asyncio.to_thread(render, request, template, 200, **common, **values)

    async def json(self, value: Any, status: int = 200) -> web.Response:
        body = await asyncio.to_thread(orjson.dumps, value, option=orjson.OPT_NON_STR_KEYS)
        return web.Response(body=body, status=status, content_type="application/json")

    def author(self, request: web.Request, given: Mapping[str, Any]) -> str:
        name = self._proxy_name(request) or given.get("author")
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
            raise UserError(f"Give your name as `author`, in up to {MAX_NAME_LENGTH} characters.")
        if self.holds_a_token(name):
            raise UserError("That is a token, not a name. Give your name as `author`.")
        return name.strip()

    def remembered_name(self, request: web.Request) -> str:
        name = self._proxy_name(request) or clean(unquote(request.cookies.get(_NAME_COOKIE, "")))
        return "" if self.holds_a_token(name) else name

    def holds_a_token(self, name: str) -> bool:
        """Names are shown and exported, and one field away from where the token is typed."""
        tokens = filter(None, (self.settings.api_token, self.settings.ingest_token))
        return any(sessions.is_token(part, one) for one in tokens for part in (name, *name.split()))

    def address(self, request: web.Request) -> str:
        """Where a program reaches this server."""
        is_given = "external_url" in self.settings.model_fields_set
        return self.settings.external_url if is_given else f"{request.scheme}://{request.host}"

    def baseline_command(self, request: web.Request, service: str, *words: str) -> str:
        """A `baseline` command that works from any folder, and among several services."""
        where = ("--service", service, "--url", self.address(request))
        return shlex.join(("rag-monitor", "baseline", *words, *where))

    def _proxy_name(self, request: web.Request) -> str:
        header = self.settings.user_header
        return str(clean(request.headers.get(header, ""))) if header else ""


class PageGroup:
    """The pages of one subject, and its JSON API. Each lists its own `routes()`."""

    def __init__(self, site: Site) -> None:
        self.site = site


def redirect(request: web.Request, path: str, author: str | None = None) -> web.Response:
    """Redirect to a path from the overview. The browser remembers `author` for the next form."""
    response = web.Response(status=303, headers={"Location": root_of(request) + path})
    if author:
        response.set_cookie(
            _NAME_COOKIE, quote(author, safe=""), max_age=365 * DAY, httponly=True, samesite="Lax"
        )
    return response


def dated(record: Mapping[Any, Any], *times: str) -> dict[str, Any]:
    """A copy for JSON, with these fields as ISO 8601."""
    return dict(record) | {name: record[name] and format_time(record[name]) for name in times}
