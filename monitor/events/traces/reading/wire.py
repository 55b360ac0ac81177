"""An OTLP export request in either encoding, read into plain values."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError, Reason

Attributes = dict[str, Any]

_REMOTE_PARENT = 0x300  # Both "it is known whether the parent is remote" and "it is".
# Older SDKs set no flags, but a server or a consumer is where a request enters a service.
_ENTRY_KINDS = (Span.SPAN_KIND_SERVER, Span.SPAN_KIND_CONSUMER)
_ID_KEYS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}
_BASE64 = re.compile(r"(?:[\w+/-]{4})*[\w+/-]{2}[\w+/=-]=", re.ASCII)
OWN_SCOPE = "rag-monitor"
# A span with no attribute under these names is none of ours, and its values are never read.
_PREFIXES = (
    *("gen_ai.", "openinference.", "llm.", "retrieval.", "reranker.", "traceloop."),
    *("ai.", "langfuse.", "gcp.vertex.agent.", "haystack.", "rag."),
)
SEARCH_HIT = "db.query.result"  # The name of a vector store's event for each document.
EVALUATION = "gen_ai.evaluation.result"


@dataclass(slots=True)
class RawSpan:
    """A span as it was sent. Its hex ids are not checked yet, and its strings may hold NUL."""

    trace_id: str
    span_id: str
    parent_id: str
    start_ns: int
    end_ns: int
    resource: Attributes
    events: list[tuple[str, Attributes]]
    attributes: Attributes = field(default_factory=dict)
    is_root: bool = False
    failed: bool = False
    lost_attributes: bool = False  # The SDK's limit on attributes pushed some out.
    name: str = ""


def parse_request(request: Any, payload: bytes, is_json: bool) -> Any:
    """Fill an empty export request from `payload`. Raises `BadEventError` if it is none."""
    try:
        if not is_json:
            return request.FromString(payload)
        data = parse_json(payload)
        # Unknown keys are to be ignored, but these show a sender that would lose everything.
        if not isinstance(data, dict) or data.keys() & {"traceId", "answer"}:
            raise ParseError
        _ids_to_base64(data)
        return ParseDict(data, request, ignore_unknown_fields=True)
    except DecodeError:
        cause = "not an OTLP export in protobuf; Jaeger and Zipkin encodings are not read"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause) from None
    except ParseError as error:
        # Only the names of fields are taken from its message, which goes on to quote the value.
        steps = re.match(r"(?:Failed to parse \w+ field: )*", str(error))
        path = ".".join(re.findall(r"(\w+) field: ", steps[0] if steps else ""))
        wanted = f"an object with `{request.DESCRIPTOR.fields[0].json_name}`"
        fault = f"`{path}` has a value of the wrong type" if path else f"it must be {wanted}"
        raise BadEventError(Reason.WRONG_SHAPE, f"not an OTLP export: {fault}") from None


def _ids_to_base64(message: dict[str, Any]) -> None:
    """OTLP's JSON has ids in hex, where protobuf's parser expects base64."""
    for key, value in message.items():
        # A stock encoder writes base64 already, which its padding tells from hex.
        if key in _ID_KEYS and isinstance(value, str) and not _BASE64.fullmatch(value):
            try:
                message[key] = base64.b64encode(bytes.fromhex(value)).decode()
            except ValueError:
                message[key] = "/w=="  # One byte, so that only this span is rejected.
        elif isinstance(value, list) and key != "attributes":
            for item in value:
                if isinstance(item, dict):
                    _ids_to_base64(item)


def read_spans(payload: bytes, is_json: bool) -> list[RawSpan]:
    """The spans that may matter. Raises `BadEventError` if the whole cannot be read."""
    spans: list[RawSpan] = []
    for group in parse_request(ExportTraceServiceRequest(), payload, is_json).resource_spans:
        resource = read_attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            if scoped.scope.name != OWN_SCOPE:
                spans += filter(None, (_read_span(span, resource) for span in scoped.spans))
    return spans


def _read_span(span: Any, resource: Attributes) -> RawSpan | None:
    is_remote = span.flags & _REMOTE_PARENT == _REMOTE_PARENT
    is_root = not any(span.parent_span_id) or is_remote or span.kind in _ENTRY_KINDS
    if not (
        is_root
        or any(pair.key.startswith(_PREFIXES) for pair in span.attributes)
        or any(event.name in (SEARCH_HIT, EVALUATION) for event in span.events)
    ):
        return None
    return RawSpan(
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_span_id.hex(),
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        resource,
        [(event.name, read_attributes(event.attributes)) for event in span.events],
        read_attributes(span.attributes),
        is_root,
        failed=span.status.code == Status.STATUS_CODE_ERROR,
        lost_attributes=span.dropped_attributes_count > 0,
        name=span.name,
    )


def read_attributes(pairs: Any) -> Attributes:
    attributes = {}
    for pair in pairs:
        if not (key := pair.key).endswith(".embedding.vector"):
            attributes[key] = (value := pair.value).string_value or read_value(value)
    return attributes


def read_value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [read_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return read_attributes(value.kvlist_value.values)
    is_scalar = kind in ("string_value", "int_value", "double_value", "bool_value")
    return getattr(value, kind) if is_scalar else None
