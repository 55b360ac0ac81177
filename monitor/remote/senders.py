"""The two ways to send events to a running service."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, UnknownTopicOrPartitionError

from monitor.errors import UserError
from monitor.remote.calls import base_url, call, cause_in, open_session
from monitor.settings import Settings
from monitor.sinks.kafka import TopicRecord, send_records
from monitor.sources.kafka.clients import create_client, stop_client
from monitor.sources.kafka.failures import explain_failure

_MAX_ATTEMPTS = 30


@dataclass(frozen=True)
class Outgoing:
    key: str
    payload: bytes


class HttpSender:
    def __init__(self, url: str, settings: Settings) -> None:
        self.destination = base_url(url).removesuffix("/v1/events") + "/v1/events"
        self._token = settings.ingest_token

    async def __aenter__(self) -> Self:
        self._session = open_session("application/x-ndjson", self._token)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def send(self, batch: Sequence[Outgoing]) -> dict[int, str]:
        """Send a batch and await its acknowledgement. Gives the cause for each refused index."""
        body = b"\n".join(item.payload for item in batch)
        for _ in range(_MAX_ATTEMPTS):
            status, reply = await call(self._session, "POST", self.destination, "", body)
            if status not in (408, 503):
                break
            await asyncio.sleep(2)
        if "rejected" not in reply:
            raise UserError(f"{self.destination} answered {status}. {cause_in(reply)}")
        return {reject["index"]: reject["reason"] for reject in reply["rejected"]}


class KafkaSender:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._topic = settings.topic[0]
        self.destination = f"the topic {self._topic} at {settings.kafka}"

    async def __aenter__(self) -> Self:
        self._producer = create_client(
            AIOKafkaProducer,
            self._settings,
            acks="all",
            linger_ms=5,
            max_batch_size=256 * 2**10,
            max_request_size=int(self._settings.max_event_size),
        )
        try:
            await self._producer.start()
            await self._producer.partitions_for(self._topic)
        except KafkaError as error:
            await stop_client(self._producer)
            raise await self._explain(error) from None
        return self

    async def __aexit__(self, *exception: object) -> None:
        await stop_client(self._producer)

    async def send(self, batch: Sequence[Outgoing]) -> dict[int, str]:
        records = [TopicRecord(item.key.encode(), item.payload) for item in batch]
        try:
            too_large = await send_records(self._producer, self._topic, records)
        except (KafkaError, OSError) as error:
            raise await self._explain(error) from None
        return dict.fromkeys(too_large, "too large for the topic; raise its max.message.bytes")

    async def _explain(self, error: BaseException) -> UserError:
        if isinstance(error, UnknownTopicOrPartitionError):
            return UserError(
                f"Kafka has no topic {self._topic}. Create it, or name one with --topic."
            )
        cause = await explain_failure(self._settings, error)
        return UserError(f"Cannot send to Kafka at {self._settings.kafka}: {cause}")


Sender = HttpSender | KafkaSender
