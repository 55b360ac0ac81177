"""Reading Avro with the schema that wrote it. Importing this needs the `schema-registry` extra."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import fastavro
from fastavro import _read_py
from fastavro.io.binary_decoder import BinaryDecoder

from monitor.events.limits import MAX_ITEMS
from monitor.events.rejects import BadEventError, Reason

_MAX_ITEMS_WITHOUT_BYTES = 100_000


class AvroReader:
    def __init__(self, text: str, imports: Mapping[str, str]) -> None:
        self._named: dict[str, Any] = {}
        # The same bytes. Only in a record does a union of several types keep their definitions.
        fields = [{"name": "value", "type": json.loads(text)}]
        whole = {"type": "record", "name": "RagMonitorValue", "fields": fields}
        for schema in (*map(json.loads, imports.values()), whole):
            # Registries take a default of the wrong type, and reading needs no defaults.
            self._schema = fastavro.parse_schema(schema, self._named, _ignore_default_error=True)
        self._is_bounded = self._is_bounded_by_size(self._schema, ())

    def __call__(self, payload: bytes) -> Any:
        stream = io.BytesIO(payload)
        record: Any
        if self._is_bounded and len(payload) <= MAX_ITEMS:
            record = fastavro.schemaless_reader(stream, self._schema)
        else:  # The compiled reader would overflow the stack or the memory, and end the process.
            decoder = _CountingDecoder(stream, len(payload) + _MAX_ITEMS_WITHOUT_BYTES)
            named = {"writer": self._named, "reader": {}}
            record = _read_py.read_data(decoder, self._schema, named)  # type: ignore[no-untyped-call]
        if stream.tell() < len(payload):
            raise ValueError("bytes are left over")
        return record["value"]

    def _is_bounded_by_size(self, schema: Any, within: tuple[str, ...]) -> bool:
        """False if a record can hold itself, or an array's items take no bytes."""
        if isinstance(schema, str):
            definition = self._named.get(schema, [])
            return schema not in within and self._is_bounded_by_size(definition, within)
        if isinstance(schema, list):
            return all(self._is_bounded_by_size(option, within) for option in schema)
        if "fields" in schema:
            types = [field["type"] for field in schema["fields"]]
            return self._is_bounded_by_size(types, (*within, schema["name"]))
        inner = schema.get("items") or schema.get("values") or []
        return self._is_bounded_by_size(inner, within) and not self._takes_no_bytes(inner)

    def _takes_no_bytes(self, schema: Any) -> bool:
        schema = self._named.get(schema, {"type": schema}) if isinstance(schema, str) else schema
        if isinstance(schema, list):
            return False
        if "fields" in schema:
            return all(self._takes_no_bytes(field["type"]) for field in schema["fields"])
        return bool(schema["type"] == "null" or schema.get("size") == 0)


class _CountingDecoder(BinaryDecoder):
    def __init__(self, stream: io.BytesIO, max_items: int) -> None:
        self.fo = stream
        self._max_items = max_items
        self._items = 0

    def iter_array(self) -> Iterator[None]:
        return self._counted(super().iter_array())  # type: ignore[no-untyped-call]

    def iter_map(self) -> Iterator[None]:
        return self._counted(super().iter_map())  # type: ignore[no-untyped-call]

    def _counted(self, items: Iterator[None]) -> Iterator[None]:
        for _ in items:
            self._items += 1
            if self._items > self._max_items:
                raise ValueError("too many items")
            if self._items > MAX_ITEMS:
                raise BadEventError(Reason.TOO_LARGE, f"the Avro has more than {MAX_ITEMS:,} items")
            yield
