"""The text of a span, from wherever its convention puts it."""

import re
from dataclasses import dataclass, replace
from typing import Any

from monitor.events.finish_reasons import Finish
from monitor.events.messages import first_of, text_of
from monitor.events.schema import Content, Context
from monitor.events.traces.reading.chats import (
    NO_CHAT,
    Chat,
    find_answer,
    find_query,
    read_bodies,
    read_chat,
)
from monitor.events.traces.reading.conventions import INPUT, MARKS, OUTPUT
from monitor.events.traces.reading.documents import (
    find_documents,
    hands_over,
    read_documents,
    read_result,
)
from monitor.events.traces.reading.finishes import finish_in_attributes, finish_in_response
from monitor.events.traces.reading.values import (
    as_dict,
    as_list,
    flattened,
    has_key_under,
    name_of,
    structured,
)
from monitor.events.traces.reading.wire import SEARCH_HIT, Attributes, RawSpan
from monitor.events.traces.spans import NO_SIDE_TEXT, UNKNOWN_DOCUMENTS, SideText, SpanKind, Trait

DETAILS_EVENT = "gen_ai.client.inference.operation.details"
# Until version 1.37 of the GenAI conventions, each message was an event.
MESSAGE_EVENTS = {
    **{f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")},
    "gen_ai.choice": "assistant",
}

_ADK = "gcp.vertex.agent."
_TOOL_RESULT = (
    *("gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output"),
    *(*OUTPUT, f"{_ADK}tool_response", "tool_response", "haystack.agent.step.tool.output"),
)
_TOOL_NAME = (
    *("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"),
    "haystack.tool.name",
)
_STEP_NAME = ("gen_ai.agent.name", "ai.telemetry.functionId", "haystack.component.name")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SEARCH_WORDS = {"retrieve", "retriever", "retrieval", "search"}
_ASIDE_WORDS = {
    *("grade", "grader", "grading", "judge", "evaluate", "evaluator", "critic", "critique"),
    *("guard", "guardrail", "guardrails", "moderate", "moderation", "safety", "hallucination"),
    *("hallucinations", "title", "titler"),
}
_STREAM = re.compile(r"<(?:async_)?generator\b|<[\w.]*Stream")


@dataclass(frozen=True, slots=True)
class SpanText:
    content: Content
    side_text: SideText
    traits: list[Trait]
    finish: Finish | None


def read_text(span: RawSpan, kind: SpanKind) -> SpanText:
    attributes, finish = span.attributes, None
    content, side_text, traits = NO_CHAT.content, NO_SIDE_TEXT, []
    names = " ".join([span.name, *[str(attributes[k]) for k in _STEP_NAME if k in attributes]])
    words = set(map(str.lower, _WORDS.findall(names)))
    if kind in (SpanKind.LLM, SpanKind.MESSAGES):
        chat = _read_llm_call(span)
        content, side_text, finish = chat.content, chat.side_text, chat.finish
        traits = _traits_of_call(span, chat)
    elif kind in (SpanKind.RETRIEVER, SpanKind.RERANKER):
        query = first_of(attributes, "gen_ai.retrieval.query.text", "reranker.query", *INPUT)
        content = Content(find_query(query), None, _read_retrieved(span))
    elif kind == SpanKind.TOOL:
        tool = name_of(first_of(attributes, *_TOOL_NAME))
        content = Content(contexts=_read_tool_result(attributes, tool))
        traits = [Trait.HANDS_OVER] if hands_over(tool) or hands_over(span.name) else []
    elif kind not in (SpanKind.EMBEDDING, SpanKind.CHECK):
        content, traits = _read_step(span, is_search=bool(words & _SEARCH_WORDS))
    if words & _ASIDE_WORDS:
        traits.append(Trait.NAMED_AS_ASIDE)
    if has_key_under(attributes, MARKS):
        marked, own_traits = _read_marks(span)
        side_text, traits = replace(side_text, marked=marked), traits + own_traits
    return SpanText(content, side_text, traits, finish)


def _traits_of_call(span: RawSpan, chat: Chat) -> list[Trait]:
    holds = {
        Trait.CALLS_A_TOOL: chat.calls_a_tool and not chat.content.answer,
        Trait.SHOWS_PROMPT: chat.content.query,
        Trait.SHOWS_REPLY: chat.content.answer,
        Trait.SHOWS_BLANK_REPLY: chat.is_blank and not span.lost_attributes,
    }
    return [trait for trait, is_so in holds.items() if is_so]


def _read_marks(span: RawSpan) -> tuple[Content, list[Trait]]:
    query, answer, given = map(span.attributes.get, MARKS)
    if flat := flattened(span.attributes, "rag.contexts"):
        given = [item.get("", item) for item in flat.values()]
    listed = structured(given)
    contexts = read_documents(as_list(listed))
    if given is not None and (listed is None or (flat and span.lost_attributes)):
        contexts = UNKNOWN_DOCUMENTS  # They were cut off.
    # An answer that is marked as empty is one, and no other text may stand in for it.
    is_empty = isinstance(answer, str) and not answer.strip()
    marked = Content(_marked_text(query), "" if is_empty else _marked_text(answer), contexts)
    traits = [Trait.MARKED] if any(one is not None for one in (query, answer, given)) else []
    traits += [] if marked.answer is None else [Trait.MARKED_ANSWER]
    return marked, traits if given is None else [*traits, Trait.MARKED_CONTEXTS]


def _marked_text(value: Any) -> str | None:
    if isinstance(value, list):
        value = "\n".join(part for part in value if isinstance(part, str))
    return text_of(str(value) if type(value) in (int, float) else value)


def _read_step(span: RawSpan, is_search: bool) -> tuple[Content, list[Trait]]:
    """A chain's or an agent's question and answer, and the documents that pass through it."""
    attributes = span.attributes
    given, made = first_of(attributes, *INPUT), first_of(attributes, *OUTPUT)
    chat = _read_genai_chat(span).content
    found = find_documents(structured(made), is_search)
    content = Content(
        find_query(chat.query or given),  # A graph's state may be given as a message's text.
        find_answer(chat.answer or _read_vercel_answer(span) or made),
        found or find_documents(structured(given)) or (),
        chat.history,
    )
    traits = [Trait.FOUND_NOTHING] if found == () else []
    if isinstance(made, str) and content.answer is None and _STREAM.search(made):
        traits.append(Trait.STREAMS)
    return content, traits


def _read_llm_call(span: RawSpan) -> Chat:
    attributes = span.attributes
    inputs = _flat_messages(attributes, "llm.input_messages", "gen_ai.prompt")
    outputs = _flat_messages(attributes, "llm.output_messages", "gen_ai.completion")
    if span.name.startswith("haystack.") and outputs and outputs[0].get("content") == "replies":
        outputs = []  # OpenLLMetry records the keys of a generator's result, and not its text.
    for name, event in span.events:
        if role := MESSAGE_EVENTS.get(name):
            (outputs if name == "gen_ai.choice" else inputs).append(_event_message(event, role))
    request = structured(first_of(attributes, "ai.prompt.messages", *INPUT, f"{_ADK}llm_request"))
    response = structured(first_of(attributes, *OUTPUT, f"{_ADK}llm_response"))
    reported, in_response = finish_in_attributes(span), finish_in_response(response)
    if as_dict(response).get("object") == "response":
        outputs = []  # The flattened form may lack what a search found, and mistake reasoning.
    elif outputs or "gen_ai.output.messages" in attributes:
        response = None
    elif completion := text_of(attributes.get("llm.choices.0.completion.text")):
        response = completion
    elif answer := _read_vercel_answer(span):
        response = [{"role": "assistant", "content": answer}]
    elif attributes.get("ai.response.text") == "":
        response = [{"role": "assistant"}]
    chat = _read_genai_chat(span) | read_chat(inputs, outputs) | read_bodies(request, response)
    finish = reported or chat.finish or in_response
    return chat if finish == chat.finish else replace(chat, finish=finish)


def _read_genai_chat(span: RawSpan) -> Chat:
    found = span.attributes
    for name, event in span.events:
        if name == DETAILS_EVENT:
            found = event | found
    keys = ("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions")
    if found.keys().isdisjoint(keys):
        return NO_CHAT
    inputs, outputs, instructions = (structured(found.get(key)) for key in keys)
    if f"{_ADK}event_id" in found:
        outputs = [_without_thoughts(as_dict(message)) for message in as_list(outputs)]
    return read_chat(inputs, outputs, instructions)


def _without_thoughts(message: dict[str, Any]) -> dict[str, Any]:
    """ADK writes Gemini's thoughts as one more part of text, ahead of the answer's."""
    parts = as_list(message.get("parts"))
    has_thoughts = [as_dict(part).get("type") for part in parts[:2]] == ["text", "text"]
    return message | {"parts": parts[1:]} if has_thoughts else message


def _read_vercel_answer(span: RawSpan) -> str | None:
    keys = ("ai.response.text", "ai.response.object", "ai.result.text")
    answer = text_of(first_of(span.attributes, *keys))
    return answer if answer and finish_in_attributes(span) != "tool_call" else None


def _flat_messages(attributes: Attributes, *prefixes: str) -> list[dict[str, Any]]:
    messages = []
    for prefix in prefixes:
        for item in flattened(attributes, prefix).values():
            message = _without_prefix(item, "message.")
            if parts := flattened(message, "contents").values():
                message["parts"] = [_without_prefix(part, "message_content.") for part in parts]
            message["tool_calls"] = [
                _without_prefix(_without_prefix(call, "tool_call."), "function.")
                for call in flattened(message, "tool_calls").values()
            ]
            if "tool_call_id" in message:  # Anthropic's results come in a user's message.
                message["role"] = "tool"
            messages.append(message)
    return messages


def _without_prefix(fields: Attributes, prefix: str) -> Attributes:
    return {key.removeprefix(prefix): value for key, value in fields.items()}


def _event_message(event: Attributes, role: str) -> dict[str, Any]:
    message = dict(event)
    for key in ("gen_ai.event.content", "message", "content"):
        inner = as_dict(structured(message.get(key)))
        # A tool's result may have a `content` of its own.
        is_result = key == "content" and role == "tool"
        is_message = inner.keys() & {"message", "content", "parts", "tool_calls"}
        if (is_message or inner.keys() == {"role"}) and not is_result:
            del message[key]
            message |= inner
        elif key != "content" and isinstance(message.get(key), str):
            message["content"] = message[key]
    return message | {"role": role}


def _read_retrieved(span: RawSpan) -> tuple[Context, ...]:
    """The retrieved documents. There are none only where the span shows that none was found."""
    attributes = span.attributes
    flat = flattened(attributes, "retrieval.documents")
    flat = flat or flattened(attributes, "reranker.output_documents")
    if flat:
        documents = read_documents(
            [
                {key: item.get(f"document.{key}") for key in ("id", "content", "score")}
                for item in flat.values()
            ]
        )
        is_whole = len(flat) > max(flat) and all(document.text for document in documents)
        # The SDK pushes out the oldest attributes, which are the best documents.
        return UNKNOWN_DOCUMENTS if span.lost_attributes and not is_whole else documents
    if hits := [event for name, event in span.events if name == SEARCH_HIT]:
        # Their `distance` is no similarity, so they have no score.
        keys = {"id": f"{SEARCH_HIT}.id", "text": f"{SEARCH_HIT}.document"}
        return read_documents([{name: hit.get(key) for name, key in keys.items()} for hit in hits])
    listed = structured(first_of(attributes, "gen_ai.retrieval.documents", *OUTPUT))
    if isinstance(listed, dict):
        listed = first_of(listed, "documents", "outputs", "output", "results", "context", "docs")
    if isinstance(listed, list):
        # The conventions have no field for the text, so an unknown field is not taken for it.
        return read_documents([{"text": "", **one} if type(one) is dict else one for one in listed])
    if "langfuse.observation.output" in attributes and text_of(listed):
        return read_documents([listed])  # The function joined its passages.
    # OpenInference writes nothing for an empty list, so go by whether it records text at all.
    records_text = "openinference.span.kind" in attributes and text_of(
        attributes.get("input.value")
    )
    is_empty = records_text and listed is None and "output.value" not in attributes
    return () if is_empty and not span.lost_attributes else UNKNOWN_DOCUMENTS


def _read_tool_result(attributes: Attributes, name: str | None) -> tuple[Context, ...]:
    if name == "(merged tools)":  # ADK's sum of parallel calls, which have spans of their own.
        return ()
    result = first_of(attributes, *_TOOL_RESULT)
    is_hidden = result == "{}" and f"{_ADK}tool_response" in attributes
    return read_result(None if is_hidden else result, name)
