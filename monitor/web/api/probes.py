"""`/metrics`, `/healthz` and `/readyz`. None of them waits for the store, Kafka or a model."""

import asyncio
import zlib
from collections.abc import Iterable

from aiohttp import web

from monitor.access.requests import grant_of
from monitor.pipeline.metrics.exposition import write_scrape
from monitor.pipeline.metrics.scoping import ServicesOnly
from monitor.pipeline.runtime import Runtime

_GZIP = 16 + zlib.MAX_WBITS


def _join(pieces: Iterable[bytes], compresses: bool) -> bytearray:
    body, packer = bytearray(), zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_GZIP)
    for piece in pieces:
        body += packer.compress(piece) if compresses else piece
    if compresses:
        body += packer.flush()
    return body


def add_routes(app: web.Application, runtime: Runtime) -> None:
    async def metrics(request: web.Request) -> web.Response:
        """Serve the Prometheus metrics.

        It needs no token unless a token for metrics is set. A token that is limited to some
        services sees only their series.
        """
        scope = grant_of(request).scope
        visible = runtime.registry if scope is None else ServicesOnly(runtime.registry, scope)
        pieces, content_type = write_scrape(visible, request.headers.get("Accept", ""))
        headers = {"Content-Type": content_type}
        if compresses := "gzip" in request.headers.get("Accept-Encoding", ""):
            headers["Content-Encoding"] = "gzip"
        # Hundreds of services take a while to write out, and the loop carries Kafka's heartbeats.
        body = await asyncio.to_thread(_join, pieces, compresses)
        return web.Response(body=body, headers=headers)

    async def healthz(_request: web.Request) -> web.Response:
        """Answer 200 while the process runs. Use it as the liveness probe."""
        return web.json_response({"status": "ok"})

    async def readyz(_request: web.Request) -> web.Response:
        """Answer 200 while the store works, and 503 otherwise. Use it as the readiness probe.

        The body also gives the state of Kafka and of the scorer. They do not affect the status,
        because HTTP ingest and the pages work without them.
        """
        # Only the store counts: without Kafka or a scorer, events can still be taken and reviewed.
        is_ready = runtime.database.is_up
        states = {name: state() for name, state in runtime.states.items()}
        return web.json_response(
            {"status": "ready" if is_ready else "not ready", **states},
            status=200 if is_ready else 503,
        )

    app.router.add_get("/metrics", metrics)
    app.router.add_get("/healthz", healthz)
    app.router.add_get("/readyz", readyz)
