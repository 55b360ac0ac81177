"""Calling the HTTP API of a running service."""

from http import HTTPStatus
from typing import Any

import aiohttp
from pydantic import SecretStr

from monitor.connections import failure_cause
from monitor.errors import UserError

JsonReply = dict[str, Any]

NO_STORE_ADVICE = (
    "Name a running service with --url, as in --url http://localhost:9724, or a store with --store."
)


def base_url(url: str) -> str:
    return (url if "://" in url else f"http://{url}").rstrip("/")


def open_session(content_type: str, token: SecretStr | None) -> aiohttp.ClientSession:
    headers = {"Content-Type": content_type}
    if token is not None:
        headers["Authorization"] = f"Bearer {token.get_secret_value()}"
    return aiohttp.ClientSession(headers=headers)


async def call(
    session: aiohttp.ClientSession, method: str, url: str, path: str, body: bytes | None
) -> tuple[int, JsonReply]:
    """Make a request. Gives the status and the JSON object, which is empty for any other reply."""
    try:
        async with session.request(method, url + path, data=body) as response:
            reply = await response.json() if response.content_type == "application/json" else {}
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        advice = "Start `rag-monitor serve`, or check --url."
        raise UserError(f"Cannot reach {url} ({failure_cause(error)}). {advice}") from None
    if response.status == HTTPStatus.UNAUTHORIZED:
        raise UserError(f"{url} answered 401. {_token_advice(session, path)}")
    return response.status, reply if isinstance(reply, dict) else {}


async def call_expecting(
    field: str, session: aiohttp.ClientSession, method: str, url: str, path: str, body: bytes | None
) -> JsonReply:
    """Make a request. A reply without this field is a `UserError` with the service's reason."""
    status, reply = await call(session, method, url, path, body)
    if field in reply:
        return reply
    cause = cause_in(reply)
    raise UserError(cause if status == 400 else f"{url} answered {status}. {cause}")


def _token_advice(session: aiohttp.ClientSession, path: str) -> str:
    kind = "api_token" if path.startswith("/api/") else "ingest_token"
    problem = (
        "It does not know the token" if "Authorization" in session.headers else "It needs a token"
    )
    return f"{problem}. Set RAG_MONITOR_{kind.upper()} to its `{kind}`, or to one of its `tokens`."


def cause_in(reply: JsonReply) -> str:
    return str(reply.get("error", "Is it a rag-monitor service?"))
