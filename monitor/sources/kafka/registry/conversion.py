"""Turning Avro and Protobuf records into JSON ones, which are then read like any other."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import orjson

from monitor.errors import UserError, require_extra
from monitor.events.bounds.json_text import check_values
from monitor.events.limits import MAX_NESTING
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.pipeline.decoding_thread import in_thread
from monitor.sources.kafka.records import position_of
from monitor.sources.kafka.registry.client import (
    RegisteredSchema,
    RegistryClient,
    RegistryUnavailableError,
    UnknownSchemaError,
    connect,
)
from monitor.sources.kafka.registry.framing import SCHEMA_HEADER, Frame, SchemaId, read_frame
from monitor.sources.kafka.registry.protobuf import ProtobufReader
from monitor.sources.kafka.settings import KafkaSettings

Reader = Callable[[bytes], Any]

_KEPT_SCHEMAS = 1000
_REQUESTS_AT_ONCE = 16
# For how long a record's schema may be missing, since a registry's replica can be behind.
_NEW_SCHEMA_SECONDS = 10.0


class RecordConverter:
    """Asks the registry once for each schema, so an outage holds up only records of a new one."""

    def __init__(self, settings: KafkaSettings, max_size: int) -> None:
        self._settings = settings
        self._max_size = max_size
        self._readers: dict[SchemaId, Reader] = {}

    async def to_json(self, records: Sequence[Any], now: float) -> tuple[list[Any], list[Reject]]:
        """The records, with JSON for each framed value, and a reject for each that has none.

        After `RegistryUnavailableError`, none of them is at fault: call it again.
        """
        frames = [_binary_frame(record) for record in records]
        if not any(frames):
            return list(records), []
        faults = await self._load({frame.schema_id for frame in frames if frame})
        for record, frame in zip(records, frames, strict=True):
            is_unknown = frame and isinstance(faults.get(frame.schema_id), UnknownSchemaError)
            if frame and is_unknown and abs(now - record.timestamp / 1000) < _NEW_SCHEMA_SECONDS:
                raise RegistryUnavailableError(f"it does not have schema {frame.schema_id} yet.")
        return await in_thread(partial(self._convert_all, records, frames, faults))

    async def _load(self, wanted: set[SchemaId]) -> dict[SchemaId, Exception]:
        """Make a reader for each schema that has none. Gives the faults of those that cannot."""
        faults: dict[SchemaId, Exception] = {}
        if len(self._readers) > _KEPT_SCHEMAS:
            self._readers = {key: self._readers[key] for key in wanted & self._readers.keys()}
        if not (missing := list(wanted - self._readers.keys())):
            return faults
        try:
            async with connect(self._settings) as registry:
                for start in range(0, len(missing), _REQUESTS_AT_ONCE):
                    part = missing[start : start + _REQUESTS_AT_ONCE]
                    loading = (_load_reader(registry, schema_id) for schema_id in part)
                    results = await asyncio.gather(*loading, return_exceptions=True)
                    for schema_id, result in zip(part, results, strict=True):
                        if isinstance(result, UnknownSchemaError | BadEventError):
                            faults[schema_id] = result
                        elif isinstance(result, BaseException):
                            raise result
                        else:
                            self._readers[schema_id] = result
        except UserError as error:  # A certificate that has gone from the disk.
            raise RegistryUnavailableError(str(error)) from None
        return faults

    def _convert_all(
        self,
        records: Sequence[Any],
        frames: Sequence[Frame | None],
        faults: dict[SchemaId, Exception],
    ) -> tuple[list[Any], list[Reject]]:
        converted, rejects = [], []
        for record, frame in zip(records, frames, strict=True):
            try:
                if frame is not None:
                    value = self._convert(frame, faults.get(frame.schema_id))
                    headers = [header for header in record.headers if header[0] != SCHEMA_HEADER]
                    record = replace(record, value=value, headers=headers)
                converted.append(record)
            except BadEventError as error:
                rejects.append(Reject(position_of(record), error.reason, str(error), record.value))
        return converted, rejects

    def _convert(self, frame: Frame, fault: Exception | None) -> bytes:
        schema = f"schema {frame.schema_id}"
        if isinstance(fault, UnknownSchemaError):
            cause = f"the registry lacks {schema}, or one that it refers to; is it the producer's?"
            raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause)
        if fault is not None:
            raise BadEventError(Reason.UNSUPPORTED_FORMAT, f"{schema} {fault}")
        if (size := len(frame.payload)) > self._max_size:
            cause = f"{size:,} bytes is over `max_event_size` ({self._max_size:,})"
            raise BadEventError(Reason.TOO_LARGE, cause)
        try:
            value = self._readers[frame.schema_id](frame.payload)
            if isinstance(value, str):  # A schema that only wraps JSON.
                return value.encode()
            return value if isinstance(value, bytes) else orjson.dumps(value, _to_plain)
        except BadEventError:
            raise
        except (RecursionError, orjson.JSONEncodeError):
            cause = f"the value nests more than {MAX_NESTING} levels deep"
            raise BadEventError(Reason.TOO_LARGE, cause) from None
        except Exception as error:  # Bad bytes raise many kinds, whose messages can quote them.
            cause = f"the value does not fit {schema} ({type(error).__name__})"
            raise BadEventError(Reason.BAD_VALUE, cause) from None


def create_converter(settings: KafkaSettings, max_size: int) -> RecordConverter | None:
    """The converter, if there is a registry. Raises `UserError` without the extra."""
    if settings.schema_registry_url is None:
        return None
    require_extra("schema-registry", module="fastavro", needed_by="`schema_registry_url`")
    return RecordConverter(settings, max_size)


def _binary_frame(record: Any) -> Frame | None:
    """The record's frame, unless JSON is in it, which needs no schema."""
    frame = read_frame(record)
    if frame is None or not frame.payload.startswith(b"{"):
        return frame
    try:
        check_values(frame.payload)
        orjson.loads(frame.payload)
    except (BadEventError, orjson.JSONDecodeError):
        return frame
    return None


async def _load_reader(registry: RegistryClient, schema_id: SchemaId) -> Reader:
    kind = "ids" if isinstance(schema_id, int) else "guids"
    return _build_reader(*await registry.fetch(f"schemas/{kind}/{schema_id}"))


def _build_reader(schema: RegisteredSchema, imports: dict[str, str]) -> Reader:
    """Raises a `BadEventError` whose message goes on from "schema 7"."""
    if schema.format == "JSON":
        return bytes
    if schema.format not in ("AVRO", "PROTOBUF"):
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, "is not Avro, Protobuf or JSON")
    if schema.format == "PROTOBUF" and "{" in schema.text:
        cause = "came as .proto text; use a registry that supports `format=serialized`"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause)
    from monitor.sources.kafka.registry.avro import AvroReader

    try:
        return (AvroReader if schema.format == "AVRO" else ProtobufReader)(schema.text, imports)
    except Exception as error:  # A schema holds no users' text.
        cause = f"is not valid {schema.format.title()} ({type(error).__name__}: {error!s:.200})"
        raise BadEventError(Reason.UNSUPPORTED_FORMAT, cause) from None


def _to_plain(value: Any) -> Any:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    return float(value) if isinstance(value, Decimal) else str(value)
