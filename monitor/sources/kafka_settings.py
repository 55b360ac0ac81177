"""Settings of the Kafka source."""

from typing import Literal

from pydantic import BaseModel, Field


class KafkaSettings(BaseModel):
    kafka: str | None = Field(
        default=None,
        description="Brokers, as `host:port,host:port`. Without it, events come by HTTP only.",
    )
    topic: list[str] = Field(default=["rag-events"], description="The topics that hold events.")
    group: str = Field(default="rag-monitor", description="The consumer group that replicas share.")
    start_from: Literal["earliest", "latest"] = Field(
        default="earliest", description="Where a new consumer group starts."
    )
