"""The users' text of exchanges."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from monitor.events.schema import Content, Context, Turn
from monitor.store.dialects import (
    ROWS_PER_INSERT,
    Key,
    compress_quickly,
    delete_keys,
    insert_rows,
    matching,
    select_in_parts,
)
from monitor.store.engines import to_json
from monitor.store.schema.tables import Keep, exchanges, texts

_BYTES_PER_INSERT = 2 * 2**20


def save_texts(
    connection: sa.Connection, contents: dict[Key, tuple[Content, Keep]], now: float
) -> None:
    if len(contents) >= ROWS_PER_INSERT:
        compress_quickly(connection)
    rows: list[tuple[Any, ...]] = []
    filled = 0
    for key, (content, keep) in contents.items():
        parts = (content.query, content.answer, to_json(content.contexts), to_json(content.history))
        size = sum(len(part if part.isascii() else part.encode()) for part in parts if part)
        rows.append((*key, now, int(keep), size, *parts))
        filled += size
        if len(rows) == ROWS_PER_INSERT or filled > _BYTES_PER_INSERT:  # The rows are a copy.
            insert_rows(connection, texts, rows)
            rows, filled = [], 0
    insert_rows(connection, texts, rows)


def text_sizes(connection: sa.Connection, keys: Collection[Key]) -> dict[Key, int]:
    query = sa.select(texts.c.service, texts.c.event_id, texts.c.size)
    rows = select_in_parts(connection, query, matching(texts, keys))
    return {(service, event_id): size for service, event_id, size in rows}


def load_texts(connection: sa.Connection, keys: Collection[Key]) -> dict[Key, Content]:
    """The text of each exchange that has some: it may have expired, or never been kept."""
    return {
        (row.service, row.event_id): read_content(row.query, row.answer, row.contexts, row.history)
        for row in select_in_parts(connection, texts.select(), matching(texts, keys))
    }


def read_content(query: str | None, answer: str | None, contexts: Any, history: Any) -> Content:
    contexts = tuple(Context(**context) for context in contexts)
    return Content(query, answer, contexts, tuple(Turn(**turn) for turn in history))


def load_questions_and_answers(
    connection: sa.Connection, keys: Collection[Key]
) -> dict[Key, tuple[str | None, str | None]]:
    """The question and answer of each exchange, without the contexts, which are far larger."""
    query = sa.select(texts.c.service, texts.c.event_id, texts.c.query, texts.c.answer)
    rows = select_in_parts(connection, query, matching(texts, keys))
    return {(row.service, row.event_id): (row.query, row.answer) for row in rows}


def delete_texts(connection: sa.Connection, keys: Collection[Key]) -> None:
    delete_keys(connection, texts, keys)


def keep_longer(connection: sa.Connection, keys: Collection[Key], keep: Keep) -> None:
    """Move these exchanges and their text under a later retention rule, never an earlier one."""
    for table in (exchanges, texts):
        for condition in matching(table, keys):
            # The `+ 0` keeps SQLite from choosing the index by age over the key.
            is_earlier = table.c.keep + 0 < int(keep)
            connection.execute(table.update().where(condition, is_earlier).values(keep=int(keep)))
