"""Looking at a store without changing, migrating or creating it."""

import sqlite3
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from monitor.events.schema import Content
from monitor.events.traces.outcomes import TraceOutcome
from monitor.store.database import Database, StoreUnavailableError
from monitor.store.dialects import is_sqlite
from monitor.store.events import queue
from monitor.store.events.exchanges import load_exchanges
from monitor.store.events.own_scores import unused_scores
from monitor.store.events.rejects import KEPT_REJECTS, latest_rejects
from monitor.store.events.skews import Skew, load_skews
from monitor.store.events.texts import load_texts
from monitor.store.events.traffic import known_services, latest_trace_outcomes
from monitor.store.failures import describe
from monitor.store.migrations import current_schema, known_schemas
from monitor.store.retention import data_size
from monitor.store.rewrites.requests import Pending, pending
from monitor.store.schema.tables import evaluations
from monitor.store.waits import READ_SECONDS, bound_waits

_CAN_WRITE = (
    "SELECT NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off' "
    "AND coalesce(has_table_privilege(to_regclass('exchanges'), 'INSERT'), "
    "has_schema_privilege(current_schema(), 'CREATE'), false)"
)


@dataclass
class Inspection:
    """What a store holds. Past `can_write`, it is filled in only for the present schema."""

    schema: str | None  # None where rag-monitor has never run.
    known_schemas: list[str]  # Newest first.
    can_write: bool
    size: int = 0
    backlog: int = 0
    services: list[str] = field(default_factory=list)
    erasures: Pending | None = None
    skews: dict[str, Skew] = field(default_factory=dict)
    unused_scores: dict[str, dict[tuple[str, str], int]] = field(default_factory=dict)
    rejects: list[dict[str, Any]] = field(default_factory=list)
    contents: list[Content] = field(default_factory=list)
    traces: dict[str, dict[TraceOutcome, int]] = field(default_factory=dict)  # By service.


def inspect_store(database: Database, answers: int) -> Inspection:
    """Read the store's state and its latest answers. Raises `StoreUnavailableError`."""
    engine = _read_only_sqlite(Path(database.name)) if database.is_sqlite else database.engine
    try:
        with engine.connect() as connection:
            bound_waits(connection, READ_SECONDS, writes=False)
            return _inspect(connection, answers)
    except sa.exc.DBAPIError as error:
        raise StoreUnavailableError(describe(error, database.name)) from None
    finally:
        engine.dispose()


def _read_only_sqlite(path: Path) -> sa.Engine:
    # With no log beside it nothing has it open, and a mere reader would leave a log behind.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    uri = f"{path.resolve().as_uri()}?{mode}"
    return sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True))


def _inspect(connection: sa.Connection, answers: int) -> Inspection:
    schema, known = current_schema(connection), known_schemas()
    can_write = is_sqlite(connection) or bool(connection.scalar(sa.text(_CAN_WRITE)))
    found = Inspection(schema, known, can_write)
    if schema == known[0]:
        found.size = data_size(connection)
        found.services = list(known_services(connection))
        found.backlog = sum(queue.backlog(connection).values())
        found.erasures = pending(connection)
        found.skews = load_skews(connection)
        found.rejects = latest_rejects(connection, KEPT_REJECTS)
        latest = sa.select(evaluations.c.service, evaluations.c.event_id)
        rows = connection.execute(latest.order_by(evaluations.c.id.desc()).limit(answers))
        keys = {(row.service, row.event_id) for row in rows}
        stored = load_exchanges(connection, keys)
        keys -= {key for key, one in stored.items() if one.joined.contexts_unknown}
        found.contents = list(load_texts(connection, keys).values())
        for service in known_services(connection):
            found.unused_scores[service] = unused_scores(connection, service, time.time())
            if outcomes := latest_trace_outcomes(connection, service, since=0):
                found.traces[service] = outcomes
    return found
