"""How long anyone may wait on PostgreSQL, so that one frozen party cannot stall the others.

Each limit is set for one transaction, which is all that a pooler lets a client keep.
"""

from typing import Any

import sqlalchemy as sa

from monitor.durations import HOUR, MINUTE
from monitor.store.dialects import is_sqlite

FROZEN_SECONDS = 8.0  # A transaction whose replica is silent for this long is ended.
# Shorter, so that a frozen replica's waiting transactions fail before they can inherit a lock.
LOCK_SECONDS = 5.0
ANSWER_SECONDS = 10.0  # For what takes the server no work, such as BEGIN.
# For one statement.
WRITE_SECONDS = 20.0
READ_SECONDS = 2.0 * MINUTE
LONG_SECONDS = float(HOUR)

_GRACE_SECONDS = 5.0  # The server's own timeout gives the better message, so it comes first.
_PAUSE_SECONDS = 5.0 * MINUTE
_SLOW_READER_SECONDS = 10 * MINUTE
# Our transactions hold the advisory lock (_MARK, seconds): how long they may leave the server
# waiting. No other session is ever ended.
_MARK = 0x7261676D

_BOUND = sa.text(
    "SELECT set_config('statement_timeout', :statement, true), "
    "set_config('lock_timeout', :lock, true), "
    "set_config('idle_in_transaction_session_timeout', :idle, true), "
    f"pg_advisory_xact_lock_shared({_MARK}, CAST(:silence AS integer))"
)
_END_FROZEN = sa.text(f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity AS session
    WHERE datname = current_database() AND usename = session_user
      AND wait_event_type = 'Client' AND xact_start IS NOT NULL
      AND state_change < clock_timestamp() - make_interval(secs => :frozen)
      AND state_change < clock_timestamp() - make_interval(secs => (
        SELECT max(objid::bigint) FROM pg_locks
        WHERE pid = session.pid AND locktype = 'advisory' AND classid = {_MARK} AND objsubid = 2))
""")


def driver_of(connection: sa.Connection) -> Any:
    """The `BoundedConnection` under it."""
    return connection.connection.driver_connection


def bound_waits(connection: sa.Connection, statement_seconds: float, writes: bool) -> None:
    """Set the limits of a transaction that has just begun."""
    if is_sqlite(connection):
        return
    limits = {"statement": statement_seconds, "lock": LOCK_SECONDS, "idle": FROZEN_SECONDS}
    silence = round(FROZEN_SECONDS) if writes else _SLOW_READER_SECONDS
    in_milliseconds = {name: str(round(seconds * 1000)) for name, seconds in limits.items()}
    connection.execute(_BOUND, in_milliseconds | {"silence": silence})
    _be_patient(connection, statement_seconds)


def allow_long_statements(connection: sa.Connection) -> None:
    """Call it in a transaction whose work grows with the store, such as a migration."""
    if not is_sqlite(connection):
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {LONG_SECONDS * 1000:.0f}")
        _be_patient(connection, LONG_SECONDS)


def _be_patient(connection: sa.Connection, statement_seconds: float) -> None:
    driver = driver_of(connection)
    driver.patience = statement_seconds + _GRACE_SECONDS
    driver.pause_allowed = max(statement_seconds, _PAUSE_SECONDS)


def end_frozen_transactions(connection: sa.Connection) -> int:
    """End those of replicas that froze in mid-statement. Gives their number.

    The server's own timeout covers only a session that is between statements.
    """
    if is_sqlite(connection):
        return 0
    return sum(connection.scalars(_END_FROZEN, {"frozen": FROZEN_SECONDS}))
