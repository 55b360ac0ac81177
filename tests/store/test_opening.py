import importlib
import pkgutil
import stat
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from monitor.errors import UserError
from monitor.store import schema
from monitor.store.database import Database
from monitor.store.migrations import VERSION_TABLE, current_schema, known_schemas, upgrade
from monitor.store.schema.tables import metadata
from tests.support.service import ROOT


def _differences(connection):
    for module in pkgutil.iter_modules(schema.__path__):
        importlib.import_module(f"{schema.__name__}.{module.name}")
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return compare_metadata(context, metadata)


def test_the_migrations_build_the_tables_that_the_code_describes(store):
    with closing(Database(store)) as database:
        database.open()
        assert database.read_now(_differences) == []


@pytest.mark.servers
def test_replicas_that_start_together_migrate_once(postgres_url):
    program = f"from monitor.store.database import Database; Database({postgres_url!r}).open()"
    replicas = [subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) for _ in range(3)]

    assert [replica.wait() for replica in replicas] == [0] * 3
    with closing(Database.open_existing(postgres_url)) as database:
        assert database.read_now(_differences) == []


def test_a_store_from_a_newer_version_is_refused_by_name(store):
    with closing(Database(store)) as database:
        database.open()
        newer = sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        database.write_now(lambda connection: connection.execute(newer))
        with pytest.raises(UserError, match="newer rag-monitor"):
            database.open()


def test_a_command_migrates_no_store_that_an_older_version_has_open(store, caplog):
    with closing(Database(store)) as older:
        with older.engine.begin() as connection:
            upgrade(connection, "0004")
        with pytest.raises(UserError, match="An older rag-monitor is using the store"):
            Database.open_existing(store)
        with older.engine.connect() as connection:
            assert current_schema(connection) == "0004"

    with closing(Database.open_existing(store)) as database:
        assert database.read_now(current_schema) == known_schemas()[0]
        Database.open_existing(store).close()
    assert caplog.text.count("Migrating the store from schema 0004") == 1


def test_only_its_owner_can_read_a_new_store(tmp_path):
    path = tmp_path / "new folder?" / "store #1.db"
    with closing(Database(str(path))) as database:
        database.open()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.stat().st_size > 0


@pytest.mark.parametrize(
    ("location", "advice"),
    [("mysql://u:hunter2@db/x", "postgresql://"), (":memory:", "must be a file"), (".", "folder")],
)
def test_a_location_that_cannot_be_a_store_says_what_can(location, advice):
    with pytest.raises(UserError, match=advice) as raised:
        Database(location).open()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "location",
    ["postgresql://app:p@hunter22@db/main", "host=db user=app password=hunter22"],
)
def test_a_password_that_would_be_taken_for_a_name_is_refused_unquoted(location):
    with pytest.raises(UserError) as raised:
        Database(location)
    assert "hunter22" not in str(raised.value)
