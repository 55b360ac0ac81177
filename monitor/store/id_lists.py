"""`column IN ids` with all the ids in one parameter. One for each costs more than the lookup."""

from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

_WORTH_IT_FROM = 64


class _Ids(sa.TypeDecorator[Sequence[str]]):
    """A JSON array for SQLite, and an array's literal for PostgreSQL."""

    impl = sa.types.NullType
    cache_ok = True

    def process_bind_param(self, value: Sequence[str] | None, dialect: sa.Dialect) -> str:
        if dialect.name == "sqlite":
            return orjson.dumps(value).decode()
        escaped = "\0".join(value or ()).replace("\\", "\\\\").replace('"', '\\"')
        return '{"' + escaped.replace("\0", '","') + '"}'


class _IsAmong(FunctionElement[bool]):
    inherit_cache = True


@compiles(_IsAmong)
def _write(element: _IsAmong, compiler: Any, **options: Any) -> str:
    column, ids = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({ids}))"
    return f"{column} = ANY({ids}::text[])"


def is_among(column: sa.ColumnElement[str], ids: Sequence[str]) -> sa.ColumnElement[bool]:
    # An id that the store could not hold goes the usual way, to be refused there.
    if len(ids) < _WORTH_IT_FROM or not "".join(ids).isprintable():
        return column.in_(ids)
    return _IsAmong(column, sa.literal(ids, _Ids())).as_comparison(1, 2)
