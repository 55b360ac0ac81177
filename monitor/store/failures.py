"""Telling apart the database's errors: an outage, a lost race, a bad value, or a bug of ours."""

import sqlite3
from enum import Enum, auto

import sqlalchemy as sa

DATABASE_ERRORS = (sa.exc.DBAPIError, sqlite3.Error, sa.exc.TimeoutError)
LOCK_TIMEOUT, STATEMENT_TIMEOUT = "55P03", "57014"


class FailureKind(Enum):
    OUTAGE = auto()  # The server, disk or permissions: it ends without a change to our code.
    CONTENTION = auto()
    DUPLICATE = auto()  # Another replica inserted the key first, unless it keeps happening.
    BAD_VALUE = auto()
    BUG = auto()


# PostgreSQL's SQLSTATE codes, and whole classes by their first two characters.
_SQLSTATES = {
    FailureKind.OUTAGE: (
        *("08", "28", "3D"),  # No connection, no login, no such database.
        *("53", "57", "58", "XX"),  # Out of resources, shut down or cancelled, I/O, corruption.
        *("25006", "25P03", "25P04", "55P03"),  # Read-only, or one of the server's timeouts.
        "42501",  # A missing privilege.
    ),
    FailureKind.CONTENTION: ("40",),
    FailureKind.DUPLICATE: ("23505",),
    # Too long, out of range, not in the database's encoding, too large for an index.
    FailureKind.BAD_VALUE: ("22001", "22003", "22021", "22P05", "54000"),
}
_SQLITE_OUTAGES = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB),
}


def sqlstate(error: Exception) -> str | None:
    return getattr(getattr(error, "orig", error), "sqlstate", None)


def classify(error: Exception) -> FailureKind:
    """Classify an error by the database's code: the drivers' classes mix bugs and outages."""
    cause = getattr(error, "orig", error)
    if getattr(error, "connection_invalidated", False):
        return FailureKind.OUTAGE
    if code := sqlstate(error):
        kinds = (kind for kind, codes in _SQLSTATES.items() if code.startswith(codes))
        return next(kinds, FailureKind.BUG)
    if isinstance(error, sa.exc.DataError):  # The driver itself refused the value.
        return FailureKind.BAD_VALUE
    if isinstance(cause, sqlite3.Error):
        # The low byte of an extended code is its primary code.
        is_outage = getattr(cause, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
    else:  # With no code, no server has answered.
        is_outage = isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError)
    return FailureKind.OUTAGE if is_outage else FailureKind.BUG


def describe(error: Exception, store: str) -> str:
    """One line for the operator. The message's later lines can quote a row."""
    reason = str(getattr(error, "orig", error)).partition("\n")[0]
    return f"Cannot use the store {store}: {' '.join(reason.split())}"
