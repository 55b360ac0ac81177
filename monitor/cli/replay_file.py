"""Sending a file's events at a steady rate."""

import asyncio
import json
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from monitor.cli.progress import progress_bar
from monitor.cli.senders import Outgoing, Sender
from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.decoding import Decoder
from monitor.events.files import count_rows, read_rows
from monitor.events.rejects import BadEventError
from monitor.events.schema import Event
from monitor.settings import Settings

_BATCH_EVENTS = 500
_BATCH_BYTES = 2**20
_REMEMBERED_IDS = 50_000


class Restamper:
    """Moves events to the present, keeping the time between the halves and votes of one id."""

    def __init__(self) -> None:
        self._shifts: OrderedDict[tuple[str, str, bool], float] = OrderedDict()

    def present_time(self, event: Event, now: float) -> float:
        if event.type == "exchange":
            return now
        key = (event.service, event.id, event.type == "feedback")
        shift = self._shifts.setdefault(key, now - event.timestamp)
        if len(self._shifts) > _REMEMBERED_IDS:
            self._shifts.popitem(last=False)
        # Votes that were days apart keep their order, but cannot be sent from the future.
        return min(max(event.timestamp + shift, now - 1800), now + 1800)


async def replay_file(
    path: Path, sender: Sender, settings: Settings, rate: float | None, keep_timestamps: bool
) -> None:
    """Rows that are not accepted are named, and are a `UserError` after the rest has been sent."""
    sent = failed = 0

    def report(line: int, cause: str) -> None:
        nonlocal failed
        failed += 1
        print(f"{path}, line {line}: {cause}", file=sys.stderr)

    batch_events = _BATCH_EVENTS if rate is None else max(1, min(_BATCH_EVENTS, int(rate / 10)))
    outgoing = _outgoing(path, Decoder(settings), None if keep_timestamps else Restamper(), report)
    async with sender:
        with progress_bar() as progress:
            task = progress.add_task("Sending", total=count_rows(path))
            started = time.monotonic()
            while batch := _take(outgoing, batch_events):
                refused = await sender.send(batch)
                for index, cause in refused.items():
                    report(batch[index].line, cause)
                sent += len(batch) - len(refused)
                progress.update(task, completed=sent + failed)
                if rate is not None:
                    await asyncio.sleep(started + sent / rate - time.monotonic())
            progress.update(task, completed=sent + failed, total=sent + failed)
    if not sent and not failed:
        raise UserError(f"{path} has no events.")
    print(f"Sent {sent:,} events to {sender.destination}.")
    if failed:
        raise UserError(f"{failed:,} of the rows of {path} were not accepted; see above.")


def _outgoing(
    path: Path, decoder: Decoder, restamper: Restamper | None, report: Callable[[int, str], None]
) -> Iterator[Outgoing]:
    for row in read_rows(path):
        if row.error:
            report(row.line, row.error)
            continue
        now = time.time()
        try:
            event = decoder.decode(row.data, row.default_id, now)
        except BadEventError as error:
            report(row.line, str(error))
            continue
        data: dict[str, Any] = {**decoder.in_our_schema(row.data), "id": event.id}
        if restamper is not None:
            data["timestamp"] = format_time(restamper.present_time(event, now))
        payload = json.dumps(data, ensure_ascii=False, default=str).encode()
        yield Outgoing(row.line, event.id, payload)


def _take(outgoing: Iterator[Outgoing], limit: int) -> list[Outgoing]:
    batch, size = [], 0
    for item in outgoing:
        batch.append(item)
        size += len(item.payload)
        if len(batch) >= limit or size >= _BATCH_BYTES:
            break
    return batch
