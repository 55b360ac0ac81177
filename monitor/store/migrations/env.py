"""Alembic runs this file. The caller's transaction makes an upgrade all or nothing."""

from alembic import context

from monitor.store.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
