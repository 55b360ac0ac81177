"""The style sheets, the script and the icon."""

from hashlib import sha256
from importlib import resources

from aiohttp import web

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def routes() -> list[web.RouteDef]:
    folder = resources.files("monitor.web") / "static"
    files = {file.name: file.read_bytes() for file in folder.iterdir()}

    async def asset(request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if name not in files:
            raise web.HTTPNotFound
        headers = {"ETag": f'"{sha256(files[name]).hexdigest()[:16]}"', "Cache-Control": "no-cache"}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        kind = _TYPES[name.rpartition(".")[2]]
        return web.Response(body=files[name], content_type=kind, charset="utf-8", headers=headers)

    return [web.get("/static/{name}", asset)]
