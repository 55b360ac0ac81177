"""`rag-monitor demo` as a process of its own."""

import asyncio
import signal
from contextlib import asynccontextmanager

from tests.servers.process import free_port
from tests.support.service import COMMAND, environment


@asynccontextmanager
async def running_demo(folder, *flags):
    """At full speed, with its store under `folder`. It is interrupted at the end."""
    process = await asyncio.create_subprocess_exec(
        *(*COMMAND, "demo", "--port", str(free_port()), "--speed", "50", *flags),
        env=environment(TMPDIR=str(folder)),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.send_signal(signal.SIGINT)
        await process.communicate()
