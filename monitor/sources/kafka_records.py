"""From Kafka records to events and rejects."""

from collections.abc import Iterable
from typing import Any

from monitor.events.limits import EARLIEST_TIMESTAMP
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.schema import Event
from monitor.pipeline.ingest import Ingest


def position_of(record: Any) -> str:
    # With its time, since the offsets of a topic that is deleted and made again start over.
    return f"{record.topic}:{record.partition}:{record.offset}@{record.timestamp}"


def decode_records(
    records: Iterable[Any], ingest: Ingest, now: float
) -> tuple[list[Event], list[Reject]]:
    events, rejects = [], []
    for record in records:
        position = position_of(record)
        try:
            if record.value is None:
                raise BadEventError(Reason.TOMBSTONE, "the record has no value")
            seconds = (record.timestamp or 0) / 1000
            record_time = min(seconds, now) if seconds > EARLIEST_TIMESTAMP else None
            events.append(ingest.decode(ingest.decoder.parse(record.value), position, record_time))
        except BadEventError as error:
            rejects.append(Reject(position, error.reason, str(error), record.value or b""))
    return events, rejects
