"""A PostgreSQL connection that gives up on a silent server, and shows the server that we live.

Importing it needs the `postgres` extra.
"""

import threading
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any, Self
from weakref import WeakSet

import psycopg
from psycopg.generators import execute
from psycopg.pq import TransactionStatus

from monitor.store.waits import ANSWER_SECONDS, FROZEN_SECONDS

_HEARTBEAT_SECONDS = FROZEN_SECONDS / 8

_connections: WeakSet["BoundedConnection"] = WeakSet()
_registering = threading.Lock()


class _SilenceError(Exception):
    pass


class BoundedConnection(psycopg.Connection[Any]):
    """TCP cannot tell a frozen server, or a proxy before a dead one, from a slow one."""

    patience = ANSWER_SECONDS  # How long the server may be silent.
    pause_allowed = 0.0  # How long our own work may take between two statements.
    silent_since: float | None = None
    _used_at = 0.0

    @classmethod
    def open(cls, *arguments: Any, **options: Any) -> Self:
        connection = cls.connect(*arguments, **options)
        with _registering:
            _connections.add(connection)
            if _heartbeat.ident is None:
                _heartbeat.start()
        return connection

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        """All of the driver's input and output passes through here."""
        try:
            return super().wait(self._watched(gen), *arguments, **options)
        except _SilenceError:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer for {self.patience:g} seconds") from None
        finally:
            self.silent_since, self._used_at = None, time.monotonic()

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            awaited = next(steps)
            self.silent_since = since = time.monotonic()
            while True:
                ready = yield awaited  # Nothing, ten times a second, while the socket is still.
                if not ready and time.monotonic() - since > self.patience:
                    raise _SilenceError
                awaited = steps.send(ready)
                if ready:
                    self.silent_since = since = time.monotonic()
        except StopIteration as done:
            return done.value

    def beat(self) -> None:
        """Keep a transaction from being ended as frozen while this process works on it."""
        used_at = self._used_at
        is_due = _HEARTBEAT_SECONDS < time.monotonic() - used_at < self.pause_allowed
        if not is_due or not self.lock.acquire(blocking=False):
            return
        try:
            if self.pgconn.transaction_status == TransactionStatus.INTRANS:
                with suppress(psycopg.Error):  # The transaction's own thread will meet it too.
                    self.pgconn.send_query(b"SELECT 1")
                    self.wait(execute(self.pgconn))
                self._used_at = used_at
        finally:
            self.lock.release()


def _beat_forever() -> None:
    while True:
        time.sleep(_HEARTBEAT_SECONDS)
        with _registering:
            connections = list(_connections)
        while connections:
            connections.pop().beat()


_heartbeat = threading.Thread(target=_beat_forever, name="store-heartbeat", daemon=True)
