"""Bringing a store to the present schema. Released migrations are never edited."""

import logging
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from monitor.errors import UserError
from monitor.store.dialects import is_sqlite, lock
from monitor.store.rewrites.postgres import drop_copies, keep_out_of_statistics
from monitor.store.rewrites.requests import personal_tables
from monitor.store.waits import allow_long_statements

# Not structlog: in a command, which sets up no log, this one writes to standard error.
log = logging.getLogger(__name__)

# Its own name, since the database may be shared with an application that uses Alembic too.
VERSION_TABLE = "rag_monitor_version"
_FOLDER = str(Path(__file__).parent)


def known_schemas() -> list[str]:
    """The revisions that this release knows, newest first."""
    return list(_revisions())


@cache
def _revisions() -> tuple[str, ...]:
    return tuple(script.revision for script in ScriptDirectory(_FOLDER).walk_revisions())


def current_schema(connection: sa.Connection) -> str | None:
    """The store's revision, or None where rag-monitor has never run."""
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    """Migrate the store. Replicas that start together take turns."""
    lock(connection, "migrations")
    current = current_schema(connection)
    if current is not None and current not in known_schemas():
        raise UserError(
            f"The store has schema {current}, which a newer rag-monitor wrote. "
            "Upgrade rag-monitor, or restore a backup from before the upgrade."
        )
    if current == known_schemas()[0]:
        return
    if current is not None:
        log.warning("Migrating the store from schema %s. Older versions will refuse it.", current)
    changes_postgres = not is_sqlite(connection)
    if changes_postgres:
        allow_long_statements(connection)
        drop_copies(connection)  # Their triggers know the columns as they were.
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", _FOLDER.replace("%", "%%"))
    command.upgrade(config, revision)
    if changes_postgres and revision == "head":
        for table in personal_tables():
            keep_out_of_statistics(connection, table)
