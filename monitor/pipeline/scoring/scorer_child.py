"""The scoring process. Pickled batches come on standard input, scores go on standard output."""

import os
import pickle
import signal
import struct
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import structlog

from monitor.errors import UserError
from monitor.events.schema import Content
from monitor.scoring.results import Score, Scorer
from monitor.telemetry import collect_tracebacks

log = structlog.get_logger(__name__)

LENGTH = struct.Struct("<Q")


def frame(message: Any) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


def _receive(pipe: IO[bytes]) -> Any:
    header = pipe.read(LENGTH.size)
    if len(header) < LENGTH.size:
        os._exit(0)
    return pickle.loads(pipe.read(*LENGTH.unpack(header)))


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


@dataclass(frozen=True)
class _OneForAll:
    """A single scorer in the place of `ServiceScorers`."""

    scorer: Scorer

    def fingerprints(self) -> dict[str | None, str]:
        return {None: self.scorer.fingerprint}

    def score(self, answers: Sequence[Content], services: Sequence[str]) -> list[Score]:
        return self.scorer.score(answers)


def main() -> None:
    # The parent decides when this process ends, after it has handed back the leased answers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    with suppress(OSError):
        os.nice(2)  # Where the two compete for a core, ingest and scrapes come first.

    # Libraries print progress bars, and warnings that quote their input. None may reach the log.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
    os.dup2(nowhere, sys.stderr.fileno())

    tracebacks = collect_tracebacks()  # They go to the parent with the next reply.

    def reply(kind: str, value: Any) -> None:
        replies.write(frame((kind, value, tracebacks)))
        replies.flush()
        tracebacks.clear()

    try:
        made = _receive(sys.stdin.buffer)()
    except UserError as error:
        return reply("failed", str(error))
    except Exception as error:
        log.exception("Loading failed.")
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        return reply("failed", f"The scorer could not load ({cause}). Check the installation.")
    scorers = made if hasattr(made, "fingerprints") else _OneForAll(made)
    reply("ok", scorers.fingerprints())
    while True:
        answers, services = _receive(sys.stdin.buffer)
        try:
            reply("ok", scorers.score(answers, services))
        except Exception as error:
            log.exception("Scoring failed.")
            reply("failed", f"the scorer raised {type(error).__name__}")


if __name__ == "__main__":
    main()
