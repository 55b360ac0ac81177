"""Bringing a store to the present schema. Released migrations are never edited."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from monitor.errors import UserError
from monitor.store.dialects import lock

# Its own name, since the database may be shared with an application that uses Alembic too.
VERSION_TABLE = "rag_monitor_version"


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    """Replicas that start together take turns, and all but the first find nothing to do."""
    lock(connection, "migrations")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    if current is not None and current not in known:
        raise UserError(
            f"The store has schema {current}, which a newer rag-monitor wrote. "
            "Upgrade rag-monitor, or restore a backup from before the upgrade."
        )
    command.upgrade(config, revision)
