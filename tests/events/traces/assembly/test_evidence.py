import json

import pytest

from monitor.events.traces.outcomes import TraceOutcome
from tests.support.events import CONTEXT
from tests.support.spans import (
    ANSWER,
    KIND,
    QUERY,
    assemble,
    chat,
    message,
    rag_trace,
    span,
    texts_of,
)

RETRIEVER, LLM, ROOT = rag_trace()
RECORD = {"ticket": "T-88", "refundable": False, "fee": -2.5}
JSON = json.dumps(RECORD)
TEXT_PART = {"type": "text", "text": JSON}
OTHER = "Returns are free within 30 days."


def _tool(result, name="lookup", times=(100, 300)):
    text = result if isinstance(result, str) else json.dumps(result)
    return span(5, 1, *times, {KIND: "TOOL", "tool.name": name, "output.value": text})


def _response(result, call_id="c1"):
    return message("tool", {"type": "tool_call_response", "id": call_id, "response": result})


def _call_after(*results):
    inputs = {"gen_ai.input.messages": json.dumps([message("user", QUERY), *results])}
    return span(3, 1, 400, 1900, chat(ANSWER) | inputs)


@pytest.mark.parametrize(
    "wrapped",
    [
        RECORD,
        json.dumps(JSON),
        str(RECORD),
        {"type": "tool", "data": {"content": JSON, "tool_call_id": "c1", "artifact": [1]}},
        {"output": {"lc": 1, "kwargs": {"type": "tool", "content": [TEXT_PART]}}, "kwargs": {}},
        f"content={JSON!r} name='lookup' tool_call_id='c1'",
        {"update": {"messages": [{"role": "tool", "content": JSON}]}, "goto": []},
        {"blocks": [{"text": str(RECORD)}], "tool_name": "t", "raw_output": 1, "is_error": False},
        {"content": [TEXT_PART, {"type": "image", "data": "AAAA"}], "isError": False},
        {"content": [], "structuredContent": RECORD},
        {"content": [{"type": "resource", "resource": {"uri": "kb://1", "text": JSON}}]},
        f"meta=None content=[TextContent(type='text', text={JSON!r})] isError=False",
        {"type": "json", "value": RECORD},
        {"result": {"content": [TEXT_PART]}},
    ],
)
def test_a_tools_json_comes_out_of_its_wrappers(wrapped):
    assert texts_of(assemble(_tool(wrapped), LLM, ROOT)[0]) == [JSON]


@pytest.mark.parametrize(
    "data",
    [
        {"title": "K2 kettle", "content": "Two years."},
        {"result": 42},
        {"type": "tool", "price": 12},
        {"type": "image", "width": 800},
        {"id": 7, "name": "Ann", "response": "Declined", "note": "Away"},
        {"content": ["tea", "cups"], "weight": 3},
        [{"sku": 1, "stock": 3}, {"sku": 2, "stock": 0}],
        ["red", "blue"],
    ],
)
def test_a_tools_own_data_loses_no_field(data):
    assert texts_of(assemble(_tool(data), LLM, ROOT)[0]) == [json.dumps(data)]


@pytest.mark.parametrize(
    "found",
    [
        [CONTEXT, OTHER],
        {"results": [{"text": CONTEXT, "score": 0.9}, {"text": OTHER}]},
        [[{"page_content": text, "metadata": {}}, 0.5] for text in (CONTEXT, OTHER)],
        f"[Document(metadata={{}}, page_content={CONTEXT!r}), Document(page_content={OTHER!r})]",
    ],
)
def test_a_tools_passages_are_a_context_each(found):
    assert texts_of(assemble(_tool(found), LLM, ROOT)[0]) == [CONTEXT, OTHER]


def test_a_tools_hits_keep_their_ids_and_lose_no_field():
    hits = [
        {"id": "kb-1", "title": "Warranty", "text": CONTEXT, "score": 0.9},
        {"id": 2, "url": "https://example.com/returns", "content": OTHER},
    ]
    contexts = assemble(_tool({"results": hits}), LLM, ROOT)[0].content.contexts
    assert [(one.id, one.score) for one in contexts] == [("kb-1", 0.9), ("2", None)]
    assert [json.loads(one.text) for one in contexts] == hits


@pytest.mark.parametrize("nothing", ["[]", {"content": [TEXT_PART], "isError": True}])
def test_a_tool_that_found_nothing_is_an_empty_retrieval(nothing):
    exchange, result = assemble(_tool(nothing), LLM, ROOT, contexts_from_prompt=True)
    assert (result, texts_of(exchange), exchange.contexts_unknown) == ("complete", [], False)


@pytest.mark.parametrize(
    "tool", [_tool(ANSWER, "send_reply", (1950, 1990)), _tool({"assistant": "b"}, "transfer_to_b")]
)
def test_a_tool_that_sends_the_answer_or_hands_over_is_no_retrieval(tool):
    exchange, result = assemble(tool, LLM, ROOT)
    assert (result, exchange.contexts_unknown) == (TraceOutcome.NO_RETRIEVAL, True)
    assert (exchange.content.answer, texts_of(exchange)) == (ANSWER, [])


@pytest.mark.parametrize(
    "beside",
    [[], [_tool(CONTEXT)], [span(5, 1, 100, 300, {KIND: "TOOL"})], [RETRIEVER]],
    ids=["alone", "its span", "a span without text", "a retriever"],
)
def test_a_result_in_the_messages_counts_once(beside):
    assert texts_of(assemble(*beside, _call_after(_response(CONTEXT)), ROOT)[0]) == [CONTEXT]


def test_a_result_in_the_messages_does_not_hide_that_another_source_lacks_its_text():
    bare = span(2, 1, 0, 9, {KIND: "RETRIEVER", "retrieval.documents.0.document.id": "kb-7"})
    clock = _tool("It is noon.")
    _, result = assemble(bare, clock, _call_after(_response("It is noon.")), ROOT)
    assert result == TraceOutcome.NO_DOCUMENT_TEXT


def test_a_tool_gives_the_text_that_the_retriever_inside_it_lacks():
    bare = span(2, 5, 110, 290, {KIND: "RETRIEVER", "retrieval.documents.0.document.id": "kb-7"})
    assert texts_of(assemble(bare, _tool(CONTEXT), LLM, ROOT)[0]) == [CONTEXT]


def test_an_earlier_turns_result_counts_beside_this_turns():
    earlier = [message("user", "Returns?"), _response(OTHER), message("assistant", "Free.")]
    exchange, _ = assemble(
        _tool(CONTEXT), span(3, 1, 400, 900, chat(ANSWER, earlier=earlier)), ROOT
    )
    assert texts_of(exchange) == [CONTEXT, OTHER]
    assert [turn.text for turn in exchange.content.history] == ["Returns?", "Free."]


def _node(output, name="node"):
    return span(6, 1, 100, 350, {KIND: "CHAIN", "output.value": json.dumps(output)}, name=name)


@pytest.mark.parametrize(
    ("node", "result", "texts"),
    [
        (_node({"hits": [{"page_content": CONTEXT}]}), "complete", [CONTEXT]),
        (_node({"documents": [CONTEXT, OTHER]}), "complete", [CONTEXT, OTHER]),
        (_node({"context": CONTEXT, "step": 2}), "complete", [CONTEXT]),
        (_node([CONTEXT], "retrieve_passages"), "complete", [CONTEXT]),
        (_node({"documents": []}), "complete", []),
        (_node({"documents": ["kb-7.pdf"], "context": "mobile"}), "no_retrieval", []),
        (_node(["kettle warranty", "kettle cover"], "expand"), "no_retrieval", []),
    ],
)
def test_a_nodes_documents_count(node, result, texts):
    exchange, found = assemble(node, LLM, ROOT)
    assert (found, texts_of(exchange)) == (result, texts)


def test_beside_a_retriever_a_nodes_documents_count_if_the_model_got_them():
    node = _node({"documents": [CONTEXT, OTHER, "This one was filtered out."]})
    call = span(3, 1, 400, 900, chat(ANSWER, system=f"{[CONTEXT, OTHER]}"))
    assert texts_of(assemble(RETRIEVER, node, call, ROOT)[0]) == [CONTEXT, OTHER]
