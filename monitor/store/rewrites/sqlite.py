"""Rewriting an SQLite table, a few rows at a time.

`secure_delete` zeroes a deleted row, but not the copy that it left in another page when the tree
was rebalanced. It does zero a page that is freed, so every row is deleted and inserted again.
"""

from typing import Any

import sqlalchemy as sa

_MAX_ROWS = 2000
_MAX_BYTES = 4 * 2**20


def advance(connection: sa.Connection, table: str, progress: dict[str, Any]) -> bool:
    """Rewrite the next rows, and note that in `progress`. True when the table is done."""
    run = connection.exec_driver_sql
    if "last" not in progress:
        last = run(f'SELECT coalesce(max(rowid), 0) FROM "{table}"').scalar_one()
        progress.update(done=0, last=last)
    rows, size, reached = [], 0, progress["last"]
    in_range = f'FROM "{table}" WHERE rowid > ? AND rowid <= ?'
    with run(f"SELECT rowid, * {in_range} ORDER BY rowid", (progress["done"], reached)) as found:
        for rowid, *values in found:
            rows.append(tuple(values))
            size += sum(len(value) for value in values if isinstance(value, str | bytes))
            if len(rows) == _MAX_ROWS or size >= _MAX_BYTES:
                reached = rowid
                break
    if rows:
        run(f"DELETE {in_range}", (progress["done"], reached))
        run(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(rows[0]))})', rows)
    progress["done"] = reached
    return bool(reached == progress["last"])
