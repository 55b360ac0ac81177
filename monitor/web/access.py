"""Who may use which route."""

import hmac
import ipaddress

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import SecretStr

from monitor.web.settings import WebSettings

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})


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


def access_middleware(settings: WebSettings) -> Middleware:
    closed = closed_tokens(settings)

    @web.middleware
    async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in OPEN_PATHS:
            return await handler(request)
        name = "ingest_token" if request.path.startswith("/v1/") else "api_token"
        if name in closed:
            raise web.HTTPForbidden(
                text=f"This server listens beyond loopback, so this route needs `{name}` to be "
                "set on it (or `allow_unauthenticated`)."
            )
        token: SecretStr | None = getattr(settings, name)
        if token is not None and not _has_token(request, token):
            raise web.HTTPUnauthorized(
                text=f"Send the `{name}` as `Authorization: Bearer ...`.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        return await handler(request)

    return check_access


def _has_token(request: web.Request, token: SecretStr) -> bool:
    scheme, _, sent = request.headers.get("Authorization", "").partition(" ")
    given = sent.strip().encode(errors="replace")
    return scheme.lower() == "bearer" and hmac.compare_digest(
        given, token.get_secret_value().encode()
    )
