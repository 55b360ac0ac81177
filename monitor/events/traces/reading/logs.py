"""GenAI messages and evaluations in OTLP log records, each read as a child of its span."""

from collections.abc import Iterator
from hashlib import blake2b

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from monitor.events.traces.reading.texts import DETAILS_EVENT, MESSAGE_EVENTS
from monitor.events.traces.reading.wire import (
    EVALUATION,
    OWN_SCOPE,
    RawSpan,
    parse_request,
    read_attributes,
    read_value,
)

_NAMES = (DETAILS_EVENT, *MESSAGE_EVENTS)


def read_records(payload: bytes, is_json: bool) -> Iterator[RawSpan]:
    """The records that matter. Raises `BadEventError` if the whole cannot be read."""
    for group in parse_request(ExportLogsServiceRequest(), payload, is_json).resource_logs:
        resource = read_attributes(group.resource.attributes)
        others = (scoped for scoped in group.scope_logs if scoped.scope.name != OWN_SCOPE)
        for record in (record for scoped in others for record in scoped.log_records):
            event = read_attributes(record.attributes)
            name = record.event_name or event.get("event.name")
            if name != EVALUATION and (name not in _NAMES or not any(record.trace_id)):
                continue
            if isinstance(body := read_value(record.body), dict):
                event |= body
            trace_id, parent_id = record.trace_id.hex(), record.span_id.hex()
            time_ns = record.time_unix_nano or record.observed_time_unix_nano
            # A record has no id. This one is the same when it is sent again.
            identity = ascii((parent_id, name, time_ns, event)).encode()
            span_id = blake2b(identity, digest_size=8).hexdigest()
            yield RawSpan(trace_id, span_id, parent_id, time_ns, time_ns, resource, [(name, event)])
