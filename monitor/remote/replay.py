"""Sending a file's events at a steady rate."""

import asyncio
import json
import time
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.decoding import Decoder
from monitor.events.limits import END_OF_TIME
from monitor.events.rejects import BadEventError
from monitor.events.schema import Event
from monitor.files import ReadOptions, Row, count_rows, file_name, read_rows, row_decoder
from monitor.files.checks import in_batches, with_a_good_row
from monitor.files.times import usable_time
from monitor.files.unanswered import is_unanswered, no_answer
from monitor.phrasing import counted
from monitor.progress import Notify, Track
from monitor.remote.senders import Outgoing, Sender
from monitor.settings import Settings

_BATCH_EVENTS = 500
_REMEMBERED_IDS = 50_000


class _Restamper:
    """Moves events to the present, keeping the time between the halves and votes of one id."""

    def __init__(self) -> None:
        self._shifts: OrderedDict[tuple[str, str, bool], float] = OrderedDict()

    def present_time(self, event: Event, now: float) -> float:
        if event.type == "exchange":
            return now
        key = (event.service, event.id, event.type in ("feedback", "score"))
        shift = self._shifts.setdefault(key, now - event.timestamp)
        if len(self._shifts) > _REMEMBERED_IDS:
            self._shifts.popitem(last=False)
        # Votes that were days apart keep their order, but cannot be sent from the future.
        return min(max(event.timestamp + shift, now - 1800), now + 1800)


@dataclass(frozen=True)
class _Prepared:
    place: str
    outgoing: Outgoing | None = None
    fault: str | None = None
    lacks_answer: bool = False


class Replay:
    """A file's events, ready to be sent. `sent` counts those that have arrived."""

    def __init__(
        self, path: Path, options: ReadOptions, settings: Settings, keep_timestamps: bool
    ) -> None:
        decoder, restamper = row_decoder(settings), None if keep_timestamps else _Restamper()
        prepared = (_prepare(row, decoder, restamper) for row in read_rows(path, options))
        self._rows = with_a_good_row(path, prepared, "events")
        self._name, self._total = file_name(path), count_rows(path, options)
        self.sent = 0

    async def send(self, sender: Sender, rate: float | None, track: Track, notify: Notify) -> None:
        """Send every good row. Each other one is named, and together they end in a `UserError`."""
        size = _BATCH_EVENTS if rate is None else max(1, int(min(_BATCH_EVENTS, rate / 10)))
        failed = unanswered = 0
        async with sender:
            with track("Sending", self._total) as advance:
                started = time.monotonic()
                for batch in in_batches(self._rows, size, _payload_size):
                    faults = await _send(sender, batch)
                    for index, fault in sorted(faults.items()):
                        notify(f"{self._name}, {batch[index].place}: {fault.rstrip('.')}.")
                    failed += len(faults)
                    self.sent += len(batch) - len(faults)
                    unanswered += sum(row.lacks_answer for row in batch)
                    advance(len(batch))
                    if rate is not None:
                        await asyncio.sleep(started + self.sent / rate - time.monotonic())
        if unanswered and unanswered >= self.sent:
            notify(
                "None has an `answer`, so none will be scored. Name yours with --map answer=NAME."
            )
        if failed:
            raise UserError(
                f"{counted(failed, 'row')} of {self._name} could not be sent; see above."
            )


def _prepare(row: Row, decoder: Decoder, restamper: _Restamper | None) -> _Prepared:
    lacks_answer = is_unanswered(row.data)
    if row.error or (lacks_answer and row.data.get("latency_ms") is None):
        return _Prepared(row.place, fault=row.error or no_answer(row.data))
    now = time.time()
    try:
        if restamper is None:
            event = decoder.decode(row.data, "", now)
        else:  # The file's time is about to be replaced, so it need not be one that we accept.
            timeless = row.data | {"timestamp": None}
            event = decoder.decode(timeless, "", END_OF_TIME, usable_time(row.data) or now)
    except BadEventError as error:
        return _Prepared(row.place, fault=str(error))
    event.id = event.id or row.default_id
    # `mapped` keeps a service that has a `mapping` from applying it to these again.
    data = row.data | {"id": event.id, "mapped": True}
    if restamper is not None:
        data["timestamp"] = format_time(restamper.present_time(event, now))
    payload = json.dumps(data, ensure_ascii=False).encode()
    return _Prepared(row.place, Outgoing(event.id, payload), None, lacks_answer)


def _payload_size(row: _Prepared) -> int:
    return len(row.outgoing.payload) if row.outgoing else 0


async def _send(sender: Sender, batch: list[_Prepared]) -> dict[int, str]:
    """Send a batch's good rows, and return the cause for each index that did not arrive."""
    faults = {index: row.fault for index, row in enumerate(batch) if row.fault}
    outgoing = {index: row.outgoing for index, row in enumerate(batch) if row.outgoing}
    indices = list(outgoing)
    refused = await sender.send(list(outgoing.values())) if outgoing else {}
    return faults | {indices[position]: cause for position, cause in refused.items()}
