"""Working under a path prefix, whether or not the proxy in front strips it.

Every link and redirect is relative, which is all that a stripping proxy needs. For the other kind,
the routes also answer under the path of `external_url`.
"""

from aiohttp import web
from yarl import URL

_STRIPPED_PATH = web.RequestKey("stripped_path", str)


class _Prefixed(web.PlainResource):
    """Hands a path under the prefix to the route that has the rest of it."""

    def __init__(self, prefix: str, router: web.UrlDispatcher) -> None:
        super().__init__(URL(prefix).path_safe)
        self._raw_prefix = URL(prefix).raw_path
        self._router = router

    async def resolve(
        self, request: web.Request
    ) -> tuple[web.UrlMappingMatchInfo | None, set[str]]:
        path = request.rel_url.raw_path
        if _STRIPPED_PATH in request or not path.startswith(f"{self._raw_prefix}/"):
            return await super().resolve(request)
        request[_STRIPPED_PATH] = rest = path.removeprefix(self._raw_prefix)
        stripped = request.clone(rel_url=URL.build(path=rest, encoded=True))
        match = await self._router.resolve(stripped)
        if match.http_exception is None:
            return match, set()
        return None, getattr(match.http_exception, "allowed_methods", set())


def serve_under(app: web.Application, prefix: str) -> None:
    if not prefix:
        return

    async def add_slash(_: web.Request) -> web.Response:
        return web.Response(status=308, headers={"Location": f"./{URL(prefix).raw_name}/"})

    resource = _Prefixed(prefix, app.router)
    resource.add_route("GET", add_slash)
    app.router.register_resource(resource)


def is_bare_prefix(request: web.Request) -> bool:
    return isinstance(request.match_info.route.resource, _Prefixed)


def own_path(request: web.Request) -> str:
    """The path without the prefix, still percent-encoded."""
    return str(request.get(_STRIPPED_PATH, request.rel_url.raw_path))


def root_of(request: web.Request) -> str:
    """The way from this request's page to the overview, such as `../../`."""
    return "../" * (own_path(request).count("/") - 1) or "./"
