"""A trace's ending is that of the text that the user saw, whether or not the text is kept."""

import json

import pytest

from monitor.events.traces.decoding import decode_spans
from monitor.events.traces.spans import SpanKind
from monitor.store.schema.tables import endings, texts
from tests.pipeline.drift.replicas import on_sqlite
from tests.pipeline.ingest.test_waiting_spans import Replica
from tests.support.events import CONTEXT
from tests.support.spans import ANSWER, KIND, QUERY, chat, rag_trace, span, to_protobuf

CUT = "Each kettle is covered. The one that you bought last week has a warranty of"
WHOLE, CUT_OFF, EMPTY = (False, False), (True, False), (False, True)
RETRIEVER, _, ROOT = rag_trace()
REASON = "gen_ai.response.finish_reasons"
KEPT_OR_NOT = pytest.mark.parametrize(
    "settings", [{}, {"sample_rate": 0, "feedback_window": 0}], ids=["kept", "not kept"]
)


def answering(reply, reason=None):
    attributes = chat(reply, system=f"Context:\n{CONTEXT}") | {"gen_ai.request.model": "large"}
    return span(3, 1, 400, 1500, attributes | ({REASON: [reason]} if reason else {}))


def aside(reply, user, reason="stop", **more):
    attributes = chat(reply, user) | {REASON: [reason], "gen_ai.request.model": "small"}
    return span(4, 1, 1600, 1900, attributes, **more)


def root(**attributes):
    return ROOT | {"attributes": ROOT["attributes"] | attributes}


def hidden(number, start, reason, **more):
    attributes = {"gen_ai.operation.name": "chat", REASON: [reason]}
    return span(
        number, 1, start, start + 100, attributes | {"gen_ai.request.model": "large"}, **more
    )


GRADE, TITLE = f"Grade this reply: {ANSWER}", f"Write a title for: {QUERY}"
REWRITER = span(5, 1, 10, 90, chat("kettle warranty of", "Make a query.") | {REASON: ["length"]})
CASES = {
    "a grader that gets one token": ([answering(ANSWER), aside("yes", GRADE, "length")], WHOLE),
    "a grader that says nothing": ([answering(ANSWER), aside("", GRADE, "length")], WHOLE),
    "a named critic": (
        [answering(ANSWER), aside("It is true. It also has the", ANSWER, "length", name="critic")],
        WHOLE,
    ),
    "a title after a cut answer": ([answering(ANSWER, "length"), aside("Kettles", TITLE)], CUT_OFF),
    "a title after an answer cut by its text": ([answering(CUT), aside("Kettles", TITLE)], CUT_OFF),
    "a title after no answer": ([answering(""), aside("Kettles", TITLE)], EMPTY),
    "a chain that returns the verdict": (
        [answering(CUT), aside("yes", f"Grade this reply: {CUT}"), root(**{"output.value": "yes"})],
        CUT_OFF,
    ),
    "a cut query before the answer": ([REWRITER, answering("Two years.")], WHOLE),
    "a query, then no answer": ([REWRITER, answering("", "stop")], EMPTY),
    "a printed object": ([answering(CUT), root(**{"output.value": "<generator>"})], CUT_OFF),
    "a fallback for no answer": ([answering(""), root(**{"output.value": "Try again."})], WHOLE),
    "marked as cut": ([answering(ANSWER), root(**{"rag.answer": CUT})], CUT_OFF),
    "marked as empty": ([answering(ANSWER, "stop"), root(**{"rag.answer": ""})], EMPTY),
    "marked as whole": ([answering(CUT), root(**{"rag.answer": ANSWER})], WHOLE),
    "no text recorded": (
        [hidden(3, 400, "stop"), hidden(4, 600, "length", name="judge")],
        (False, None),
    ),
}


@on_sqlite
@KEPT_OR_NOT
async def test_the_ending_and_the_model_are_those_of_the_call_that_answered(new_pipeline, settings):
    replica = Replica(new_pipeline(**settings))
    names = {f"{number:032x}": name for number, name in enumerate(CASES, 1)}
    for trace, name in names.items():
        spans = {one["number"]: one for one in (RETRIEVER, ROOT, *CASES[name][0])}
        await replica.export(*(one | {"trace": trace, "service": name} for one in spans.values()))
    await replica.wait(60)
    rows = replica.rows(endings)
    found = {names[row.event_id]: (row.truncated, row.empty) for row in rows}
    assert found == {name: ending for name, (_, ending) in CASES.items()}
    assert {row.labels["model"] for row in rows} == {"large"}
    assert "Kettles" not in {row.answer for row in replica.rows(texts)}


@on_sqlite
@KEPT_OR_NOT
@pytest.mark.parametrize(
    ("message", "reason", "ending"),
    [
        ({"content": ANSWER}, "length", CUT_OFF),
        ({"content": CUT}, "", CUT_OFF),
        ({"role": "assistant"}, "stop", EMPTY),
        ({"tool_calls": [{"id": "c", "function": {"name": "search"}}]}, "stop", None),
    ],
)
async def test_log_records_bring_the_ending_to_their_call(
    new_pipeline, settings, message, reason, ending
):
    replica = Replica(new_pipeline(**settings))
    choice = {"index": 0, "finish_reason": reason, "message": json.dumps(message)}
    said = [("gen_ai.user.message", {"content": QUERY}), ("gen_ai.choice", choice)]
    records = [span(7 + n, 3, 500, 500, {KIND: "LLM"}, events=[one]) for n, one in enumerate(said)]
    now = replica.pipeline.clock()
    decoded = decode_spans(to_protobuf(records, now), False, "here", now, 3600).spans
    for record in decoded:
        record.kind = SpanKind.MESSAGES
    await replica.joiner.submit(decoded)
    await replica.export(span(3, 1, 400, 1500, {"gen_ai.operation.name": "chat"}), ROOT)
    await replica.wait(60)
    for_drift = [row for row in replica.rows(endings) if row.drift_pending]
    assert [(row.truncated, row.empty) for row in for_drift] == [ending] * bool(ending)
