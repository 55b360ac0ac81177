"""OTLP over gRPC. Importing this needs the `grpc` extra."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

import grpc
from aiohttp import web
from google.rpc import error_details_pb2, status_pb2

from monitor.access.grants import Scope
from monitor.errors import UserError
from monitor.sources import http
from monitor.sources.otlp import RETRY_SECONDS, ExportReceiver, retried_unless_refused

Call = grpc.aio.ServicerContext[bytes, bytes]

# Whether each service's exports hold logs.
_SERVICES = {
    "opentelemetry.proto.collector.trace.v1.TraceService": False,
    "opentelemetry.proto.collector.logs.v1.LogsService": True,
}
_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,
}
_LARGEST_LIMIT = 2**31 - 1
_READ_AT_ONCE = 2
_TURN_SECONDS = 3.0  # After this long, a slow sender gives way to those that wait.
_DEADLINE_SLACK = 0.5  # Seconds. The sender's timer runs out before ours.


class GrpcSource:
    """Serves exports by the rules of the HTTP routes, whose errors become gRPC's statuses.

    `check_token` takes the `authorization` header and gives the services that it may send for,
    or raises the error to answer with.
    """

    def __init__(
        self, receiver: ExportReceiver, bodies: http.BodyReader, check_token: Callable[[str], Scope]
    ) -> None:
        self.port = 0  # Known once it listens.
        self._receiver = receiver
        self._bodies = bodies
        self._check_token = check_token
        # A message's size is known only once it is in memory, so few may be on their way at once.
        self._turns_to_read = asyncio.Semaphore(_READ_AT_ONCE)
        self._waiting_to_read = 0
        self._server: grpc.aio.Server | None = None

    async def start(self, host: str, port: int) -> None:
        server = grpc.aio.server(
            options=[
                ("grpc.max_receive_message_length", min(self._bodies.max_size, _LARGEST_LIMIT)),
                # Otherwise a port that a Collector has is shared with it, and so are the spans.
                ("grpc.so_reuseport", 0),
                # Otherwise calls that wait for their turn are let send megabytes meanwhile.
                ("grpc.http2.bdp_probe", 0),
            ]
        )
        for service, holds_logs in _SERVICES.items():
            # The same on the wire as a unary call, whose message would be read before its token.
            export: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_unary_rpc_method_handler(
                partial(self._export, holds_logs)
            )
            handler = grpc.method_handlers_generic_handler(service, {"Export": export})
            server.add_generic_rpc_handlers([handler])
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        try:
            self.port = server.add_insecure_port(address)
        except RuntimeError:
            raise UserError(
                f"Cannot listen for gRPC on {address}. Stop the program that has that port, such "
                "as a Collector, or choose another with --grpc-port."
            ) from None
        await server.start()
        self._server = server

    async def stop(self, grace: float) -> None:
        """Take no more calls, and give those under way `grace` seconds to be stored."""
        if self._server is not None:
            await self._server.stop(grace)

    async def _export(self, holds_logs: bool, _messages: AsyncIterator[bytes], call: Call) -> bytes:
        try:
            with retried_unless_refused("gRPC"):
                headers = dict(call.invocation_metadata() or ())
                scope = self._check_token(str(headers.get("authorization", "")))
                body = await self._read(call)
                with self._bodies.hold(len(body)):
                    response = await self._receiver.store(body, False, holds_logs, scope)
        except web.HTTPError as error:
            await _refuse(call, _CODES[error.status], error.text or error.reason)
            return b""
        return bytes(response.SerializeToString())

    async def _read(self, call: Call) -> bytes:
        async with http.reading_deadline():
            self._waiting_to_read += 1
            try:
                await self._turns_to_read.acquire()
            finally:
                self._waiting_to_read -= 1
            try:
                with self._bodies.hold(self._bodies.max_size):
                    body = await self._read_in_turn(call)
            finally:
                self._turns_to_read.release()
        if isinstance(body, bytes):
            return body
        # gRPC has ended the call, and does not say why. Short of the deadline, it is for its size.
        seconds_left = call.time_remaining()
        if seconds_left is not None and seconds_left < _DEADLINE_SLACK:
            raise web.HTTPRequestTimeout(text="The export did not come by its deadline.")
        raise self._bodies.over_limit()

    async def _read_in_turn(self, call: Call) -> object:
        loop = asyncio.get_running_loop()
        check: asyncio.TimerHandle

        def give_way() -> None:
            nonlocal check
            if self._waiting_to_read:
                turn.reschedule(loop.time())
            else:
                check = loop.call_later(_TURN_SECONDS, give_way)

        check = loop.call_later(_TURN_SECONDS, give_way)
        try:
            async with asyncio.timeout(None) as turn:
                return await call.read()
        except TimeoutError:
            raise web.HTTPRequestTimeout(text="The export came slowly, and others wait.") from None
        finally:
            check.cancel()


async def _refuse(call: Call, code: grpc.StatusCode, message: str) -> None:
    status = status_pb2.Status(code=code.value[0], message=message)
    if code is grpc.StatusCode.UNAVAILABLE:
        retry = error_details_pb2.RetryInfo(retry_delay={"seconds": RETRY_SECONDS})
        status.details.add().Pack(retry)
    with suppress(grpc.aio.InternalError):  # The call has ended already.
        await call.abort(code, message, (("grpc-status-details-bin", status.SerializeToString()),))
