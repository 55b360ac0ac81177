import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.events.bounds import exports
from monitor.events.bounds.json_text import array_items, check_values, object_members
from monitor.events.limits import MAX_VALUES
from monitor.events.rejects import BadEventError
from monitor.events.traces.decoding import decode_logs, decode_spans
from tests.support.spans import rag_trace, to_json, to_protobuf

TEXT = st.text('a"\\[]{},: é', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(TEXT, VALUES, max_size=4), st.sampled_from([None, 1]))
def test_the_parts_of_json_are_those_that_a_parser_finds(value, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False).encode()
    assert {json.loads(k): json.loads(text[a:b]) for k, (a, b) in object_members(text, 0)} == value
    text = json.dumps([[[[value]]], *value.values()], indent=indent).encode()
    assert [json.loads(text[a:b]) for a, b in array_items(text, 0)] == json.loads(text)


def test_values_are_counted_outside_strings_only():
    check_values(json.dumps({"csv": '1,"2",[' * MAX_VALUES}).encode())
    with pytest.raises(BadEventError, match="500,000 values"):
        check_values(json.dumps([[]] * MAX_VALUES).encode())


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize("part_size", [10, 700, 2000])
def test_the_parts_of_an_export_hold_its_spans_with_their_resources(
    monkeypatch, is_json, part_size
):
    monkeypatch.setattr(exports, "PART_SIZE", part_size)
    spans = [one for n in range(1, 9) for one in rag_trace(trace=f"{n:032x}", service=f"s{n}")]
    now = time.time()
    body = (to_json if is_json else to_protobuf)(spans, now)
    parts = list(exports.split_export(bytearray(body), is_json, False))
    decoded = [span for part in parts for span in decode_spans(part, is_json, "", now, 99).spans]
    assert len(parts) > 2 and len(decoded) == 24
    assert decoded == decode_spans(body, is_json, "", now, 99).spans
    for broken in (body[:-3], body + b"}"):
        with pytest.raises(BadEventError, match="not an OTLP export"):
            list(exports.split_export(broken, is_json, False))


def test_log_records_are_cut_too_and_keep_a_resource_that_follows_them(monkeypatch):
    monkeypatch.setattr(exports, "PART_SIZE", 100)
    now = time.time()
    record = {"traceId": "ab" * 16, "spanId": "cd" * 8, "eventName": "gen_ai.choice"}
    records = [record | {"timeUnixNano": str(int(now * 1e9) + n)} for n in range(5)]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    body = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}], "resource": resource}]}
    parts = exports.split_export(json.dumps(body).encode(), True, True)
    decoded = [decode_logs(part, True, "", now, 99).spans for part in parts]
    assert [[span.service for span in spans] for spans in decoded] == [["shop"]] * 5
