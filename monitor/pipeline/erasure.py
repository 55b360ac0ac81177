"""Erasing a person: from the tables at once, and from the store's files as soon as can be."""

import asyncio
import time
from dataclasses import dataclass

import structlog

from monitor.access.grants import Scope
from monitor.durations import HOUR
from monitor.phrasing import listed
from monitor.pipeline.loops import repeat
from monitor.pipeline.metrics.catalog import ErasureMetrics
from monitor.pipeline.runtime import Runtime
from monitor.store import erasure
from monitor.store.database import Database, StoreUnavailableError
from monitor.store.erasure_history import record_erasure
from monitor.store.rewrites import postgres, requests, steps
from monitor.store.rewrites.requests import Pending

log = structlog.get_logger(__name__)

REPLY_SECONDS = 5.0  # How long an erasure works on the files before it answers.
_KEYS_AT_A_TIME = 500
_RETRY_SECONDS = 5.0
_REST_PER_SECOND_OF_WORK = 3

REMOVED = (
    "questions, answers, contexts, history, comments and reviewers' notes",
    "session and user ids",
    "each answer's embedding and hashes",
    "the excerpts of all rejects that could be theirs",
)
KEPT = (
    "event and trace ids, labels, counts, scores and verdicts",
    "hashes of questions, sentences and sessions in drift baselines and incidents",
    "why each reject was refused, which can name one of its fields or types",
    "a hash of the erased id, which keeps its text from being stored again",
)
_OUT_OF_REACH = (
    "Kafka topics, the dead-letter topic too",
    "backups, disk snapshots and exported files",
    "disk blocks that the file system has freed",
)
_OUT_OF_REACH_ON_POSTGRES = (
    "PostgreSQL's write-ahead log until it is reused, and its archives",
    "samples in pg_statistic if version 0.1.0 wrote this store, until you run VACUUM FULL on it",
)


class NoRoomToFinishError(StoreUnavailableError):
    pass


@dataclass(frozen=True)
class Erased:
    count: int
    pending: Pending | None
    out_of_reach: list[str]


async def erase(
    database: Database,
    subject: erasure.Subject,
    now: float,
    within: Scope = None,
    author: str | None = None,
) -> Erased:
    """Erase in short transactions, between which ingest goes on. After a failure, repeat it.

    With `within`, it is done in each of those services, whichever the subject names.
    """
    total = 0
    for service in [subject.service] if within is None else sorted(within):
        part = subject._replace(service=service)
        count = await _erase_from_tables(database, part, now)
        await database.write(record_erasure, part, count, author, now)
        total += count
    pending = await clean_files(database, REPLY_SECONDS)
    further = () if database.is_sqlite else _OUT_OF_REACH_ON_POSTGRES
    return Erased(total, pending, [*_OUT_OF_REACH, *further])


async def _erase_from_tables(database: Database, subject: erasure.Subject, now: float) -> int:
    await database.write(erasure.forbid, subject, now)  # So that the search finds all there is.
    keys = sorted(await database.read(erasure.search, subject))
    total = 0
    for start in range(0, max(len(keys), 1), _KEYS_AT_A_TIME):
        total += await database.write(
            erasure.erase, subject, now, keys[start : start + _KEYS_AT_A_TIME]
        )
    return total


async def clean_files(database: Database, seconds: float) -> Pending | None:
    """Work on the files for up to about this long. Gives what is left."""
    deadline = time.monotonic() + seconds
    while True:
        has_worked = await take_step(database, time.time())
        pending = await database.read(requests.pending)
        if not pending or pending.is_for_administrator or time.monotonic() > deadline:
            return pending
        await asyncio.sleep(0 if has_worked else 1)


async def take_step(database: Database, now: float) -> bool:
    """Do a little of what is pending. False if nothing can be done now."""
    if database.is_sqlite and (count := await database.read(requests.log_requests)):
        # First, since the log would grow by all that is rewritten while a reader holds it.
        if not await database.empty_log():
            return False
        await database.write(requests.finish, requests.LOG, count, now)
    try:
        return await database.write(steps.take_step, now)
    except steps.TableInUseError:
        return False
    except steps.NoRoomError:
        await database.write(postgres.drop_copies)
        raise NoRoomToFinishError(
            "The text is erased from the tables, but the disk has no room to rewrite them, so it "
            "is still in their files. Make room for a copy of the largest table."
        ) from None


def describe_pending(pending: Pending | None) -> str:
    if pending is None:
        return "The store's own files hold none of the erased text."
    if pending.is_for_administrator:
        return (
            f"Erased text may still be in the files of {listed(pending.names, 20)}. The monitor "
            "cannot replace them, since they have views, triggers, policies or publications, or "
            "another owner. Run VACUUM FULL or pg_repack on them."
        )
    return (
        f"Erased text may still be in the store's files ({listed(pending.names, 20)}). A running "
        "service clears them by itself, once no backup or other long reader is in the way."
    )


class ErasureWorker:
    """Finishes erasures, whoever began them and whenever."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._metrics = ErasureMetrics(runtime.registry)
        self._reported: str | None = None
        self._resume_at = 0.0

    async def run(self) -> None:
        await repeat("erasure", self.step, _RETRY_SECONDS)

    async def step(self) -> bool:
        database, now = self._runtime.database, self._runtime.clock()
        pending = await database.read(requests.pending)
        self._report(pending, now)
        if pending is None or time.monotonic() < self._resume_at:
            return False
        started = time.monotonic()
        try:
            has_worked = await take_step(database, now)
        except NoRoomToFinishError as error:
            log.error(str(error))
            self._resume_at = time.monotonic() + HOUR
            return False
        await asyncio.sleep((time.monotonic() - started) * _REST_PER_SECOND_OF_WORK)
        return has_worked

    def _report(self, pending: Pending | None, now: float) -> None:
        self._metrics.pending.set(max(0, now - pending.since) if pending else 0)
        state = None
        if pending:
            state = "by hand" if pending.is_for_administrator else "under way"
        if state != self._reported:
            (log.warning if state == "by hand" else log.info)(describe_pending(pending))
        self._reported = state
