"""Who may use which route."""

import ipaddress
from base64 import b64decode
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import SecretStr

from monitor.web.prefix import own_path
from monitor.web.security.origins import check_host, check_same_origin, is_from_browser
from monitor.web.security.sessions import has_session, is_token
from monitor.web.settings import WebSettings

_PROBES = ("/healthz", "/readyz")
_WITHOUT_TOKEN = ("/metrics", "/sign-in", "/sign-out", "/static/{name}")
_CANARY_GATE = "/api/v1/services/{service}/canary/{gate}"
_READING = ("GET", "HEAD")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def closed_tokens(settings: WebSettings) -> list[str]:
    """The token settings whose routes are refused until they are set."""
    if is_loopback(settings.host) or settings.allow_unauthenticated:
        return []
    return [name for name in ("api_token", "ingest_token") if getattr(settings, name) is None]


def check_bearer(settings: WebSettings, name: str, authorization: str) -> None:
    """Raise the 401 or 403 for an `Authorization` header that does not open this token's routes."""
    if name in closed_tokens(settings):
        raise web.HTTPForbidden(
            text=f"This server listens beyond loopback, so this route needs `{name}` to be "
            "set on it (or `allow_unauthenticated`)."
        )
    token: SecretStr | None = getattr(settings, name)
    scheme, _, sent = authorization.partition(" ")
    if token is not None and not (scheme.lower() == "bearer" and is_token(sent, token)):
        raise web.HTTPUnauthorized(
            text=f"Send the `{name}` as `Authorization: Bearer ...`.",
            headers={"WWW-Authenticate": "Bearer"},
        )


def _authorization(request: web.Request) -> str:
    """The header. Flagger can set none, so its gates take the token as a URL's password."""
    sent, resource = request.headers.get("Authorization", ""), request.match_info.route.resource
    scheme, _, credentials = sent.partition(" ")
    if scheme.lower() == "basic" and resource and resource.canonical == _CANARY_GATE:
        with suppress(ValueError):
            return "Bearer " + b64decode(credentials).decode().partition(":")[2]
    return sent


def access_middleware(settings: WebSettings) -> Middleware:
    """Check each request's token, host and origin. A route that is not listed needs `api_token`."""
    on_loopback = is_loopback(settings.host)

    def check_token(request: web.Request, name: str) -> None:
        token: SecretStr | None = getattr(settings, name)
        if not (name == "api_token" and token is not None and has_session(request, token)):
            check_bearer(settings, name, _authorization(request))
        # Beyond loopback, programs reach us under names that we cannot know.
        if token is None and (on_loopback or is_from_browser(request)):
            check_host(request, settings)

    @web.middleware
    async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
        # By the route that matched, so that no spelling of a path can reach another's rule.
        resource = request.match_info.route.resource
        route = resource.canonical if resource else own_path(request)
        if route == "/metrics" and on_loopback:
            check_host(request, settings)
        if route not in (*_PROBES, *_WITHOUT_TOKEN):
            check_token(request, "ingest_token" if route.startswith("/v1/") else "api_token")
        if request.method not in _READING:
            check_same_origin(request, settings)
        return await handler(request)

    return check_access
