"""Asking for topics' ids, which alone tell a topic from one that had its name before.

They come with version 10 of the metadata request. aiokafka stops at 5, so it is declared here.
"""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from aiokafka.client import ConnectionGroup
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v4
from aiokafka.protocol.types import (
    AbstractType,
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Schema,
)

from monitor.store.events.partitions import Topic

_METADATA = 3
_TEXT = CompactString("utf-8")
_NUMBERS = CompactArray(Int32)
_ID_BYTES = 16


class _TopicId(AbstractType[str | None]):  # type: ignore[misc]
    """In hexadecimal. All zeros mean none."""

    @classmethod
    def encode(cls, value: str | None) -> bytes:
        return bytes.fromhex(value) if value else bytes(_ID_BYTES)

    @classmethod
    def decode(cls, data: BytesIO) -> str | None:
        value = data.read(_ID_BYTES)
        return value.hex() if any(value) else None


_BROKERS = CompactArray(
    ("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), tagged_fields=()
)
_PARTITIONS = CompactArray(
    ("error_code", Int16),
    ("partition", Int32),
    ("leader", Int32),
    ("leader_epoch", Int32),
    ("replicas", _NUMBERS),
    ("isr", _NUMBERS),
    ("offline_replicas", _NUMBERS),
    tagged_fields=(),
)
_TOPICS = CompactArray(
    ("error_code", Int16),
    ("topic", _TEXT),
    ("topic_id", _TopicId),
    ("is_internal", Boolean),
    ("partitions", _PARTITIONS),
    ("authorized_operations", Int32),
    tagged_fields=(),
)


class _ResponseV10(Response):  # type: ignore[misc]
    API_KEY = _METADATA
    API_VERSION = 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", _BROKERS),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        ("topics", _TOPICS),
        ("authorized_operations", Int32),
        tagged_fields=(),
    )


class _RequestV10(RequestStruct):  # type: ignore[misc]
    API_KEY = _METADATA
    API_VERSION = 10
    RESPONSE_TYPE = _ResponseV10
    SCHEMA = Schema(
        ("topics", CompactArray(("topic_id", _TopicId), ("topic", _TEXT), tagged_fields=())),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        tagged_fields=(),
    )


class _MetadataRequest(Request[MetadataRequest_v4 | _RequestV10]):  # type: ignore[misc]
    API_KEY = _METADATA

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def build(self, request_struct_class: Any) -> Any:
        if request_struct_class is _RequestV10:
            return _RequestV10([(None, name) for name in self._names], False, False, False)
        return MetadataRequest_v4(self._names, False)


async def describe_topics(consumer: Any, names: Sequence[str]) -> tuple[str, dict[str, Topic]]:
    """The cluster's id, and those of the topics that exist. It creates none."""
    client = consumer._client
    # On the usual connection it would wait behind a fetch.
    reply = await client.send(
        client.get_random_node(), _MetadataRequest(names), group=ConnectionGroup.COORDINATION
    )
    fields = reply.SCHEMA.fields[reply.SCHEMA.names.index("topics")].array_of.names
    described = [dict(zip(fields, topic, strict=True)) for topic in reply.topics]
    return reply.cluster_id or "", {
        one["topic"]: Topic(one.get("topic_id"), len(one["partitions"]))
        for one in described
        if one["partitions"]
    }
