"""Who may use which route."""

import ipaddress
from base64 import b64decode
from contextlib import suppress

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from monitor.access.grants import EVERYTHING, Access, Grant, Scope
from monitor.access.requests import GRANT
from monitor.events.parsing import clean
from monitor.web.prefix import is_bare_prefix, own_path
from monitor.web.security import routes
from monitor.web.security.keyring import Keyring, SharedToken
from monitor.web.security.origins import check_host, check_same_origin, is_from_browser
from monitor.web.settings import WebSettings

log = structlog.get_logger(__name__)

_READING = ("GET", "HEAD")
_CHANGING = (Access.REVIEW, Access.ADMIN)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def closed_tokens(settings: WebSettings) -> list[str]:
    """The token settings whose routes are refused until they, or `tokens`, are set."""
    if is_loopback(settings.host) or settings.allow_unauthenticated or settings.tokens:
        return []
    return [name for name in ("api_token", "ingest_token") if getattr(settings, name) is None]


class Guard:
    """Raises the 401 or 403 for a request that may not go on."""

    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._keyring = Keyring(settings)
        self._on_loopback = is_loopback(settings.host)

    def is_open(self, kind: SharedToken) -> bool:
        """Whether these routes serve a caller who has no token."""
        settings = self._settings
        if self._keyring.has_token(kind):
            return False
        is_private = self._on_loopback and not settings.tokens
        return kind == "metrics_token" or settings.allow_unauthenticated or is_private

    def scope_of_sender(self, authorization: str) -> Scope:
        """The services whose events may be sent with this `Authorization` header."""
        grant = self._bearer(authorization, "ingest_token") or self._anonymous("ingest_token")
        _check_access(grant, Access.INGEST)
        return grant.scope

    def admit(self, request: web.Request, route: str) -> Grant:
        kind = _kind_of(route)
        grant = self._bearer(_authorization(request, route), kind)
        if grant is None and kind != "ingest_token":
            grant = self._keyring.grant_of_session(request)
        if grant is None:
            grant = self._anonymous(kind)
            # Beyond loopback, programs reach us under names that we cannot know.
            if self._on_loopback or (kind != "metrics_token" and is_from_browser(request)):
                check_host(request, self._settings)
        if request.match_info.http_exception is None and not is_bare_prefix(request):
            _check_route(grant, route)
            _check_named_services(grant, request)
        return grant

    def _bearer(self, authorization: str, kind: SharedToken) -> Grant | None:
        scheme, _, secret = authorization.partition(" ")
        return self._keyring.grant_of_secret(secret, kind) if scheme.lower() == "bearer" else None

    def _anonymous(self, kind: SharedToken) -> Grant:
        if self.is_open(kind):
            return EVERYTHING
        if kind in closed_tokens(self._settings):
            raise web.HTTPForbidden(
                text=f"This server listens beyond loopback, so this route needs `{kind}` to be "
                "set on it (or `tokens`, or `allow_unauthenticated`)."
            )
        wanted = [f"the `{kind}`"] if getattr(self._settings, kind) else []
        wanted += ["one of the server's `tokens`"] if self._settings.tokens else []
        raise web.HTTPUnauthorized(
            text=f"Send {' or '.join(wanted)} as `Authorization: Bearer ...`.",
            headers={"WWW-Authenticate": "Bearer"},
        )


def _route_of(request: web.Request) -> str:
    """By the route that matched, so that no spelling of a path can reach another's rule."""
    resource = request.match_info.route.resource
    method = "GET" if request.method in _READING else request.method
    return f"{method} {resource.canonical if resource else own_path(request)}"


def _kind_of(route: str) -> SharedToken:
    if route == routes.METRICS:
        return "metrics_token"
    return "ingest_token" if route.partition(" ")[2].startswith("/v1/") else "api_token"


def _authorization(request: web.Request, route: str) -> str:
    """The header. Flagger can set none, so its gates take the token as a URL's password."""
    sent = request.headers.get("Authorization", "")
    scheme, _, credentials = sent.partition(" ")
    if scheme.lower() == "basic" and route == routes.CANARY_GATE:
        with suppress(ValueError):
            return "Bearer " + b64decode(credentials).decode().partition(":")[2]
    return sent


def _check_route(grant: Grant, route: str) -> None:
    if route in routes.NEEDS:
        _check_access(grant, routes.NEEDS[route])
    elif grant.scope is not None or grant.access is not Access.ADMIN:
        raise web.HTTPForbidden(text="This route needs `admin` access to every service.")


def _check_access(grant: Grant, needed: Access) -> None:
    if not grant.access.includes(needed):
        raise web.HTTPForbidden(
            text=f"This needs `{needed}` access, and the token `{grant.name}` has `{grant.access}`."
        )


def _check_named_services(grant: Grant, request: web.Request) -> None:
    # A form sends an empty one for all services. In a path, that would mean `default`.
    names = [name for name in request.query.getall("service", []) if name.strip()]
    names += [request.match_info["service"]] if "service" in request.match_info else []
    for name in names:
        grant.check_service(clean(name).strip())


def access_middleware(settings: WebSettings) -> Middleware:
    """Check each request's token, host and origin, and note its `Grant` for the handler."""
    guard = Guard(settings)

    @web.middleware
    async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
        route, grant = _route_of(request), None
        if route not in routes.OPEN:
            request[GRANT] = grant = guard.admit(request, route)
        if request.method not in _READING:
            check_same_origin(request, settings)
        response = await handler(request)
        if grant and grant.name and routes.NEEDS.get(route) in _CHANGING:
            action = request.match_info.get("action")
            log.info("A token made a change.", name=grant.name, route=route, action=action)
        return response

    return check_access
