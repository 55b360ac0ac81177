"""A scorer in a process of its own, where it can hang or crash without stopping ingest."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import structlog

from monitor.errors import UserError
from monitor.events.schema import Content
from monitor.pipeline.scoring import scorer_child
from monitor.scoring.by_service import ServiceScorers
from monitor.scoring.results import Score, Scorer

log = structlog.get_logger(__name__)

# It is pickled, to be called in the other process. A single scorer is for every service.
ScorerFactory = Callable[[], Scorer | ServiceScorers]


class ScorerFailedError(Exception):
    """The scorer died, hung or raised. The message says which, and holds no user text."""


class ScorerHungError(ScorerFailedError):
    """The scorer ran out of time, and was stopped."""


class ScorerProcess:
    def __init__(self, factory: ScorerFactory, timeout: float) -> None:
        self._fingerprints: dict[str | None, str] = {}
        self._factory = factory
        self._timeout = timeout
        self._process: asyncio.subprocess.Process | None = None
        self._is_loaded = False
        self._turn = asyncio.Lock()

    @property
    def is_up(self) -> bool:
        return self._is_loaded and self._process is not None and self._process.returncode is None

    def fingerprint_of(self, service: str | None) -> str | None:
        """That of the service's scorer. None until the models have loaded."""
        return self._fingerprints.get(service) or self._fingerprints.get(None)

    async def start(self) -> None:
        """Load the models, downloads included. Raises `UserError` if they cannot be loaded."""
        async with self._turn:
            await self.stop()
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", scorer_child.__name__),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            )
            try:
                self._fingerprints = await self._call(self._factory)
            except ScorerFailedError as error:
                raise UserError(str(error)) from None
            self._is_loaded = True

    async def score(
        self, answers: Sequence[Content], services: Sequence[str], time_limit: float | None = None
    ) -> list[Score]:
        """Score a batch, each answer as one of its service.

        After `ScorerFailedError`, `is_up` says whether to start it again.
        """
        timeout = time_limit or self._timeout
        async with self._turn:
            if not self.is_up:
                raise ScorerFailedError("the scorer is not running")
            try:
                async with asyncio.timeout(timeout):
                    scores: list[Score] = await self._call((list(answers), list(services)))
            except TimeoutError:
                await self.stop()
                raise ScorerHungError(f"the scorer hung for {timeout:g} s") from None
            except asyncio.CancelledError:
                await self.stop()  # Its late reply would be taken for the next batch's.
                raise
        if len(scores) != len(answers):
            raise ScorerFailedError("the scorer gave the wrong number of results")
        return scores

    async def stop(self) -> None:
        process, self._process, self._is_loaded = self._process, None, False
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _call(self, message: Any) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            process.stdin.write(scorer_child.frame(message))
            await process.stdin.drain()
            header = await process.stdout.readexactly(scorer_child.LENGTH.size)
            body = await process.stdout.readexactly(*scorer_child.LENGTH.unpack(header))
        except (asyncio.IncompleteReadError, ConnectionError):
            status = await process.wait()
            advice = "; if the system killed it, give it more memory" if status == -9 else ""
            raise ScorerFailedError(f"the scorer died with status {status}{advice}") from None
        kind, value, tracebacks = pickle.loads(body)
        for frames in tracebacks:
            log.error("The scorer raised an exception.", exception=frames)
        if kind == "failed":
            raise ScorerFailedError(value)
        return value
