"""GenAI messages that come as OTLP log records, each read as a child of the span that it names."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError, Reason
from monitor.events.traces import wire
from monitor.events.traces.wire import Attributes, RawSpan

_NAMES = ("gen_ai.client.inference.operation.details", "gen_ai.user.message", "gen_ai.choice")


class _Record(NamedTuple):
    name: Any
    trace_id: str
    span_id: str
    time_ns: int
    attributes: Attributes
    body: Any
    resource: Attributes


def read_messages(payload: bytes, is_json: bool) -> list[RawSpan]:
    """Other records are passed over. Raises `BadEventError` if the whole cannot be read."""
    messages = []
    for record in (_json_records if is_json else _protobuf_records)(payload):
        name = record.name or record.attributes.get("event.name")
        if name not in _NAMES or not record.trace_id.strip("0"):
            continue
        event = record.attributes | (record.body if isinstance(record.body, dict) else {})
        # A record has no id. This one is the same when it is sent again.
        identity = ascii((record.span_id, name, record.time_ns, event)).encode()
        messages.append(
            RawSpan(
                record.trace_id,
                blake2b(identity, digest_size=8).hexdigest(),
                record.span_id,
                record.time_ns,
                record.time_ns,
                is_root=False,
                failed=False,
                lost_attributes=False,
                attributes={},
                events=[(name, event)],
                resource=record.resource,
            )
        )
    return messages


def _protobuf_records(payload: bytes) -> Iterator[_Record]:
    try:
        request = ExportLogsServiceRequest.FromString(payload)
    except DecodeError:
        cause = "not an OTLP log export in protobuf"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause) from None
    for group in request.resource_logs:
        resource = wire.protobuf_attributes(group.resource.attributes)
        for record in (record for scoped in group.scope_logs for record in scoped.log_records):
            yield _Record(
                record.event_name,
                record.trace_id.hex(),
                record.span_id.hex(),
                record.time_unix_nano or record.observed_time_unix_nano,
                wire.protobuf_attributes(record.attributes),
                wire.protobuf_value(record.body),
                resource,
            )


def _json_records(payload: bytes) -> Iterator[_Record]:
    request = parse_json(payload)
    if not isinstance(request, dict):
        cause = "not an OTLP log export, which is an object with `resourceLogs`"
        raise BadEventError(Reason.WRONG_SHAPE, cause)
    for group in wire.json_objects(request, "resourceLogs"):
        resource = wire.json_attributes(wire.json_object(group, "resource"))
        for scoped in wire.json_objects(group, "scopeLogs"):
            for record in wire.json_objects(scoped, "logRecords"):
                yield _Record(
                    record.get("eventName"),
                    wire.json_id(record.get("traceId")),
                    wire.json_id(record.get("spanId")),
                    wire.json_integer(record.get("timeUnixNano"))
                    or wire.json_integer(record.get("observedTimeUnixNano")),
                    wire.json_attributes(record),
                    wire.json_value(wire.json_object(record, "body")),
                    resource,
                )
