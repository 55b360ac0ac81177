"""Rewriting a PostgreSQL table while it is in use.

VACUUM leaves a dead row's bytes in its page, and VACUUM FULL locks the table for as long as it
takes. So, as pg_repack does, the live rows are copied in batches to a new table, which a trigger
keeps up to date and which then takes the old one's place.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from monitor.store.rewrites.requests import PERSONAL_COLUMNS, personal_tables
from monitor.store.waits import allow_long_statements

_COPY = "rag_monitor_copy_of_"  # The start of the names of a copy, its trigger and its function.
_BATCH_BYTES = 4 * 2**20
_MIN_ROWS, _MAX_ROWS = 20, 5000

# What someone has attached to a table would be lost with it, or would break.
_CANNOT_BE_REPLACED = """
    SELECT NOT pg_has_role(relowner, 'USAGE') OR NOT has_schema_privilege(relnamespace, 'CREATE')
      OR relkind <> 'r' OR relrowsecurity OR relhassubclass OR relreplident <> 'd'
      OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t.oid AND tgname <> :copy)
      OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = t.oid AND attacl IS NOT NULL)
      OR EXISTS (SELECT FROM pg_depend WHERE refobjid = t.oid AND deptype = 'n'
                 AND classid <> 'pg_constraint'::regclass)
      OR EXISTS (SELECT FROM pg_publication_tables WHERE tablename = relname
                 AND quote_ident(schemaname) = relnamespace::regnamespace::text)
    FROM pg_class AS t WHERE oid = to_regclass(:table)
"""
_COLUMNS = """
    SELECT quote_ident(attname), atttypid FROM pg_attribute
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_INDEXES = """
    SELECT indisprimary, indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*'),
           quote_ident(relname)
    FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = to_regclass(:table) ORDER BY 1, 2, 3
"""
_PLACE = """
    SELECT relnamespace::regnamespace::text, relowner::regrole::text, quote_ident(spcname),
           array_to_string(reloptions, ', ')
    FROM pg_class AS t LEFT JOIN pg_tablespace AS space ON space.oid = reltablespace
    WHERE t.oid = to_regclass(:table)
"""
_GRANTS = """
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
           privilege_type, is_grantable
    FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(:table) AND grantee <> relowner
"""
_SEQUENCES = """
    SELECT pg_get_serial_sequence(:table, attname), quote_ident(attname) FROM pg_attribute
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
"""
_IS_MIRRORED = """
    SELECT to_regclass(:copy) IS NOT NULL AND EXISTS (SELECT FROM pg_trigger
      WHERE tgrelid = to_regclass(:table) AND tgname = :copy AND tgenabled = 'O')
"""
_ROW_BYTES = """
    SELECT pg_table_size(oid) / greatest(reltuples, 1) FROM pg_class WHERE oid = to_regclass(:table)
"""


def can_replace(connection: sa.Connection, table: str) -> bool:
    return not _ask(connection, _CANNOT_BE_REPLACED, table)[0][0]


def filenode(connection: sa.Connection, table: str) -> int:
    """The number of the table's file, which changes when anyone rewrites it."""
    return int(_ask(connection, "SELECT pg_relation_filenode(to_regclass(:table))", table)[0][0])


def advance(connection: sa.Connection, table: sa.Table, progress: dict[str, Any]) -> bool:
    """Take the next step, and note it in `progress`. True when the table is done."""
    name, stage = table.name, progress.get("stage")
    if stage is None or not _ask(connection, _IS_MIRRORED, name)[0][0]:
        _start(connection, table)
        progress.update(stage="copy", after=None)
    elif stage == "copy":
        progress["after"] = _copy_rows(connection, table, progress["after"])
        progress["stage"] = "copy" if progress["after"] else "analyse"
    elif stage == "analyse":
        allow_long_statements(connection)
        connection.exec_driver_sql(f"ANALYZE {_COPY}{name}")
        progress["stage"] = "replace"
    elif _replace(connection, name):
        return True
    else:
        progress["stage"] = None
    return False


def drop_copies(connection: sa.Connection) -> None:
    """Give up the rewrites that are under way. They start again by themselves."""
    for table in personal_tables():
        drop_copy(connection, table.name)


def drop_copy(connection: sa.Connection, table: str) -> None:
    _run(connection, f"DROP FUNCTION IF EXISTS {_COPY}{table} CASCADE")
    _run(connection, f"DROP TABLE IF EXISTS {_COPY}{table}")


def keep_out_of_statistics(connection: sa.Connection, table: sa.Table, prefix: str = "") -> None:
    """Keep ANALYZE from saving samples of users' text in a catalogue that we cannot rewrite."""
    columns = sorted(PERSONAL_COLUMNS.intersection(table.c.keys()))
    changes = ", ".join(f'ALTER "{column}" SET STATISTICS 0' for column in columns)
    _run(connection, f"ALTER TABLE {prefix}{table.name} {changes}")


def _start(connection: sa.Connection, table: sa.Table) -> None:
    name = table.name
    drop_copy(connection, name)
    [(schema, owner, tablespace, options)] = _ask(connection, _PLACE, name)
    copy = f"{schema}.{_COPY}{name}"
    storage = (f" WITH ({options})" if options else "") + (
        f" TABLESPACE {tablespace}" if tablespace else ""
    )
    _run(connection, f"CREATE TABLE {copy} (LIKE {name} INCLUDING ALL){storage}")
    _run(connection, f"ALTER TABLE {copy} OWNER TO {owner}")
    _copy_grants(connection, name)
    keep_out_of_statistics(connection, table, _COPY)
    columns = [column for column, _ in _ask(connection, _COLUMNS, name)]
    is_same = " AND ".join(f'"{key.name}" = OLD."{key.name}"' for key in table.primary_key)
    new_values = ", ".join(f"NEW.{column}" for column in columns)
    _run(
        connection,
        f"""CREATE FUNCTION {copy}() RETURNS trigger LANGUAGE plpgsql
        SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ BEGIN
          IF TG_OP <> 'INSERT' THEN DELETE FROM {copy} WHERE {is_same}; END IF;
          IF TG_OP <> 'DELETE' THEN INSERT INTO {copy} VALUES ({new_values}); END IF;
          RETURN NULL;
        END $$""",
    )
    _run(connection, f"REVOKE ALL ON FUNCTION {copy} FROM PUBLIC")
    _run(
        connection,
        f"CREATE TRIGGER {_COPY}{name} AFTER INSERT OR UPDATE OR DELETE ON {name} "
        f"FOR EACH ROW EXECUTE FUNCTION {copy}()",
    )


def _copy_rows(
    connection: sa.Connection, table: sa.Table, after: list[Any] | None
) -> list[Any] | None:
    """Copy the next rows in the order of their keys. Gives the last key, or None at the end."""
    key = sa.tuple_(*table.primary_key)
    wanted = [key > tuple(after)] if after else []
    row_bytes = max(1.0, _ask(connection, _ROW_BYTES, table.name)[0][0])
    count = min(_MAX_ROWS, max(_MIN_ROWS, int(_BATCH_BYTES / row_bytes)))
    keys = sa.select(*table.primary_key).where(*wanted).order_by(*table.primary_key)
    if last := connection.execute(keys.offset(count - 1).limit(1)).first():
        wanted.append(key <= tuple(last))
    names = [column for column, _ in _ask(connection, _COLUMNS, _COPY + table.name)]
    columns: list[Any] = [sa.column(name, is_literal=True) for name in names]
    # Under the lock a row cannot change between being read and being in the copy.
    rows = sa.select(*columns).select_from(table).where(*wanted).with_for_update(read=True)
    copy = sa.table(_COPY + table.name, *(sa.column(name.strip('"')) for name in names))
    insert = postgresql.insert(copy).from_select(list(copy.c), rows)
    connection.execute(insert.on_conflict_do_nothing())
    return list(last) if last else None


def _replace(connection: sa.Connection, table: str) -> bool:
    """Put the copy in the table's place. False if someone has altered the table meanwhile."""
    copy = _COPY + table
    _run(connection, f"LOCK TABLE {table}, {copy}")
    indexes, copied = _ask(connection, _INDEXES, table), _ask(connection, _INDEXES, copy)
    has_same_columns = _ask(connection, _COLUMNS, table) == _ask(connection, _COLUMNS, copy)
    if not has_same_columns or [one[:3] for one in indexes] != [one[:3] for one in copied]:
        return False
    _copy_grants(connection, table)
    for sequence, column in _ask(connection, _SEQUENCES, table):
        if sequence:
            _run(connection, f"ALTER SEQUENCE {sequence} OWNED BY {copy}.{column}")
    _run(connection, f"DROP TABLE {table}")
    _run(connection, f"DROP FUNCTION {copy}")
    _run(connection, f"ALTER TABLE {copy} RENAME TO {table}")
    for index, its_copy in zip(indexes, copied, strict=True):
        _run(connection, f"ALTER INDEX {its_copy[3]} RENAME TO {index[3]}")
    return True


def _copy_grants(connection: sa.Connection, table: str) -> None:
    copy = _COPY + table
    # Default privileges could open the copy to a role that may not read the table.
    for role in {role for role, _, _ in _ask(connection, _GRANTS, copy)}:
        _run(connection, f"REVOKE ALL ON {copy} FROM {role} CASCADE")
    for role, privilege, is_grantable in _ask(connection, _GRANTS, table):
        option = " WITH GRANT OPTION" if is_grantable else ""
        _run(connection, f"GRANT {privilege} ON {copy} TO {role}{option}")


def _ask(connection: sa.Connection, query: str, table: str) -> list[tuple[Any, ...]]:
    rows = connection.execute(sa.text(query), {"table": table, "copy": _COPY + table})
    return [tuple(row) for row in rows]


def _run(connection: sa.Connection, statement: str) -> None:
    connection.exec_driver_sql(statement.replace("%", "%%"))  # A role's name could have one.
