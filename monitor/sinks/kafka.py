"""The topics that we write: dead letters and scores."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError
from prometheus_client import Counter

from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.redaction import Redactor
from monitor.events.rejects import Reject
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.loops import Outage
from monitor.sinks.forwarding import OutputError, ScoredJobs
from monitor.sources.kafka.clients import create_client, stop_client
from monitor.sources.kafka.failures import explain_failure
from monitor.sources.kafka.settings import KafkaSettings
from monitor.store.events.queue import Job

SEND_SECONDS = 10.0
_BACKOFF_SECONDS = 60.0
_LARGEST_VALUE = 900_000  # Under a topic's default limit, with room for the key and headers.


class TopicRecord(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


async def send_records(producer: Any, topic: str, records: Sequence[TopicRecord]) -> list[int]:
    """Send them and await the broker. Gives the indexes of those too large, and raises the rest."""
    sending: list[asyncio.Future[Any]] = []
    for key, value, headers in records:
        try:
            sending.append(await producer.send(topic, value, key, headers=list(headers)))
        except MessageSizeTooLargeError as error:
            sending.append(asyncio.Future())
            sending[-1].set_exception(error)
    results = await asyncio.gather(*sending, return_exceptions=True)
    for result in results:
        if isinstance(result, Exception) and type(result) is not MessageSizeTooLargeError:
            raise result
    return [index for index, result in enumerate(results) if isinstance(result, Exception)]


class _TopicWriter:
    def __init__(self, settings: KafkaSettings, setting: str) -> None:
        self._settings = settings
        self._topic: str = getattr(settings, setting)
        self._subject = f"Cannot write to `{setting}` {self._topic}"
        self._producer: Any = None

    async def write(self, messages: Sequence[TopicRecord]) -> list[int]:
        """Write them, and give the indexes of those that are too large. Raises `OutputError`."""
        try:
            async with asyncio.timeout(SEND_SECONDS):
                producer = self._producer or await self._start()
                return await send_records(producer, self._topic, messages)
        except (KafkaError, OSError, UserError) as error:
            await self.close()
            cause = await explain_failure(self._settings, error)
            raise OutputError(f"{self._subject}: {cause}") from None

    async def _start(self) -> Any:
        self._producer = create_client(AIOKafkaProducer, self._settings, acks="all")
        await self._producer.start()
        # Naming a topic that is not there could create it, hiding a typo.
        if self._topic not in (await self._producer.client.fetch_all_metadata()).topics():
            await self.close()
            raise OutputError(f"{self._subject}: create the topic, and grant Write on it.")
        return self._producer

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            await stop_client(producer)


class DeadLetters:
    """Writes rejected records. Where no text is kept, only headers say where the original is."""

    def __init__(self, settings: KafkaSettings, redactors: Redactors, counter: Counter) -> None:
        self._writer = _TopicWriter(settings, "dead_letter_topic")
        self._redactors = redactors
        self._sent = counter.labels("dead_letter_topic", "sent")
        self._dropped = counter.labels("dead_letter_topic", "dropped")
        self._backoff_until = 0.0
        self._outage = Outage("The dead-letter topic is working again.")

    async def write(self, rejected: Sequence[tuple[Any, Reject]]) -> None:
        """Write or drop them. After a failure it backs off, so good records keep their pace."""
        lost = len(rejected)
        if time.monotonic() >= self._backoff_until:
            try:
                lost = await self._write(rejected)
                self._outage.ended()
            except OutputError as error:
                self._outage.failed(f"{error} Until then, rejects are only counted and stored.")
                self._backoff_until = time.monotonic() + _BACKOFF_SECONDS
        self._sent.inc(len(rejected) - lost)
        self._dropped.inc(lost)

    async def close(self) -> None:
        await self._writer.close()

    async def _write(self, rejected: Sequence[tuple[Any, Reject]]) -> int:
        def redacted(record: Any, reject: Reject) -> TopicRecord:
            return _letter(record, reject, self._redactors.of_payload(record.value or b""))

        letters = await asyncio.to_thread(lambda: [redacted(*one) for one in rejected])
        too_large = await self._writer.write(letters)
        return len(await self._writer.write([_letter(*rejected[i], None) for i in too_large]))


def _letter(record: Any, reject: Reject, redactor: Redactor | None) -> TopicRecord:
    key, value, state = None, b"", "omitted"
    if redactor is not None and len(record.value or b"") <= _LARGEST_VALUE:
        key = record.key and _redact(record.key, redactor, reject.position)
        value = _redact(record.value or b"", redactor, reject.position)
        state = "original" if value == (record.value or b"") else "redacted"
    facts = {
        "reason": reject.reason.value,
        "cause": reject.cause,
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
        "value": state,
    }
    headers = [(f"rag-monitor-{name}", str(fact).encode()) for name, fact in facts.items()]
    return TopicRecord(key, value, headers)


def _redact(payload: bytes, redactor: Redactor, scope: str) -> bytes:
    """The payload redacted, or byte for byte if it has nothing to redact."""
    # A stand-in for a byte that is not UTF-8 would split an address or a number, and hide it.
    text = payload.decode(errors="ignore")
    redacted = redactor.redact(text, scope)
    return payload if redacted == text else redacted.encode()


class ScoresTopic:
    name = "scores_topic"

    def __init__(self, settings: KafkaSettings) -> None:
        self._writer = _TopicWriter(settings, self.name)

    def wants(self, job: Job) -> bool:
        return True

    async def send(self, results: ScoredJobs) -> None:
        records = []
        for job, score in results:
            record = _describe(job) | score.to_record()
            for claim in record["claims"]:
                del claim["text"]  # Erasure and retention cannot reach a topic.
            records.append(record)
        if too_large := await self._writer.write([_score_message(record) for record in records]):
            shortened = [_score_message(records[index] | {"claims": None}) for index in too_large]
            if await self._writer.write(shortened):
                message = "`scores_topic` refuses scores as too large. Raise its max.message.bytes."
                raise OutputError(message, can_retry=False)

    async def close(self) -> None:
        await self._writer.close()


def _describe(job: Job) -> dict[str, Any]:
    return {
        "id": job.event_id,
        "service": job.service,
        "timestamp": format_time(job.event_time),
        "purpose": job.purpose.value,
        "inclusion": job.inclusion,
        "backfill": job.backfill,
        "labels": job.labels,
        "trace_id": job.trace_id,
    }


def _score_message(record: dict[str, Any]) -> TopicRecord:
    value = orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY)
    return TopicRecord(f"{record['service']}/{record['id']}".encode(), value)
