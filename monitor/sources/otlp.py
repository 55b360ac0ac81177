"""OTLP's exports of traces, and of logs with messages or evaluations, and their HTTP routes."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import structlog
from aiohttp import web
from google.protobuf.json_format import MessageToDict
from google.rpc import code_pb2, status_pb2
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from monitor.access.grants import Scope
from monitor.access.requests import grant_of
from monitor.events.bounds.json_text import Buffer
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.pipeline.ingest.writer import Ingest
from monitor.sources.batch_room import BatchRoom
from monitor.sources.exports import ExportDecoder
from monitor.sources.http import BodyReader
from monitor.store.database import StoreUnavailableError

log = structlog.get_logger(__name__)

RETRY_SECONDS = 2

_JSON = "application/json"
_PROTOBUF = "application/x-protobuf"
_UNAVAILABLE = web.HTTPServiceUnavailable.status_code
_CODES = {403: code_pb2.PERMISSION_DENIED, _UNAVAILABLE: code_pb2.UNAVAILABLE}


@dataclass(frozen=True)
class ExportReceiver:
    ingest: Ingest
    joiner: TraceJoiner
    batches: BatchRoom

    async def store(self, body: Buffer, is_json: bool, holds_logs: bool, scope: Scope) -> Any:
        """Store an export durably, and give OTLP's response.

        Raises a 400 if it is unreadable, and a 403 if all of it is out of the sender's `scope`.
        """
        position = f"otlp:{secrets.token_hex(12)}"
        decoder = ExportDecoder(self.joiner, body, is_json, holds_logs, position, scope)
        response = ExportLogsServiceResponse() if holds_logs else ExportTraceServiceResponse()
        read, rejected, forbidden, cause = 0, 0, "", ""
        try:
            while not decoder.is_done:
                count, rejects = await self._store_batch(decoder)
                read += count
                if rejects:
                    causes = (one.cause for one in rejects if one.reason is Reason.FORBIDDEN)
                    forbidden = next(causes, forbidden)
                    rejected += len(rejects)
                    cause = cause or f"{rejects[0].reason}: {rejects[0].cause}"
                    rejects.clear()
        except BadEventError as error:
            await self.ingest.submit(
                (), [Reject(position, error.reason, str(error), services=scope)]
            )
            raise web.HTTPBadRequest(text=f"{error.reason}: {error}") from None
        if forbidden and not read:
            raise web.HTTPForbidden(text=f"{Reason.FORBIDDEN}: {forbidden}")
        if rejected:
            counter = "rejected_log_records" if holds_logs else "rejected_spans"
            setattr(response.partial_success, counter, rejected)
            response.partial_success.error_message = cause
        return response

    async def _store_batch(self, decoder: ExportDecoder) -> tuple[int, list[Reject]]:
        """Gives the number of spans and scores that were read, and the rejects."""
        async with self.batches.holding(decoder.next_batch) as batch:
            refused = await self.joiner.submit(batch.spans)
            if batch.scores or batch.rejects:
                refused += await self.ingest.submit(batch.scores, batch.rejects)
            return len(batch.spans) + len(batch.scores), batch.rejects + refused


@contextmanager
def retried_unless_refused(route: str) -> Iterator[None]:
    """Turn a failure on our side into a 503. Exporters drop their spans after a 500 or a 408."""
    try:
        yield
    except web.HTTPRequestTimeout as error:
        raise web.HTTPServiceUnavailable(text=f"{error.text} Send it again.") from None
    except web.HTTPError:
        raise
    except StoreUnavailableError:
        raise web.HTTPServiceUnavailable(text="The store is unavailable. Send it again.") from None
    except Exception:
        log.exception("A request failed.", route=route)
        raise web.HTTPServiceUnavailable(text="An internal error. Send it again.") from None


def add_routes(app: web.Application, receiver: ExportReceiver, bodies: BodyReader) -> None:
    async def receive(request: web.Request) -> web.Response:
        """Take an OTLP export as protobuf or JSON, plain or compressed with gzip or zstd.

        `/v1/logs` reads only the log records that hold a span's messages or an evaluation result,
        and drops the rest. The status, or its gRPC counterpart, says what happened:

        - 200: the export is stored. Bad spans are reported as a partial success.
        - 400 (`INVALID_ARGUMENT`): the export is unreadable. Exporters give up.
        - 401 or 403 (`UNAUTHENTICATED`, `PERMISSION_DENIED`): the token is missing or wrong, or is
          for other services. Exporters give up.
        - 413 (`RESOURCE_EXHAUSTED`): it is over `max_body_size` when decompressed. Exporters give
          up, although Python's gRPC exporter does so only at its timeout.
        - 415: the content type or the compression is not supported.
        - 503 (`UNAVAILABLE`): the store is down, too many exports are waiting, or this one took
          over a minute to arrive. Exporters send it again.
        """
        if request.content_type not in (_JSON, _PROTOBUF, "application/protobuf"):
            advice = f"Send {_PROTOBUF} or {_JSON}. gRPC is served on `grpc_port`."
            return _failure(request, 415, advice)
        is_json, holds_logs = request.content_type == _JSON, request.path.endswith("/logs")
        try:
            with retried_unless_refused(request.path):
                async with bodies.read(request) as body:
                    stored = await receiver.store(
                        body, is_json, holds_logs, grant_of(request).scope
                    )
                    return _reply(request, 200, stored)
        except web.HTTPError as error:
            return _failure(request, error.status, error.text or error.reason)

    app.router.add_post("/v1/traces", receive)
    app.router.add_post("/v1/logs", receive)


def _failure(request: web.Request, status: int, message: str) -> web.Response:
    code = _CODES.get(status, code_pb2.INVALID_ARGUMENT)
    response = _reply(request, status, status_pb2.Status(code=code, message=message))
    if status == _UNAVAILABLE:
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    # The rest of a broken or stalled body cannot be told from a next request.
    if request.content.exception() is not None or not request.content.is_eof():
        response.force_close()
    return response


def _reply(request: web.Request, status: int, message: Any) -> web.Response:
    if "protobuf" in request.content_type:
        return web.Response(status=status, body=message.SerializeToString(), content_type=_PROTOBUF)
    return web.json_response(MessageToDict(message), status=status)
