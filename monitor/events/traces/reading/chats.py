"""Reading a model's conversation, and the question and answer in a function's input and output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from monitor.events.finish_reasons import Finish, read_finish
from monitor.events.messages import first_of, message_fields, message_text, role_of, text_of
from monitor.events.schema import Content, Context, Turn
from monitor.events.traces.reading.documents import read_result
from monitor.events.traces.reading.finishes import has_content
from monitor.events.traces.reading.values import (
    as_dict,
    as_list,
    is_repr,
    name_of,
    structured,
    unprinted,
    unquoted,
)
from monitor.events.traces.spans import NO_SIDE_TEXT, UNKNOWN_DOCUMENTS, SideText

_QUERY_KEYS = (
    *("question", "query", "query_str", "input", "user_input", "user_query", "user_message"),
    *("user_msg", "message", "new_message", "messages", "str_or_query_bundle", "query_bundle"),
    "prompt",
)
_ANSWER_KEYS = (
    *("answer", "final_answer", "generation", "response", "reply", "result", "output"),
    *("final_output", "output_text", "content", "messages"),
)
# OpenLLMetry and Langfuse record a function's arguments and result under these.
_WRAPPER_KEYS = ("inputs", "outputs", "kwargs", "args", "data")
_KEPT_TURNS = 10
_NOTHING: tuple[Any, ...] = (None, [])
_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>.*?</\1>\s*", re.DOTALL)
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call")
# The Responses API's tools that the provider runs. One item is both the call and its result.
_HOSTED_CALLS = ("file_search_call", "web_search_call", "code_interpreter_call", "mcp_call")
_RESULT = re.compile(r"tool[_-]result\Z|tool_call_response\Z|_call_output\Z")


@dataclass(frozen=True, slots=True)
class Chat:
    content: Content  # Its contexts are the results of tools since the user last spoke.
    side_text: SideText
    calls_a_tool: bool = False  # And so has no answer.
    finish: Finish | None = None
    is_blank: bool | None = None  # Whether its reply has nothing in it. None if none is recorded.

    def __or__(self, other: "Chat") -> "Chat":
        """This one, with what it lacks from another record of the same call."""
        if self is NO_CHAT or other is NO_CHAT:
            return other if self is NO_CHAT else self
        own, others = self.content, other.content
        content = Content(
            own.query or others.query,
            own.answer or others.answer,
            _fuller(own.contexts, others.contexts),
            own.history or others.history,
        )
        system_prompt = self.side_text.system_prompt or other.side_text.system_prompt
        results = _fuller(self.side_text.outside_results, other.side_text.outside_results)
        side_text = SideText(system_prompt=system_prompt, outside_results=results)
        calls_a_tool = self.calls_a_tool or other.calls_a_tool
        blanks = [chat.is_blank for chat in (self, other) if chat.is_blank is not None]
        is_blank = all(blanks) if blanks else None
        return Chat(content, side_text, calls_a_tool, self.finish or other.finish, is_blank)


NO_CHAT = Chat(Content(), NO_SIDE_TEXT)


def _fuller(first: tuple[Context, ...], second: tuple[Context, ...]) -> tuple[Context, ...]:
    return first if any(context.text for context in first) else second or first


@dataclass(frozen=True, slots=True)
class _Step:
    """Something that was said, a call of a tool or of the provider's search, or a result."""

    kind: Literal["system", "user", "assistant", "call", "search", "result"]
    text: str = ""
    contexts: tuple[Context, ...] = ()


def read_chat(inputs: Any, outputs: Any, instructions: Any = None) -> Chat:
    """The last thing that the user said, what came before it, and the model's reply."""
    if inputs in _NOTHING and outputs in _NOTHING and instructions is None:
        return NO_CHAT  # As it is for all conventions but the span's own.
    given, made = _steps(inputs, "user"), _steps(outputs, "assistant")
    asked_at = max((n for n, step in enumerate(given) if step.kind == "user"), default=-1)
    before, after = given[: max(asked_at, 0)], given[asked_at + 1 :]
    turns = [Turn(step.kind, step.text) for step in before if step.kind in ("user", "assistant")]
    system = [message_text(instructions), *(step.text for step in given if step.kind == "system")]
    content = Content(
        given[asked_at].text if asked_at >= 0 else None,
        _reply(made),
        tuple(context for step in after for context in step.contexts),
        tuple(turns[-_KEPT_TURNS:]),
    )
    # An earlier turn whose result is unknown need not cost this one its score.
    earlier = [context for step in before for context in step.contexts if context.text]
    hosted = tuple(context for step in made for context in step.contexts)
    if {step.kind for step in made} & {"search", "result"} == {"search"}:
        hosted = UNKNOWN_DOCUMENTS
    results = (*earlier, *hosted)
    system_prompt = "\n\n".join(dict.fromkeys(filter(None, system))) or None
    has_side_text = system_prompt or results
    side_text = SideText(Content(), system_prompt, results) if has_side_text else NO_SIDE_TEXT
    calls_a_tool, replies = bool(made) and made[-1].kind == "call", as_list(outputs)
    if not replies:
        return Chat(content, side_text)
    finish = read_finish(as_dict(replies[0]).get("finish_reason"))
    return Chat(content, side_text, calls_a_tool, finish, not (made or has_content(replies)))


def _reply(steps: list[_Step]) -> str | None:
    """The first choice after the last use of a tool. Words before that are "Let me look"."""
    start = max((n + 1 for n, step in enumerate(steps) if step.kind != "assistant"), default=0)
    return _without_thinking(steps[start].text) if start < len(steps) else None


def _without_thinking(text: str) -> str:
    thinking = _THINKING.match(text)
    return (thinking and text[thinking.end() :]) or text


def _steps(messages: Any, speaker: str) -> list[_Step]:
    tools: dict[str, str | None] = {}  # Names by the id of their call, which a result may lack.
    return [step for one in as_list(messages) for step in _read_message(one, speaker, tools)]


def _read_message(message: Any, speaker: str, tools: dict[str, str | None]) -> Iterator[_Step]:
    fields = message_fields(message) if isinstance(message, dict) else {"content": message}
    role = role_of(message) or speaker
    body = first_of(fields, "parts", "blocks", "content", "text")
    if role in ("tool", "function"):
        results = [step for part in as_list(body) if (step := _tool_step(part, tools))]
        yield from results or [_result(fields, body, tools)]
    elif role not in ("system", "user", "assistant"):
        yield from filter(None, [_tool_step(fields, tools)])  # An item of the Responses API.
    else:
        steps: list[_Step] = []
        said: list[Any] = []
        for part in as_list(body):
            if step := _tool_step(part, tools):
                steps += [*_said(role, said), step]
                said = []
            elif not as_dict(part).get("thought"):
                said.append(part)
        steps += _said(role, said)
        for call in as_list(fields.get("tool_calls") or fields.get("function_call") or None):
            steps.append(_call(as_dict(call) | as_dict(as_dict(call).get("function")), tools))
        is_only_text = all(step.kind == "assistant" for step in steps)
        if is_only_text and read_finish(fields.get("finish_reason")) == "tool_call":
            # For a tool that the provider ran, OpenLLMetry records this reason and no more.
            is_hosted = "parts" in fields and steps
            steps = (
                [_Step("result", contexts=UNKNOWN_DOCUMENTS), *steps]
                if is_hosted
                else [_Step("call")]
            )
        yield from steps


def _said(role: Any, parts: list[Any]) -> list[_Step]:
    text = message_text(parts)
    return [_Step(role, text)] if text and text != "<elided>" else []  # ADK hides content so.


def _tool_step(part: Any, tools: dict[str, str | None]) -> _Step | None:
    """The call or the result that a part of a message is, if it is either."""
    if not isinstance(fields := part, dict):
        return None
    kind = str(fields.get("type"))
    if gemini := as_dict(first_of(fields, "function_response", "functionResponse")):
        return _result(gemini, gemini.get("response"), tools)
    if gemini := as_dict(first_of(fields, "function_call", "functionCall")):
        return _call(gemini, tools)
    if haystack := as_dict(fields.get("tool_call_result", "origin" in fields and fields)):
        origin = as_dict(haystack.get("origin"))
        named = {"name": origin.get("tool_name"), "is_error": haystack.get("error")}
        return _result(named, haystack.get("result"), tools)
    if kind in _HOSTED_CALLS:
        found = first_of(fields, "results", "output", "outputs")
        return _Step("result", contexts=read_result(found, kind.removesuffix("_call")))
    if kind in ("server_tool_call", "server_tool_call_response"):  # GenAI's names for the same.
        found = first_of(as_dict(fields.get(kind)), "results", "output", "outputs", "content")
        is_awaited = kind == "server_tool_call" and found is None
        return _Step("search") if is_awaited else _result(fields, found, tools)
    if kind in _CALLS or "tool_call" in fields or fields.keys() >= {"tool_name", "arguments"}:
        return _call(fields, tools)
    if _RESULT.search(kind):
        return _result(fields, first_of(fields, "response", "result", "output", "content"), tools)
    if kind == "search_result":  # Anthropic's two ways to hand passages to a model.
        return _Step("result", contexts=read_result(fields.get("content")))
    if kind == "document":
        source = as_dict(fields.get("source"))
        text = source.get("data") if source.get("type") == "text" else source.get("content")
        return _Step("result", contexts=read_result(text))
    return None


def _call(fields: dict[str, Any], tools: dict[str, str | None]) -> _Step:
    tools[str(first_of(fields, "call_id", "id"))] = name_of(fields.get("name"))
    return _Step("call")


def _result(fields: dict[str, Any], result: Any, tools: dict[str, str | None]) -> _Step:
    call_id = first_of(fields, "tool_call_id", "tool_use_id", "call_id", "id")
    tool = name_of(first_of(fields, "name", "toolName")) or tools.get(str(call_id))
    has_failed = fields.get("is_error") is True or fields.get("status") == "error"
    return _Step("result", contexts=() if has_failed else read_result(result, tool))


def read_bodies(request: Any, response: Any) -> Chat:
    """A call from the bodies that were sent to a provider and came back, or their messages."""
    instructions = None
    if isinstance(request, dict) and role_of(request) is None:
        settings = as_dict(request.get("config")) | request
        instructions = first_of(settings, "instructions", "system", "system_instruction")
        request = first_of(request, "messages", "contents", "input", "prompt") or find_query(
            request
        )
    if isinstance(request, list) and len(request) == 1 and isinstance(request[0], list):
        request = request[0]  # LangChain's batch of one.
    # LlamaIndex and Haystack print their messages.
    messages = [
        unprinted(one) if isinstance(one, str) and is_repr(one) else one for one in as_list(request)
    ]
    return read_chat(messages, _output_messages(response), instructions)


def _output_messages(response: Any) -> Any:
    if isinstance(response, str):
        return find_answer(response)
    if not isinstance(response, dict) or role_of(response) == "assistant":
        return response
    if isinstance(response.get("output"), list):  # The Responses API.
        return response["output"]
    if replies := as_list(response.get("replies")):  # Haystack's.
        return replies[0] if isinstance(replies[0], dict) else find_answer(replies[0])
    if choices := as_list(first_of(response, "choices", "candidates", "generations")):
        choice = as_dict(next(iter(as_list(choices[0])), None))
        return first_of(choice, "message", "content", "text")
    if role_of(response.get("content")):  # ADK's.
        return response["content"]
    return find_answer(response)


def find_query(value: Any) -> str | None:
    """The question in a function's input: plain text, or JSON with a usual name for it."""
    return _find(_data(value), _QUERY_KEYS, "user")


def find_answer(value: Any) -> str | None:
    answer = _find(_data(value), _ANSWER_KEYS, "assistant")
    return _without_thinking(answer) if answer and answer not in ("None", "null") else None


def _data(value: Any) -> Any:
    if not isinstance(value, str):
        return structured(value)
    return unprinted(value) if value.startswith(("{'", "['")) else structured(unquoted(value))


def _find(value: Any, keys: tuple[str, ...], role: str) -> str | None:
    if isinstance(value, dict) and role_of(value) == role:
        value = [value]
    if isinstance(value, list):
        if any(role_of(message) == role for message in value):
            return _last_said(value, role)
        is_one_argument = role == "user" and len(value) == 1
        return _find(value[0], keys, role) if is_one_argument else None
    if not isinstance(value, dict):
        text = text_of(value)
        return None if text is None or is_repr(text) else text
    found = (_find(value[key], keys, role) for key in (*keys, *_WRAPPER_KEYS) if key in value)
    return next(filter(None, found), None)


def _last_said(messages: list[Any], role: str) -> str | None:
    steps = _steps(messages, role)
    if role == "user":
        return next((step.text for step in reversed(steps) if step.kind == role), None)
    # If the conversation ends otherwise, the last reply is that of an earlier turn.
    return steps[-1].text if steps and steps[-1].kind == role else None
