"""Asking a live RAG endpoint the golden questions."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from monitor.connections import failure_cause
from monitor.errors import UserError
from monitor.evaluation.golden import GoldenRow, with_result
from monitor.evaluation.settings import EvaluationSettings
from monitor.events.mapping import FieldMapping
from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError
from monitor.progress import Advance

_DEFAULT_BODY = {"query": "{query}", "id": "{id}", "history": "{history}"}
_PLACEHOLDER = re.compile(r"\{(query|id)\}")
_MAX_REPLY_BYTES = 16 * 2**20


class _NoReplyError(Exception):
    """A question got no usable reply. The message goes into reports: no reply text, no secret."""


async def ask_target(
    url: str,
    rows: Sequence[GoldenRow],
    settings: EvaluationSettings,
    on_progress: Advance = lambda count: None,
) -> list[GoldenRow]:
    """The rows with the endpoint's results. Nothing is retried, so a failure shows as an error."""
    url = _checked(url)
    if unasked := next((row for row in rows if not (row.content.query or "").strip()), None):
        raise UserError(f"--target needs a `query` in every row, and {unasked.id!r} has none.")
    mapping = FieldMapping(settings.target_mapping, {})
    slots = asyncio.Semaphore(settings.target_concurrency)

    async def ask(session: aiohttp.ClientSession, row: GoldenRow) -> GoldenRow:
        body = _filled(settings.target_body or _DEFAULT_BODY, row)
        try:
            async with slots:
                started = time.perf_counter()
                payload = await _post(session, url, body)
                milliseconds = (time.perf_counter() - started) * 1000
            answered = _read_reply(row, payload, mapping)
            return replace(answered, latency_ms={**answered.latency_ms, "total": milliseconds})
        except _NoReplyError as error:
            return replace(with_result(row, {}), error=str(error))
        finally:
            on_progress(1)

    async with aiohttp.ClientSession(
        headers=_headers(url, settings),
        timeout=aiohttp.ClientTimeout(total=settings.target_timeout),
        connector=aiohttp.TCPConnector(limit=settings.target_concurrency),
        cookie_jar=aiohttp.DummyCookieJar(),  # A session cookie would join the questions.
    ) as session:
        # Votes were on the file's answers, not on these.
        asked = await asyncio.gather(*(ask(session, replace(r, thumbs_up=None)) for r in rows))
    return _with_empty_results(asked)


def _checked(url: str) -> str:
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise UserError("--target must be an http or https URL, such as http://localhost:8000/ask.")


def _headers(url: str, settings: EvaluationSettings) -> dict[str, str]:
    if settings.target_token is None:
        return {}
    token, name = settings.target_token.get_secret_value().strip(), settings.target_token_header
    if not token.isprintable():
        raise UserError("`target_token` must be one line of text.")
    if name.lower() != "authorization":
        return {name: token}
    if "@" in urlsplit(url).netloc:
        raise UserError("Give either `target_token` or a password in --target, not both.")
    return {name: f"Bearer {token}"}


def _filled(template: Any, row: GoldenRow) -> Any:
    if isinstance(template, dict):
        return {name: _filled(part, row) for name, part in template.items()}
    if isinstance(template, list):
        # In a list of messages, the earlier turns stand in the placeholder's place.
        groups = (_filled(p, row) if p == "{history}" else [_filled(p, row)] for p in template)
        return [item for group in groups for item in group]
    if template == "{history}":
        return [{"role": turn.role, "content": turn.text} for turn in row.content.history]
    if isinstance(template, str):
        values = {"query": row.content.query or "", "id": row.id}
        return _PLACEHOLDER.sub(lambda found: values[found[1]], template)
    return template


async def _post(session: aiohttp.ClientSession, url: str, body: Any) -> bytes:
    try:
        # A redirect would carry the token to wherever it points.
        async with session.post(url, json=body, allow_redirects=False) as reply:
            if not 200 <= reply.status < 300:
                advice = "; check `target_token`" if reply.status in (401, 403) else ""
                advice = "; check `target_body`" if reply.status in (400, 422) else advice
                raise _NoReplyError(f"the target answered {reply.status}{advice}")
            payload = bytearray()
            async for chunk in reply.content.iter_any():
                payload += chunk
                if len(payload) > _MAX_REPLY_BYTES:
                    raise _NoReplyError(f"the target's reply is over {_MAX_REPLY_BYTES >> 20} MiB")
            return bytes(payload)
    except TimeoutError:
        raise _NoReplyError("the target gave no reply within `target_timeout`") from None
    except aiohttp.ClientError as error:
        raise _NoReplyError(f"the request to the target failed ({failure_cause(error)})") from None


def _read_reply(row: GoldenRow, payload: bytes, mapping: FieldMapping) -> GoldenRow:
    try:
        reply = parse_json(payload)
        if not isinstance(reply, dict):
            raise _NoReplyError("the target's reply is not a JSON object")
        answered = with_result(row, mapping.apply(reply))
    except BadEventError as error:
        raise _NoReplyError(f"the target's reply cannot be read: {error}") from None
    has_retrieval = answered.has_contexts or answered.retrieved_ids is not None
    if answered.content.answer is None and not has_retrieval and not answered.error:
        raise _NoReplyError("the target's reply has no `answer` or `contexts`; see --target-map")
    return answered


def _with_empty_results(rows: list[GoldenRow]) -> list[GoldenRow]:
    """Fill in as empty the fields that other replies have, since many services omit those."""
    answers = any(row.content.answer is not None for row in rows)
    contexts = any(row.has_contexts for row in rows)
    ids = any(row.retrieved_ids for row in rows)
    return [
        replace(
            row,
            content=replace(row.content, answer=row.content.answer or ("" if answers else None)),
            has_contexts=row.has_contexts or (contexts and not row.content.contexts),
            retrieved_ids=row.retrieved_ids or (() if ids else row.retrieved_ids),
        )
        for row in rows
    ]
