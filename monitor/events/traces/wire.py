"""OTLP's two encodings of an export request, read into one plain form."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError, Reason

Attributes = dict[str, Any]

_REMOTE_PARENT = 0x300  # Both "it is known whether the parent is remote" and "it is".
# Older SDKs set no flags, but a server or a consumer is where a request enters a service.
_ENTRY_KINDS = (2, 5, "SPAN_KIND_SERVER", "SPAN_KIND_CONSUMER")
_ERROR_CODES = (2, "STATUS_CODE_ERROR")
_HEX = re.compile(r"[0-9a-fA-F]*")
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_OWN_SCOPE = "rag-monitor"
# A span with no attribute under these names is none of ours, and its values are never read.
_PREFIXES = ("gen_ai.", "openinference.", "llm.", "retrieval.", "reranker.", "traceloop.")
_ALSO_WANTED = ("db.query.result",)


@dataclass(slots=True)
class RawSpan:
    """Ids are lower-case hex, but not checked yet. Strings may still hold NUL."""

    trace_id: str
    span_id: str
    parent_id: str
    start_ns: int
    end_ns: int
    is_root: bool
    failed: bool
    lost_attributes: bool  # The SDK's limit on attributes pushed some out.
    attributes: Attributes
    events: list[tuple[str, Attributes]]
    resource: Attributes


def read_protobuf(payload: bytes) -> list[RawSpan]:
    """The spans that may matter. Raises `BadEventError` if the whole cannot be read."""
    try:
        request = ExportTraceServiceRequest.FromString(payload)
    except DecodeError:
        cause = "not an OTLP trace export in protobuf; Jaeger and Zipkin encodings are not read"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause) from None
    spans: list[RawSpan] = []
    for group in request.resource_spans:
        resource = protobuf_attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            if scoped.scope.name != _OWN_SCOPE:
                spans += filter(None, (_protobuf_span(span, resource) for span in scoped.spans))
    return spans


def _protobuf_span(span: Any, resource: Attributes) -> RawSpan | None:
    parent_id = span.parent_span_id.hex()
    is_root = _is_root(parent_id, span.flags, span.kind)
    keys = [pair.key for pair in span.attributes]
    if not (is_root or _is_ours(keys, [event.name for event in span.events])):
        return None
    return RawSpan(
        span.trace_id.hex(),
        span.span_id.hex(),
        parent_id,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        is_root,
        span.status.code in _ERROR_CODES,
        span.dropped_attributes_count > 0,
        protobuf_attributes(span.attributes),
        [(event.name, protobuf_attributes(event.attributes)) for event in span.events],
        resource,
    )


def protobuf_attributes(pairs: Any) -> Attributes:
    return {pair.key: protobuf_value(pair.value) for pair in pairs if not _is_vector(pair.key)}


def protobuf_value(value: Any) -> Any:
    field = value.WhichOneof("value")
    if field == "array_value":
        return [protobuf_value(item) for item in value.array_value.values]
    if field == "kvlist_value":
        return protobuf_attributes(value.kvlist_value.values)
    is_scalar = field in ("string_value", "int_value", "double_value", "bool_value")
    return getattr(value, field) if is_scalar else None


def read_json(payload: bytes) -> list[RawSpan]:
    """As `read_protobuf`. A stock protobuf parser would take the hex ids for base64."""
    request = parse_json(payload)
    # Unknown keys are to be ignored, but these alone show a sender that would lose everything.
    if not isinstance(request, dict) or (
        "resourceSpans" not in request and request.keys() & {"resource_spans", "traceId", "answer"}
    ):
        cause = "not an OTLP trace export, which is an object with `resourceSpans`"
        raise BadEventError(Reason.WRONG_SHAPE, cause)
    spans: list[RawSpan] = []
    for group in json_objects(request, "resourceSpans"):
        resource = json_attributes(json_object(group, "resource"))
        for scoped in json_objects(group, "scopeSpans"):
            if json_object(scoped, "scope").get("name") != _OWN_SCOPE:
                found = (_json_span(span, resource) for span in json_objects(scoped, "spans"))
                spans += filter(None, found)
    return spans


def _json_span(span: dict[str, Any], resource: Attributes) -> RawSpan | None:
    parent_id = json_id(span.get("parentSpanId"))
    is_root = _is_root(parent_id, json_integer(span.get("flags")), span.get("kind"))
    keys = [str(pair.get("key")) for pair in json_objects(span, "attributes")]
    events = [(str(event.get("name")), event) for event in json_objects(span, "events")]
    if not (is_root or _is_ours(keys, [name for name, _ in events])):
        return None
    return RawSpan(
        json_id(span.get("traceId")),
        json_id(span.get("spanId")),
        parent_id,
        json_integer(span.get("startTimeUnixNano")),
        json_integer(span.get("endTimeUnixNano")),
        is_root,
        json_object(span, "status").get("code") in _ERROR_CODES,
        json_integer(span.get("droppedAttributesCount")) > 0,
        json_attributes(span),
        [(name, json_attributes(event)) for name, event in events],
        resource,
    )


def json_object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    if not isinstance(value, dict | None):
        raise BadEventError(Reason.WRONG_SHAPE, f"`{key}` must be an object")
    return value or {}


def json_objects(parent: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    items = parent.get(key)
    if items is None:
        return
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise BadEventError(Reason.WRONG_SHAPE, f"`{key}` must be a list of objects")
    yield from items


def json_attributes(parent: dict[str, Any], key: str = "attributes") -> Attributes:
    return {
        name: json_value(json_object(pair, "value"))
        for pair in json_objects(parent, key)
        if not _is_vector(name := str(pair.get("key")))
    }


def json_value(value: dict[str, Any]) -> Any:
    if "arrayValue" in value:
        return [
            json_value(item) for item in json_objects(json_object(value, "arrayValue"), "values")
        ]
    if "kvlistValue" in value:
        return json_attributes(json_object(value, "kvlistValue"), "values")
    if "intValue" in value:
        return json_integer(value["intValue"])
    return next((value[k] for k in ("stringValue", "doubleValue", "boolValue") if k in value), None)


def json_integer(value: Any) -> int:
    if isinstance(value, str) and _INTEGER.fullmatch(value):
        return int(value)
    return int(value) if type(value) in (int, float) and abs(value) < 2**64 else 0


def json_id(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    if _HEX.fullmatch(value):
        return value.lower()
    try:  # What a stock protobuf encoder writes. Its padding keeps it from looking like hex.
        return base64.b64decode(value, validate=True).hex()
    except ValueError:
        return "invalid"


def _is_root(parent_id: str, flags: int, kind: Any) -> bool:
    is_remote = flags & _REMOTE_PARENT == _REMOTE_PARENT
    return not parent_id.strip("0") or is_remote or kind in _ENTRY_KINDS


def _is_ours(keys: list[str], event_names: list[str]) -> bool:
    return any(key.startswith(_PREFIXES) for key in keys) or any(
        name in _ALSO_WANTED for name in event_names
    )


def _is_vector(key: str) -> bool:
    return key.endswith(".embedding.vector")
