"""Reading Protobuf with the compiled schema that a registry gives."""

import base64
import importlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict

from monitor.events.bounds.protobuf_wire import check_messages

# Serializers register no reference to Google's files, or to Confluent's.
_GOOGLE_FILE = re.compile(r"(google/(?:protobuf|type|rpc|api)/\w+)\.proto")
_CONFLUENT_TYPE = re.compile(r"\.?confluent\.type\.")
_WITH_A_JSON_FORM = {f"google/protobuf/{name}.proto" for name in ("struct", "timestamp")}
_NO_CHOICE = re.compile(r"(?:.*_)?(?:UNSPECIFIED|UNKNOWN|UNDEFINED|UNSET|INVALID|NONE)", re.I)


class ProtobufReader:
    def __init__(self, text: str, imports: Mapping[str, str]) -> None:
        self._pool = descriptor_pool.DescriptorPool()  # Its own: versions of a schema share names.
        for name, imported in imports.items():
            self._add(_parse_file(name, imported))
        self._file = _parse_file("rag-monitor-value.proto", text)
        self._add(self._file)

    def __call__(self, payload: bytes) -> Any:
        """`payload` starts with the indexes that lead to its type among the schema's messages."""
        stream = iter(payload)
        indexes = [_read_index(stream) for _ in range(_read_index(stream))] or [0]
        names, messages = [self._file.package], self._file.message_type
        for index in indexes:
            names.append(messages[index].name)
            messages = messages[index].nested_type
        descriptor = self._pool.FindMessageTypeByName(".".join(names).lstrip("."))
        check_messages(message := bytes(stream), descriptor)
        return _read_message(message_factory.GetMessageClass(descriptor).FromString(message))

    def _add(self, file: Any) -> None:
        for name in file.dependency:
            if not self._has(name):
                self._add(_built_in_file(name))
        _confluent_types_as_bytes(file.message_type)
        if not self._has(file.name):
            self._pool.Add(file)

    def _has(self, name: str) -> bool:
        with suppress(KeyError):
            return bool(self._pool.FindFileByName(name))
        return False


def _parse_file(name: str, text: str) -> Any:
    file = FileDescriptorProto.FromString(base64.b64decode(text))
    file.name = name
    return file


def _built_in_file(name: str) -> Any:
    if match := _GOOGLE_FILE.fullmatch(name):
        module = importlib.import_module(f"{match[1].replace('/', '.')}_pb2")
        return FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    return FileDescriptorProto(name=name)  # Enough for a file of options, such as Confluent's.


def _confluent_types_as_bytes(messages: Any) -> None:
    """Only Confluent's own library defines its Decimal. On the wire, a message is bytes."""
    for message in messages:
        _confluent_types_as_bytes(message.nested_type)
        for field in message.field:
            if _CONFLUENT_TYPE.match(field.type_name):
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")


def _read_index(stream: Iterator[int]) -> int:
    """A zigzag varint that may not be negative."""
    number = 0
    for shift, byte in zip(range(0, 35, 7), stream, strict=False):
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            if number % 2 == 0:
                return number // 2
            break
    raise ValueError("not an index")


def _read_message(message: Any) -> Any:
    """Like protobuf's own JSON, but for long integers, durations and defaults."""
    descriptor = message.DESCRIPTOR
    if descriptor.file.name in _WITH_A_JSON_FORM:
        return MessageToDict(message)
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        return message.value
    if descriptor.full_name == "google.protobuf.Duration":
        return message.seconds + message.nanos / 1e9
    values = {field.name: _read_field(field, value) for field, value in message.ListFields()}
    for field in descriptor.fields:
        if field.name not in values and _default_is_a_value(field):
            values[field.name] = _read_item(field, field.default_value)
    return values


def _default_is_a_value(field: Any) -> bool:
    """Defaults are not sent. A 0 or "" is mostly unset, but false or an enum's DOWN is a choice."""
    if field.has_presence or field.is_repeated:
        return False
    if field.enum_type is not None:
        return not _NO_CHOICE.fullmatch(field.enum_type.values[0].name)
    return bool(field.type == field.TYPE_BOOL)


def _read_field(field: Any, value: Any) -> Any:
    if not field.is_repeated:
        return _read_item(field, value)
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        entry = field.message_type.fields_by_name["value"]
        return {str(key): _read_item(entry, value[key]) for key in value}
    return [_read_item(field, item) for item in value]


def _read_item(field: Any, value: Any) -> Any:
    if field.message_type is not None:
        return _read_message(value)
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return value
