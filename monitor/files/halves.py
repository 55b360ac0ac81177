"""Joining a file's requests and responses, by the rules that `serve` joins them by."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, replace

from monitor.events import joining
from monitor.events.rejects import BadEventError
from monitor.events.schema import Event, Exchange
from monitor.files.rows import Row
from monitor.files.times import usable_time
from monitor.phrasing import counted
from monitor.progress import Notify

_Half = tuple[Row, Exchange]


def join_halves(
    rows: Iterable[Row], decode: Callable[[Row], Event], notify: Notify
) -> Iterator[Row]:
    """The rows, with each pair of halves as one where the later stands. Lone halves come last."""
    repeats = 0
    # In a temporary file, since all of a log's requests may come before its first response.
    with closing(sqlite3.connect("")) as database:
        execute = database.execute
        execute("CREATE TABLE halves (service, id, type, waiting, UNIQUE (service, id, type))")
        for row in rows:
            if row.type not in ("request", "response"):
                yield row
                continue
            try:
                event = decode(row)
            except BadEventError as error:
                yield replace(row, error=str(error))
                continue
            assert isinstance(event, Exchange)
            key = (event.service, event.id)
            seen = dict(
                execute("SELECT type, waiting FROM halves WHERE (service, id) = (?, ?)", key)
            )
            if event.type in seen:
                repeats += 1
                continue
            waiting = None if seen else pickle.dumps((row, event))
            execute("UPDATE halves SET waiting = NULL WHERE (service, id) = (?, ?)", key)
            execute("INSERT INTO halves VALUES (?, ?, ?, ?)", (*key, event.type, waiting))
            for other in seen.values():
                yield _joined(pickle.loads(other), (row, event))
        for (half,) in execute("SELECT waiting FROM halves WHERE waiting NOT NULL ORDER BY rowid"):
            yield pickle.loads(half)[0]
    if repeats:
        notify(f"{counted(repeats, 'repeated request or response row')} left out.")


def _joined(earlier: _Half, later: _Half) -> Row:
    request, response = sorted((earlier, later), key=lambda half: half[1].type)
    times = [usable_time(row.data) for row, _ in (request, response)]
    # A half without a time takes the other's, so that no latency is made up.
    request[1].timestamp = times[0] or times[1] or 0
    response[1].timestamp = times[1] or times[0] or 0
    exchange = joining.start(earlier[1]).exchange
    joining.join(exchange, later[1])
    content = asdict(joining.join_content(earlier[1].content, later[1]))

    # Fields that `serve` does not read, such as `reference`, follow the rule for its texts.
    data = response[0].data | request[0].data
    data |= {name: value for name, value in response[0].data.items() if value is not None}
    data |= {name: list(content[name]) for name in ("contexts", "history") if content[name]}
    data |= {name: content[name] for name in ("query", "answer")}
    data |= {name: getattr(exchange, name) for name in ("labels", "latency_ms", "session_id")}
    data |= {"type": "exchange", "error": exchange.failed}
    if request[1].scores and response[1].scores:
        data["scores"] = {**request[1].scores, **response[1].scores}
    if exchange.event_time:
        data["timestamp"] = exchange.event_time
    return replace(later[0], data=data)
