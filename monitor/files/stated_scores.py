"""A file's `score` events, read ahead, since they mostly stand after their answers."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from monitor.errors import UserError
from monitor.events.rejects import BadEventError
from monitor.events.schema import Event, ScoreEvent
from monitor.files.rows import Row
from monitor.files.times import usable_time


class StatedScores:
    def __init__(self, rows: Iterable[Row], decode: Callable[[Row], Event]) -> None:
        """Faults are passed over here, to be named in their turn when the file is read again."""
        self._database = sqlite3.connect("")  # A temporary file.
        self._execute = self._database.execute
        self._execute("CREATE TABLE stated (service, id, time, scores, is_used)")
        self._execute("CREATE INDEX by_answer ON stated (service, id)")
        with suppress(UserError):
            for row in (row for row in rows if row.type == "score" and not row.error):
                with suppress(BadEventError):
                    self._add(decode(row), usable_time(row.data) or 0)

    def of(self, service: str, event_id: str) -> dict[str, Any]:
        """An answer's scores. Of two values the later stands, by time and then by place."""
        key, its_own = (service, event_id), "WHERE (service, id) = (?, ?)"
        self._execute(f"UPDATE stated SET is_used = 1 {its_own}", key)
        found = self._execute(f"SELECT scores FROM stated {its_own} ORDER BY time, rowid", key)
        pairs = (pair for (scores,) in found for pair in pickle.loads(scores).items())
        return {name: value for name, value in pairs if value is not None}

    def count_unused(self) -> int:
        return int(self._execute("SELECT count(*) FROM stated WHERE NOT is_used").fetchone()[0])

    def close(self) -> None:
        self._database.close()

    def _add(self, event: Event, time: float) -> None:
        if isinstance(event, ScoreEvent):
            values = (event.service, event.id, time, pickle.dumps(dict(event.scores)))
            self._execute("INSERT INTO stated VALUES (?, ?, ?, ?, 0)", values)
