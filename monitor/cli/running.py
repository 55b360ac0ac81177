"""Running a long-lived command: traces, and a prompt end on SIGTERM or Ctrl-C."""

import asyncio
import ctypes
import gc
import os
import platform
import signal
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import structlog

from monitor.telemetry import configure_tracing
from monitor.web.settings import ServerSettings

log = structlog.get_logger(__name__)

_DEADLINE_SECONDS = 9.0
_FLUSH_SECONDS = 1.5
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def run_until_signalled(
    main: Callable[[], Coroutine[Any, Any, None]], settings: ServerSettings
) -> None:
    """Run `main` with traces set up, and cancel it on a signal."""
    _share_one_heap()
    flush_spans = configure_tracing([port for port in (settings.port, settings.grpc_port) if port])
    # A batch is tens of thousands of short-lived objects with no cycles. At the default of 700,
    # the collector walks each of them again and again.
    gc.set_threshold(100_000, 10, 10)
    try:
        asyncio.run(_cancel_on_signal(main))
    finally:
        flushing = threading.Thread(target=flush_spans, daemon=True)
        flushing.start()
        flushing.join(_FLUSH_SECONDS)


def _share_one_heap() -> None:
    """glibc gives each thread a heap, which stays as large as the largest export it unpacked."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


async def _cancel_on_signal(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    task = asyncio.create_task(main())

    def stop() -> None:
        if task.cancelling():
            return
        log.info("Stopping.")
        task.cancel()
        # A thread that waits for a lost database cannot be cancelled. Leaving it is safe, since
        # nothing is acknowledged before it is stored.
        deadline = threading.Timer(_DEADLINE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    with suppress(asyncio.CancelledError):
        await task
