"""What every page needs: the store, the templates, and who is asking."""

import asyncio
import shlex
from collections.abc import Mapping
from typing import Any, ParamSpec, TypeVar
from urllib.parse import quote, unquote

import orjson
from aiohttp import web

from monitor.access.grants import Access
from monitor.access.requests import grant_of
from monitor.durations import DAY, format_time
from monitor.errors import UserError
from monitor.events.parsing import clean
from monitor.pipeline.runtime import Runtime
from monitor.review.overview import ServiceSummary, summarise_services
from monitor.store.database import Query
from monitor.store.events.traffic import known_services
from monitor.web.prefix import root_of
from monitor.web.rendering import render
from monitor.web.security.keyring import Keyring
from monitor.web.settings import WebSettings

P = ParamSpec("P")
T = TypeVar("T")

_NAME_COOKIE = "rag_monitor_name"
MAX_NAME_LENGTH = 128


class Site:
    def __init__(self, runtime: Runtime, settings: WebSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.keyring = Keyring(settings)
        self.write = runtime.database.write
        # However many people look, the workers keep some of the store's readers.
        self._slots = asyncio.Semaphore(2)

    def now(self) -> float:
        return self.runtime.clock()

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        async with self._slots:
            return await self.runtime.database.read(query, *args, **kwargs)

    async def services(self, request: web.Request) -> list[str]:
        """Those that have sent events, and that the caller may see."""
        return list(filter(grant_of(request).covers, await self.read(known_services)))

    async def summaries(self, request: web.Request, wanted: str | None) -> list[ServiceSummary]:
        scope = grant_of(request).scope
        return await self.read(summarise_services, self.now(), wanted, scope=scope)

    async def page(self, request: web.Request, template: str, **values: Any) -> web.Response:
        proxy_name, grant = self._proxy_name(request), grant_of(request)
        common = {
            "now": self.now(),
            "settings": self.settings,
            "author": self.remembered_name(request),
            "is_author_fixed": bool(proxy_name),
            "is_signed_in": self.keyring.grant_of_session(request) is not None,
            "grant": grant,
            "may_review": grant.access.includes(Access.REVIEW),
            "may_administer": grant.access.includes(Access.ADMIN),
        }
        async with self._slots:
            return await asyncio.to_thread(render, request, template, 200, **common, **values)

    async def json(self, value: Any, status: int = 200) -> web.Response:
        body = await asyncio.to_thread(orjson.dumps, value, option=orjson.OPT_NON_STR_KEYS)
        return web.Response(body=body, status=status, content_type="application/json")

    def author(self, request: web.Request, given: Mapping[str, Any]) -> str:
        """Who makes a change. A named token is recorded too, and needs no person's name."""
        name, grant = self._proxy_name(request) or given.get("author") or "", grant_of(request)
        least = 0 if grant.name else 1
        if not isinstance(name, str) or not least <= len(name.strip()) <= MAX_NAME_LENGTH:
            raise UserError(f"Give your name as `author`, in up to {MAX_NAME_LENGTH} characters.")
        self.keyring.check_name(name)
        return grant.signed(name.strip())

    def likely_author(self, request: web.Request) -> str:
        """Whose label a form starts from."""
        return grant_of(request).signed(self.remembered_name(request))

    def remembered_name(self, request: web.Request) -> str:
        name = self._proxy_name(request) or clean(unquote(request.cookies.get(_NAME_COOKIE, "")))
        return "" if self.keyring.is_in(name) else name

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
    if author and (person := grant_of(request).unsigned(author)):
        remember_name(response, person)
    elif author:
        response.del_cookie(_NAME_COOKIE)  # Or the next form would not find this label.
    return response


def remember_name(response: web.Response, name: str) -> None:
    if name:
        response.set_cookie(
            _NAME_COOKIE, quote(name, safe=""), max_age=365 * DAY, httponly=True, samesite="Lax"
        )


def dated(record: Mapping[Any, Any], *times: str) -> dict[str, Any]:
    """A copy for JSON, with these fields as ISO 8601."""
    return dict(record) | {name: record[name] and format_time(record[name]) for name in times}
