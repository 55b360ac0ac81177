"""`POST /v1/events` and `POST /v1/feedback`."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from hashlib import blake2b
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from monitor.access.requests import grant_of
from monitor.events.rejects import Reason
from monitor.pipeline.decoding_thread import in_thread
from monitor.pipeline.ingest.writer import Ingest
from monitor.pipeline.runtime import Runtime
from monitor.sources.batch_room import BatchRoom
from monitor.sources.http_bodies import BodyDecoder, DecodedBatch, TooManyEventsError

BODIES_IN_MEMORY = 3  # Of the largest size. Past that, senders are asked to come back.

_ROOM_FOR_A_BODY = 32 * 2**20  # Even where `max_body_size` is lower.
# Requests up to this size have some room of their own, so that large ones cannot shut them out.
_USUAL_REQUEST = 2**20
_USUAL_REQUESTS_ROOM = 1.2
_REQUEST_OVERHEAD = 32 * 2**10
_EVENT_OVERHEAD = 500  # Its place in the body, and its line in the reply.
_READ_SECONDS = 60
_SILENT_SECONDS = 10
_UNFINISHED_KEPT = 100
# The Collector's other compressions, which aiohttp would hand over as they came.
_UNREAD_ENCODINGS = ("snappy", "x-snappy-framed", "lz4", "zlib")


@asynccontextmanager
async def reading_deadline() -> AsyncIterator[None]:
    """Raises a 408 if the body does not come in time."""
    try:
        async with asyncio.timeout(_READ_SECONDS):
            yield
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="The body took over a minute to come.") from None


class BodyReader:
    """Reads request bodies within a limit on each and on all that are held at once."""

    def __init__(self, runtime: Runtime, max_size: int) -> None:
        self.max_size = max_size
        self._rejected = runtime.metrics.rejected
        self.batches = BatchRoom()
        self._held = 0

    def too_large(self, cause: str) -> web.HTTPException:
        self._rejected.labels(Reason.TOO_LARGE.value).inc()
        return web.HTTPRequestEntityTooLarge(self.max_size, 0, text=f"{cause}. Send it in parts.")

    def over_limit(self) -> web.HTTPException:
        size = f"{self.max_size:,} bytes, decompressed"
        return self.too_large(f"The body is over `max_body_size` ({size})")

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        """Count what was not read here among the bodies in memory. Raises a 503."""
        self._check_room(size, size)
        self._held += size
        try:
            yield
        finally:
            self._held -= size

    @asynccontextmanager
    async def read(self, request: web.Request) -> AsyncIterator[bytearray]:
        """The body, decompressed. Raises the 400, 408, 413, 415 or 503 to answer with."""
        if (request.content_length or 0) > self.max_size:
            raise self.over_limit()
        if (encoding := request.headers.get("Content-Encoding", "").lower()) in _UNREAD_ENCODINGS:
            self._rejected.labels(Reason.UNSUPPORTED_FORMAT.value).inc()
            advice = f"{encoding} is not read. Compress with gzip or zstd."
            raise web.HTTPUnsupportedMediaType(text=advice)
        # Bytes count as they come, so a sender that only announces a body holds nothing.
        announced = request.content_length or 0
        self._check_room(announced, announced)
        body = bytearray()
        try:
            with self.hold(_REQUEST_OVERHEAD):
                await self._fill(body, request)
                yield body
        finally:
            self._held -= len(body)
            with suppress(BufferError):  # A thread still reads it, if we were cancelled.
                body.clear()  # A traceback would keep it until the next garbage collection.

    async def _fill(self, body: bytearray, request: web.Request) -> None:
        try:
            async with reading_deadline():
                while chunk := await _next_chunk(request):
                    if len(body) + len(chunk) > self.max_size:
                        raise self.over_limit()
                    self._check_room(len(chunk), len(body) + len(chunk))
                    body += chunk
                    self._held += len(chunk)
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            cause = "The body is cut off, or does not match its Content-Encoding."
            raise web.HTTPBadRequest(text=cause) from None

    def _check_room(self, more: int, own_size: int) -> None:
        room = BODIES_IN_MEMORY * max(self.max_size, _ROOM_FOR_A_BODY)
        if self._held + more > room * (_USUAL_REQUESTS_ROOM if own_size <= _USUAL_REQUEST else 1):
            raise web.HTTPServiceUnavailable(text="Too many events are waiting. Send it again.")


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            return await request.content.readany()
    except TimeoutError:
        cause = f"Nothing of the body came for {_SILENT_SECONDS} seconds."
        raise web.HTTPRequestTimeout(text=cause) from None


class _EventReceiver:
    def __init__(self, ingest: Ingest, bodies: BodyReader) -> None:
        self._ingest = ingest
        self._bodies = bodies
        # By their hash, the ids of large bodies that failed and may be stored in part. Sent
        # again, their events without an id get the same ones, and count once.
        self._unfinished: dict[bytes, str] = {}

    async def receive(self, request: web.Request) -> web.Response:
        """Take one event, a JSON array of events, or JSON Lines, plain or compressed with gzip.

        The default `type` is `exchange` at `/v1/events`, and `feedback` at `/v1/feedback`. The
        status says what happened:

        - 202: the valid events are stored, as in `{"accepted": 2, "rejected": [{"index": 1,
          "reason": "..."}]}`. `index` counts from 0. `ignored` is added if `type_mapping` passed
          over some records.
        - 400: no record was valid or ignored.
        - 401 or 403: a token is needed, or the token is for other services.
        - 408: the body came too slowly.
        - 413: the body is too large. Send it in parts.
        - 415: the body's compression is not supported.
        - 503: the events cannot be stored now. Send the same request after `Retry-After`.
        """
        default_type = "feedback" if request.path.endswith("/feedback") else "exchange"
        async with self._bodies.read(request) as body:
            earlier_id = self._unfinished.pop(_hash(body), None) if self._unfinished else None
            request_id = earlier_id or secrets.token_hex(12)
            outer_type, scope = request.headers.get("ce-type"), grant_of(request).scope
            decoder = BodyDecoder(body, self._ingest, request_id, default_type, outer_type, scope)
            try:
                return _reply(await self._store(decoder))
            except TooManyEventsError as error:
                raise self._bodies.too_large(str(error)) from None
            except Exception:
                if not decoder.is_small:
                    self._unfinished[_hash(body)] = request_id
                    if len(self._unfinished) > _UNFINISHED_KEPT:
                        del self._unfinished[next(iter(self._unfinished))]
                raise

    async def _store(self, decoder: BodyDecoder) -> dict[str, Any]:
        accepted, rejected, ignored = 0, [], 0
        count = 0 if decoder.is_small else await in_thread(decoder.locate)
        with self._bodies.hold(count * _EVENT_OVERHEAD):
            while not decoder.is_done:
                async with self._bodies.batches.holding(partial(_next_batch, decoder)) as batch:
                    await self._ingest.submit(batch.events, list(batch.rejects.values()))
                    accepted, ignored = accepted + len(batch.events), ignored + batch.ignored
                    rejected += [
                        {"index": index, "reason": f"{reject.reason}: {reject.cause}"}
                        for index, reject in batch.rejects.items()
                    ]
                    del batch
        result = {"accepted": accepted, "rejected": rejected}
        return result | {"ignored": ignored} if ignored else result


async def _next_batch(decoder: BodyDecoder) -> DecodedBatch:
    return decoder.next_batch() if decoder.is_small else await in_thread(decoder.next_batch)


def _hash(body: bytearray) -> bytes:
    return blake2b(body, digest_size=16).digest()


def _reply(result: dict[str, Any]) -> web.Response:
    if result["accepted"] or "ignored" in result:
        return web.json_response(result, status=202)
    for reject in result["rejected"]:
        if reject["reason"].startswith(Reason.FORBIDDEN):
            return web.json_response(result | {"error": reject["reason"]}, status=403)
    return web.json_response(result | {"error": "The body has no valid event."}, status=400)


def add_routes(app: web.Application, runtime: Runtime, bodies: BodyReader) -> None:
    receiver = _EventReceiver(runtime.ingest, bodies)
    app.router.add_post("/v1/events", receiver.receive)
    app.router.add_post("/v1/feedback", receiver.receive)
