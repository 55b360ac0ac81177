"""Checking the store."""

import os
import shutil
import stat
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from pydantic import ByteSize

from monitor.doctor.contexts import check_contexts
from monitor.doctor.own_signals import check_unused
from monitor.doctor.report import Checklist
from monitor.doctor.services import check_service_names
from monitor.doctor.traces import check_traces
from monitor.durations import HOUR
from monitor.errors import UserError
from monitor.phrasing import counted
from monitor.pipeline.erasure import describe_pending
from monitor.pipeline.skew import describe_skew
from monitor.settings import Settings
from monitor.store.database import Database
from monitor.store.inspection import Inspection, inspect_store

_NEARLY_FULL = 256 * 2**20


def check_store(report: Checklist, settings: Settings, answers: int) -> None:
    try:
        with closing(Database(settings.store.get_secret_value())) as database:
            if database.is_sqlite and not _check_file(report, Path(database.name)):
                return
            found = inspect_store(database, answers)
    except UserError as error:
        report.fail(str(error), "Check --store, and for PostgreSQL that the server is running.")
        return
    if not found.can_write:
        report.fail(
            f"{database.name} answers, but we may not write to it.",
            "Use the primary server, with a role that may create and change tables.",
        )
    elif found.schema is None:
        report.ok(f"{database.name} has no tables of ours yet. `serve` will create them.")
    elif found.schema not in found.known_schemas:
        report.fail(
            f"{database.name} has schema {found.schema}, which a newer rag-monitor wrote.",
            "Upgrade rag-monitor, or restore a backup from before the upgrade.",
        )
    elif found.schema != found.known_schemas[0]:
        report.warn(
            f"{database.name} has schema {found.schema}. `serve` will migrate it to "
            f"{found.known_schemas[0]}, which older versions cannot use.",
            "Back it up first.",
        )
    else:
        waiting = counted(found.backlog, "answer")
        report.ok(
            f"{database.name} holds {_size(found.size)}, with {waiting} waiting for a scorer."
        )
        _check_contents(report, settings, found)


def _check_file(report: Checklist, path: Path) -> bool:
    """Check an SQLite file and its disk. True if there is a file to look into."""
    folder = next(parent for parent in path.absolute().parents if os.access(parent, os.F_OK))
    exists = os.access(path, os.F_OK)
    if exists and path.is_dir():
        report.fail(f"{path} is a folder.", "Give --store the path of a file in it.")
        return False
    needed = [folder, path] if exists else [folder]
    if not folder.is_dir() or not all(os.access(place, os.W_OK) for place in needed):
        report.fail(f"We may not write {path} and its folder.", "Give --store a writable path.")
        return False
    if (free := shutil.disk_usage(folder).free) < _NEARLY_FULL:
        report.warn(f"The disk has {_size(free)} left.", "Make room, or lower `max_store_size`.")
    if exists and path.stat().st_mode & stat.S_IROTH:
        report.warn(
            f"Every user of this machine may read {path}, which holds users' text.",
            "Run chmod 600 on it, and on its -wal file.",
        )
    if not exists:
        report.ok(f"{path} does not exist yet. `serve` will create it; {_size(free)} are free.")
    return exists


def _check_contents(report: Checklist, settings: Settings, found: Inspection) -> None:
    if found.backlog >= settings.max_backlog:
        report.warn(
            "The backlog has reached `max_backlog`, so answers are being shed.",
            "Check that a scorer runs. Add one, lower `sample_rate`, or use `--profile fast`.",
        )
    now = time.time()
    for service, skew in found.skews.items():
        if skew.is_current(now) and skew.is_catching_up(now):
            report.ok(" ".join(describe_skew(service, skew, now)))
        elif skew.is_current(now):
            report.warn(*describe_skew(service, skew, now))
    if found.erasures:
        report.warn(describe_pending(found.erasures))
    since = now - HOUR
    causes = Counter(row["cause"] for row in found.rejects if row["received_at"] >= since)
    for cause, number in causes.most_common(3):
        report.warn(
            f"{counted(number, 'record')} rejected in the last hour: {cause}",
            "GET /api/v1/rejects shows where they came from.",
        )
    for service, counts in found.traces.items():
        check_traces(
            report, settings.for_service(service), f"The latest from {service} are", counts
        )
    for service, unused in found.unused_scores.items():
        check_unused(report, f"Lately in {service}", unused)
    check_service_names(report, settings, found.services)
    check_contexts(report, found.contents)


def _size(size: int) -> str:
    return ByteSize(size).human_readable(separator=" ")
