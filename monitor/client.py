"""Record a RAG application's exchanges and feedback, off its request path.

    monitor = Monitor("http://127.0.0.1:9724", service="support-bot")

    with monitor.exchange(question) as exchange:
        with exchange.stage("retrieval"):
            exchange.contexts = retriever.invoke(question)
        exchange.answer = generate(question, exchange.contexts)

    monitor.feedback(exchange.id, "down", comment="It is 14 days")

This file needs only the standard library, so it can be copied into an application.
"""

import atexit
import difflib
import http.client
import json
import logging
import os
import random
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

__all__ = ["Exchange", "Monitor", "Stats"]

_log = logging.getLogger(__name__)

_BATCH_BYTES = 512 * 2**10  # Under the 1 MiB at which proxies commonly refuse a body.
_LINGER_SECONDS = 0.2
_REQUEST_SECONDS = 10.0
_LONGEST_PAUSE = 5.0
_EXIT_SECONDS = 2.0
_WARNING_INTERVAL = 60.0
_MAX_NOTICES = 100

_FIELDS = frozenset(
    (
        *("id", "type", "service", "timestamp", "query", "answer", "contexts", "history", "error"),
        *("latency_ms", "labels", "model", "usage", "session_id", "user_id", "trace_id", "span_id"),
        *("rating", "stars", "comment", "finish_reason", "contexts_unknown", "scores"),
    )
)
_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
# In the results of LangChain's create_retrieval_chain, and of its older RetrievalQA chains.
_CHAIN_KEYS = {
    "answer": ("answer", "result"),
    "query": ("input", "question", "query"),
    "contexts": ("context", "source_documents"),
    "history": ("chat_history",),
}


class Stats(NamedTuple):
    """What became of the recorded events. Each is counted in exactly one of these."""

    sent: int
    waiting: int
    dropped: int  # The buffer was full, the client was closed, or it could not be encoded.
    rejected: int  # The service read it and refused it.


class _Block:
    """Times a block. It never waits, so `with` and `async with` are the same."""

    def __enter__(self) -> Self:
        self._started = time.perf_counter()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._end(round((time.perf_counter() - self._started) * 1000, 3), error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _end(self, milliseconds: float, error: BaseException | None) -> None:
        raise NotImplementedError


class _StageTimer(_Block):
    def __init__(self, name: str, latency_ms: dict[str, float]) -> None:
        self._name = name
        self._latency_ms = latency_ms

    def _end(self, milliseconds: float, error: BaseException | None) -> None:
        with suppress(Exception):
            name = str(self._name)
            self._latency_ms[name] = self._latency_ms.get(name, 0) + milliseconds


class Exchange(_Block):
    """One request. Set any event field as an attribute; it is recorded when the block ends."""

    def __init__(self, record: Callable[..., str], fields: dict[str, Any]) -> None:
        self.answer: Any = None
        self.contexts: Any = None
        self.usage: Any = None
        self.labels: Any = {}
        self.scores: Any = {}
        vars(self).update(fields)
        self.id = _id_or_new(fields.get("id"))
        self._record = record
        self._stages: dict[str, float] = {}

    def stage(self, name: str) -> _Block:
        """Time a block, such as `retrieval`. Blocks with one name add up."""
        return _StageTimer(name, self._stages)

    def _end(self, milliseconds: float, error: BaseException | None) -> None:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        if isinstance(self.scores, dict) and not self.scores:
            del fields["scores"]
        given = fields.get("latency_ms")
        stages = self._stages | (given if isinstance(given, dict) else {})
        fields["latency_ms"] = {"total": milliseconds} | stages
        if isinstance(error, Exception):
            fields["error"] = type(error).__name__
        elif error is not None:  # Cancelled: no failure, but half an answer is not to be scored.
            fields["answer"] = None
        self._record(**fields)


class Monitor:
    """Sends events from a thread of its own. Recording never waits for the network or raises.

    `token` defaults to the variable RAG_MONITOR_INGEST_TOKEN. `labels` go on every exchange.
    Past `max_buffer_size` bytes of unsent events, the oldest are dropped and counted.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:9724",
        *,
        service: str = "default",
        token: str | None = None,
        labels: Mapping[str, Any] | None = None,
        max_buffer_size: int = 16 * 2**20,
    ) -> None:
        token = (token or os.environ.get("RAG_MONITOR_INGEST_TOKEN", "")).strip()
        self._service = service
        self._labels = dict(labels or {})
        self._outbox = _Outbox(_EventsUrl(url, token), max_buffer_size)
        # A client that is forgotten still sends what it holds, and then ends its thread.
        weakref.finalize(self, self._outbox.stop_taking).atexit = False

    def exchange(self, query: Any = None, **fields: Any) -> Exchange:
        """A block that is timed and recorded. An exception in it marks the request as failed."""
        return Exchange(self.record, {"query": query, **fields})

    def record(
        self, query: Any = None, answer: Any = None, contexts: Any = None, **fields: Any
    ) -> str:
        """Record a finished exchange with any fields of an event. Gives its id."""
        event_id = _id_or_new(fields.get("id"))
        self._send(event_id, fields | {"query": query, "answer": answer, "contexts": contexts})
        return event_id

    def feedback(self, id: Any, rating: Any = None, comment: Any = None, **fields: Any) -> None:
        """Record a vote on the exchange with this id: `up` or `down`, a boolean, or `stars=`."""
        self._send(id, fields | {"type": "feedback", "rating": rating, "comment": comment})

    def score(self, id: Any, scores: Mapping[str, Any], **fields: Any) -> None:
        """Record your own scores of the exchange with this id, such as `{"judge": 4}`."""
        self._send(id, fields | {"type": "score", "scores": scores})

    @property
    def stats(self) -> Stats:
        """The counts of this process."""
        return self._outbox.stats()

    def flush(self, timeout: float = 10.0) -> bool:
        """Wait for what has been recorded to be sent. False if some is still waiting."""
        return self._outbox.flush(timeout)

    async def aflush(self, timeout: float = 10.0) -> bool:  # noqa: ASYNC109
        """`flush` that lets the event loop run."""
        import asyncio

        return await asyncio.to_thread(self.flush, timeout)

    def close(self, timeout: float = 10.0) -> None:
        """Flush, and drop what is left or recorded later."""
        self._outbox.close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aflush()
        self.close(0)

    def _send(self, event_id: Any, fields: dict[str, Any]) -> None:
        # Encoded here, since the application may change these objects once we return. The id and
        # the time are part of it, which is what makes a retry count once.
        try:
            event = {name: value for name, value in fields.items() if value is not None}
            if event.get("type") not in ("feedback", "score"):
                event = _current_trace() | event
                event["labels"] = {**self._labels, **event.get("labels", {})}
                _read_framework_objects(event)
            self._notice_losses(event)
            event = {"service": self._service, "timestamp": time.time(), **event, "id": event_id}
            event["mapped"] = True  # It is in our schema, so a field mapping must leave it alone.
            self._outbox.put(json.dumps(event, default=_plain, skipkeys=True).encode())
        except Exception as error:
            self._outbox.drop(f"it could not be encoded ({type(error).__name__})")

    def _notice_losses(self, event: dict[str, Any]) -> None:
        for name, value in event.items():
            if name not in _FIELDS:
                self._outbox.notice(_unknown_field, name)
            elif name in _CHAIN_KEYS and _is_pending(value):
                self._outbox.notice(_unread_field, name)


def _unknown_field(name: str) -> str:
    close = difflib.get_close_matches(name, _FIELDS, n=1)
    guess = f" Did you mean `{close[0]}`?" if close else " Put your own values in `labels`."
    return f"`{name}` is not a field of an event, so the monitor ignores it.{guess}"


def _unread_field(name: str) -> str:
    return (
        f"`{name}` is a generator, stream or awaitable, which is never read, so it was left out. "
        "Collect or await it first, and record the result."
    )


def _is_pending(value: Any) -> bool:
    """Whether it is a stream or awaitable: reading it could block, and would use it up."""
    return any(hasattr(value, method) for method in ("__next__", "__anext__", "__await__"))


def _id_or_new(given: Any) -> str:
    with suppress(Exception):
        if isinstance(given, float) and given.is_integer():
            given = int(given)
        if given is not None and (text := str(given).strip()):
            return text
    return os.urandom(16).hex()


def _current_trace() -> dict[str, str]:
    """The active OpenTelemetry span, if the application has imported that library."""
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None or not (context := trace.get_current_span().get_span_context()).is_valid:
        return {}
    return {"trace_id": f"{context.trace_id:032x}", "span_id": f"{context.span_id:016x}"}


def _read_framework_objects(event: dict[str, Any]) -> None:
    _read_chain_result(event)
    answer: Any = event.get("answer")
    if hasattr(answer, "source_nodes"):  # LlamaIndex's Response.
        event.setdefault("contexts", answer.source_nodes)
        text = getattr(answer, "response", None) or getattr(answer, "response_txt", None)
        # A streaming one has no text until it is read. Its generator is then reported as unread.
        event["answer"] = getattr(answer, "response_gen", None) if text is None else text
    if (usage := getattr(answer, "usage_metadata", None)) is not None:  # LangChain's AIMessage.
        event.setdefault("usage", usage)
    metadata = getattr(answer, "response_metadata", None)
    if isinstance(metadata, Mapping) and (reason := _first_of(metadata, _FINISH_KEYS, None)):
        event.setdefault("finish_reason", reason)
    for name in ("query", "answer"):
        if hasattr(event.get(name), "content"):
            event[name] = _text_of(event[name].content)
    if isinstance(event.get("error"), BaseException):
        event["error"] = type(event["error"]).__name__  # Its message can quote the user.


def _read_chain_result(event: dict[str, Any]) -> None:
    """Unpack a LangChain result into the fields that the application has not set itself."""
    given, result = event.get("query"), event.get("answer")
    if isinstance(result, Mapping) and any(key in result for key in _CHAIN_KEYS["answer"]):
        del event["answer"]
        for name, keys in _CHAIN_KEYS.items():
            event.setdefault(name, _first_of(result, keys, None))
    if isinstance(given, Mapping):  # What the chain was invoked with.
        event["query"] = _first_of(given, _CHAIN_KEYS["query"], given)


def _first_of(values: Mapping[str, Any], keys: tuple[str, ...], default: Any) -> Any:
    return next((values[key] for key in keys if key in values), default)


def _text_of(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    parts = (
        part.get("text") if isinstance(part, dict) else getattr(part, "text", part)
        for part in content
    )
    return "".join(part for part in parts if isinstance(part, str))


def _plain(value: Any) -> Any:
    """JSON for what has none. Of a document we take the text, and leave its embedding."""
    if hasattr(value, "page_content"):
        return {"id": getattr(value, "id", None), "text": value.page_content}
    if hasattr(value, "get_content") and hasattr(value, "node_id"):
        score = getattr(value, "score", None)
        return {"id": value.node_id, "text": value.get_content(), "score": score}
    role = getattr(value, "role", None) or getattr(value, "type", None)
    if isinstance(role, str) and hasattr(value, "content"):
        return {"role": role, "content": _text_of(value.content)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if _is_pending(value):
        return None
    if hasattr(value, "timestamp") and hasattr(value, "tzinfo"):
        return value.timestamp()
    for method in ("source_nodes", "model_dump", "tolist"):
        if (found := getattr(value, method, None)) is not None:
            return found() if callable(found) else found
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "__len__") and hasattr(value, "__iter__"):
        return list(value)
    return str(value)


class _EventsUrl:
    def __init__(self, url: str, token: str) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("The monitor's URL must look like http://127.0.0.1:9724.")
        self._is_secure = parts.scheme == "https"
        self._host = parts.hostname
        self._port = parts.port or (443 if self._is_secure else 80)
        self._path = parts.path.rstrip("/").removesuffix("/v1/events") + "/v1/events"
        self._headers = {"Content-Type": "application/x-ndjson"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self.name = f"{self._host}:{self._port}"

    def post(self, lines: list[bytes]) -> tuple[int, Any]:
        """Send the lines. No redirect is followed: it could take the token and text elsewhere."""
        kind = http.client.HTTPSConnection if self._is_secure else http.client.HTTPConnection
        with closing(kind(self._host, self._port, timeout=_REQUEST_SECONDS)) as connection:
            # A server that refuses a body can answer, and hang up, before all of it is sent.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request("POST", self._path, b"\n".join(lines), self._headers)
            response = connection.getresponse()
            is_json = "json" in response.getheader("Content-Type", "")
            return response.status, json.loads(response.read()) if is_json else {}


class _Outbox:
    """The buffer and its thread. The lock is never held across I/O."""

    def __init__(self, endpoint: _EventsUrl, max_size: int) -> None:
        self._endpoint = endpoint
        self._max_size = max_size
        self._is_taking = True
        self._is_closed = False
        self.reset()
        _outboxes.add(self)

    def reset(self) -> None:
        """Start empty, as a forked child must: the parent has the thread, and sends what waits."""
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._thread: threading.Thread | None = None
        self._lines: deque[bytes] = deque()
        self._size = self._in_hand = self._sent = self._dropped = self._rejected = 0
        self._drop_cause: str | None = None
        self._warned_at: dict[str, float] = {}
        self._noticed: set[tuple[Callable[[str], str], str]] = set()
        self._notices: deque[tuple[Callable[[str], str], str]] = deque()

    def stats(self) -> Stats:
        with self._changed:
            return Stats(self._sent, self._waiting(), self._dropped, self._rejected)

    def _waiting(self) -> int:
        return len(self._lines) + self._in_hand

    def put(self, line: bytes) -> None:
        if not self._is_taking or len(line) > self._max_size:
            self.drop("the client is closed, or it is larger than max_buffer_size")
            return
        with self._changed:
            self._lines.append(line)
            self._size += len(line)
            while self._size > self._max_size:
                self._size -= len(self._lines.popleft())
                self.drop("the buffer is full")
            self._wake()

    def drop(self, cause: str) -> None:
        with self._changed:
            self._dropped += 1
            self._drop_cause = cause  # The thread logs it, since a log handler can block.
            self._wake()

    def notice(self, describe: Callable[[str], str], field: str) -> None:
        """Have the thread log a mistake, once, when it sends the event that follows."""
        notice = (describe, field)
        with self._changed:
            if notice not in self._noticed and len(self._noticed) < _MAX_NOTICES:
                self._noticed.add(notice)
                self._notices.append(notice)

    def _wake(self) -> None:
        if self._thread is None and self._is_taking:
            thread = threading.Thread(target=self._run, name="rag-monitor", daemon=True)
            with suppress(RuntimeError):  # No thread can start now. The next event tries again.
                thread.start()
                self._thread = thread
        self._changed.notify_all()

    def flush(self, timeout: float) -> bool:
        with self._changed:
            if self._waiting():
                self._hurry.set()
            return self._changed.wait_for(lambda: not self._waiting(), timeout)

    def stop_taking(self) -> None:
        with self._changed:
            self._is_taking = False
            self._changed.notify_all()

    def close(self, timeout: float) -> None:
        self.stop_taking()
        self.flush(timeout)
        with self._changed:
            self._is_closed = True
            lost = self._waiting()
            self._dropped += lost
            self._lines.clear()
            self._size = self._in_hand = 0
        if lost:
            _log.warning("Closed with %d events not sent to %s.", lost, self._endpoint.name)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._lines or self._drop_cause or not self._is_taking
                )
                if not (self._lines or self._drop_cause):
                    return
            if self._size < _BATCH_BYTES and self._is_taking:
                self._pause(_LINGER_SECONDS)
            batch = self._take_batch()
            self._warn_of_losses()  # After the batch is taken, so that `flush` waits for this too.
            if batch:
                self._deliver(batch)

    def _pause(self, seconds: float) -> None:
        self._hurry.wait(seconds)
        self._hurry.clear()

    def _take_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        with self._changed:
            while self._lines and (not batch or size + len(self._lines[0]) <= _BATCH_BYTES):
                batch.append(self._lines.popleft())
                size += len(batch[-1])
            self._size -= size
            self._in_hand = len(batch)
        return batch

    def _deliver(self, batch: list[bytes]) -> None:
        pause = 0.1
        while not self._is_closed and (failure := self._try_to_deliver(batch)):
            self._warn("Cannot send to %s (%s). Retrying.", self._endpoint.name, failure)
            self._warn_of_losses()
            self._pause(random.uniform(pause / 2, pause))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _try_to_deliver(self, batch: list[bytes]) -> str | None:
        """Post the batch once. Gives the cause of a failure that is worth another try."""
        try:
            status, reply = self._endpoint.post(batch)
            if status == 413 and len(batch) > 1:
                self._deliver(batch[: len(batch) // 2])
                self._deliver(batch[len(batch) // 2 :])
            elif status == 413:
                self._settle(1, ["it is larger than the service allows"])
            elif status in (202, 400, 403) and "rejected" in reply:
                self._settle(len(batch), [item["reason"] for item in reply["rejected"]])
            else:
                return f"HTTP {status}" + ("; check the token" if status in (401, 403) else "")
        except Exception as error:
            return type(error).__name__
        return None

    def _settle(self, count: int, reasons: list[str]) -> None:
        if reasons:
            self._warn("The monitor rejected an event: %s", reasons[0])
        with self._changed:
            if not self._is_closed:
                self._in_hand -= count
                self._sent += count - len(reasons)
                self._rejected += len(reasons)
            self._changed.notify_all()

    def _warn_of_losses(self) -> None:
        while self._notices:
            describe, field = self._notices.popleft()
            _log.warning("%s", describe(field))
        cause, self._drop_cause = self._drop_cause, None
        if cause:
            self._warn("An event was dropped, as %s. %d so far.", cause, self._dropped)

    def _warn(self, message: str, *values: object) -> None:
        now = time.monotonic()
        if message not in self._warned_at or now - self._warned_at[message] > _WARNING_INTERVAL:
            self._warned_at[message] = now
            _log.warning(message, *values)


_outboxes: weakref.WeakSet[_Outbox] = weakref.WeakSet()


def _reset_all() -> None:
    for outbox in _outboxes:
        outbox.reset()


@atexit.register
def _close_all() -> None:
    deadline = time.monotonic() + _EXIT_SECONDS
    for outbox in list(_outboxes):
        outbox.close(max(0, deadline - time.monotonic()))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
