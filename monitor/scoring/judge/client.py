"""Requests to the LLM, within the limits on concurrency, tokens and retries."""

import asyncio
import random
import urllib.request
from collections.abc import AsyncIterator, Coroutine, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
from yarl import URL

from monitor import __version__
from monitor.errors import UserError
from monitor.scoring.judge import protocol
from monitor.scoring.judge.budget import TokenBudget
from monitor.scoring.judge.errors import JudgeError, JudgeUnavailableError
from monitor.scoring.judge.settings import JudgeSettings
from monitor.scoring.judge.tasks import R, Task

T = TypeVar("T")

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 8.0
_LONGEST_WAIT = 120.0
_LARGEST_BODY = 8 << 20


class _TransientError(JudgeUnavailableError):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


@dataclass(frozen=True, slots=True)
class _Rejection:
    status: int
    body: bytes


class Endpoint:
    """What lasts from one batch to the next: the budget, and the fields that the server refuses."""

    def __init__(self, settings: JudgeSettings) -> None:
        if not settings.judge_url or not settings.judge_model:
            raise UserError(
                "The judge needs `judge_url` and `judge_model`. Set RAG_MONITOR_JUDGE_URL to an "
                "OpenAI-compatible API, such as http://localhost:11434/v1, and "
                "RAG_MONITOR_JUDGE_MODEL to a model there. See docs/judge.md."
            )
        self.settings = settings
        self.budget = TokenBudget(settings.judge_token_budget, settings.judge_budget_period)
        self.refused: frozenset[str] = frozenset()
        base = URL(settings.judge_url)
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self.url = base.with_path(f"{path}/chat/completions", keep_query=True)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator["Chat"]:
        headers = {"Content-Type": "application/json", "User-Agent": f"rag-monitor/{__version__}"}
        if key := self.settings.judge_api_key:
            headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=headers,
            proxy=_proxy(self.url),
            timeout=aiohttp.ClientTimeout(total=self.settings.judge_timeout),
        ) as session:
            yield Chat(self, session)


class Chat:
    def __init__(self, endpoint: Endpoint, session: aiohttp.ClientSession) -> None:
        self.settings = endpoint.settings
        self._endpoint = endpoint
        self._session = session
        self._slots = asyncio.Semaphore(self.settings.judge_concurrency)

    async def ask(self, task: Task[R], material: Mapping[str, Any]) -> R:
        """Raises `JudgeError`. A bad reply is not asked for again: it would cost the same twice."""
        messages, check = task.frame(material)
        fields = {
            "model": self.settings.judge_model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": self.settings.judge_reply_tokens,
            "response_format": task.response_format,
            **self.settings.judge_options,
        }
        # The slot is held through the waits, so that a server that pushes back gets less traffic.
        async with self._slots:
            completion = await self._with_retries(fields)
        return task.read(completion.text(), check)

    async def _with_retries(self, fields: Mapping[str, Any]) -> protocol.Completion:
        tries = 0
        while True:
            try:
                return await self._negotiate(fields)
            except _TransientError as error:
                backoff = min(_FIRST_WAIT * 2**tries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                wait = backoff if error.wait is None else error.wait
                tries += 1
                if wait > _LONGEST_WAIT:
                    raise JudgeUnavailableError(f"{error} (told to wait {wait:.0f} s)") from None
                if tries > self.settings.judge_retries:
                    count = f" ({tries} tries)" if tries > 1 else ""
                    raise JudgeUnavailableError(f"{error}{count}") from None
            await asyncio.sleep(wait)

    async def _negotiate(self, fields: Mapping[str, Any]) -> protocol.Completion:
        """Servers differ in the optional fields that they take, and say so only in an error."""
        refused = self._endpoint.refused
        while True:
            result = await self._send(protocol.encode_request(fields, refused))
            if isinstance(result, protocol.Completion):
                self._endpoint.refused |= refused
                return result
            name = protocol.refused_field(result.status, result.body, refused)
            if name is None:
                raise protocol.status_error(result.status, result.body)
            refused |= {name}

    async def _send(self, request: bytes) -> protocol.Completion | _Rejection:
        sent = protocol.estimate_tokens(request)
        url = self._endpoint.url
        async with self._endpoint.budget.reserve(sent + self.settings.judge_reply_tokens) as charge:
            try:
                # A redirect would take the users' text to a place that nobody named.
                async with self._session.post(url, data=request, allow_redirects=False) as reply:
                    if reply.status != 200:
                        charge.tokens = 0
                    body = await _read(reply)
            except TimeoutError:
                cause = f"the judge took over `judge_timeout` ({self.settings.judge_timeout:g} s)"
                raise _TransientError(cause) from None
            except aiohttp.ClientSSLError:
                charge.tokens = 0
                cause = f"TLS with the judge at {url.host} failed; check `judge_url` and its CA"
                raise JudgeUnavailableError(cause) from None
            except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError):
                charge.tokens = 0
                cause = f"cannot connect to the judge at {url.host_port_subcomponent}"
                raise _TransientError(f"{cause}; check `judge_url`") from None
            except aiohttp.ClientError as error:
                cause = f"the connection to the judge broke ({type(error).__name__})"
                raise _TransientError(cause) from None
            if reply.status == 200:
                completion = protocol.read_completion(body)
                charge.tokens = completion.tokens or sent + protocol.estimate_tokens(body)
                return completion
        if protocol.is_transient(reply.status, body):
            cause = str(protocol.status_error(reply.status, body))
            raise _TransientError(cause, protocol.retry_after(reply.headers))
        return _Rejection(reply.status, body)


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first failure cancels the rest, whose tokens would be wasted."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def _read(reply: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in reply.content.iter_any():
        body += chunk
        if len(body) > _LARGEST_BODY:
            raise JudgeError(f"the judge's reply is over {_LARGEST_BODY >> 20} MiB")
    return bytes(body)


def _proxy(url: URL) -> str | None:
    # aiohttp's own `trust_env` would also send the passwords in ~/.netrc.
    host = url.host or ""
    if host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)
