"""What every connection to Kafka shares."""

import asyncio
from contextlib import suppress
from typing import Any

from monitor.errors import UserError
from monitor.sources.kafka_settings import KafkaSettings

_STOP_SECONDS = 3.0


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """Arguments for aiokafka's consumer, producer and admin client alike."""
    brokers = [broker.strip() for broker in (settings.kafka or "").split(",")]
    for broker in brokers:
        host, _, port = broker.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise UserError(f"--kafka must be HOST:PORT, such as localhost:9092, not {broker!r}.")
    return {"bootstrap_servers": brokers, "client_id": "rag-monitor", "request_timeout_ms": 15_000}


async def stop_client(client: Any) -> None:
    """aiokafka's own stop can wait for ever on a broker that is gone, or raise a cancellation."""
    stopping = asyncio.ensure_future(client.stop())
    await asyncio.wait([stopping], timeout=_STOP_SECONDS)
    if not stopping.cancel():
        with suppress(Exception, asyncio.CancelledError):
            stopping.result()
