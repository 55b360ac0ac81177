"""Contexts out of documents and tools' results, without the wrappers that frameworks add."""

import json
from typing import Any

from monitor.events import limits
from monitor.events.content import read_contexts
from monitor.events.messages import HIDDEN, first_of, message_fields, role_of, text_of
from monitor.events.rejects import BadEventError
from monitor.events.schema import Context
from monitor.events.traces.reading.values import (
    as_dict,
    is_repr,
    name_of,
    structured,
    unprinted,
    unquoted,
)
from monitor.events.traces.spans import UNKNOWN_DOCUMENTS

# What instrumentations write for a result that they may not or cannot record.
_NOT_RECORDED = (HIDDEN, "<not serializable>", "<not specified>", "<elided>")
_MAX_WRAPPERS = 12
_DOCUMENT_KEYS = {"page_content", "pageContent", "node"}  # LangChain's two, and LlamaIndex's.
# Beside a text, these say nothing that an answer could rely on.
_BOOKKEEPING = {
    *("id", "type", "block_type", "score", "rank", "annotations", "cache_control", "_meta"),
    *("file_id", "filename", "vector_store_id"),
}
_SOLE_KEYS = {"result", "results", "output", "outputs", "response", "content", "documents"}
_MCP_KEYS = {
    *("content", "isError", "is_error", "structuredContent", "structured_content"),
    *("_meta", "meta", "resultType", "result_type"),
}
_MEDIA = ("image", "image_url", "input_image", "audio", "media", "image-data")
# Where a chain's state or a function's arguments hold what was retrieved.
_STATE_KEYS = {
    *("context", "contexts", "documents", "docs", "passages", "chunks"),
    *(f"retrieved_{word}" for word in ("context", "contexts", "documents", "docs", "chunks")),
}
_STATE_WRAPPERS = ("inputs", "outputs", "kwargs", "update")


def read_documents(items: list[Any]) -> tuple[Context, ...]:
    """A retriever's documents, each of which may be JSON in a string."""
    try:
        contexts = read_contexts([_document(item) for item in items])
    except BadEventError:
        return UNKNOWN_DOCUMENTS
    return tuple(Context(text_of(c.text) or "", name_of(c.id), c.score) for c in contexts)


def _document(item: Any) -> Any:
    if isinstance(item, str):
        inner = structured(item) if item.startswith("{") else unprinted(item)
        if _is_document(inner) or "text" in as_dict(inner):
            return inner
        return None if is_repr(item) and item.endswith((")", ">")) else item
    return item


def _is_document(value: Any) -> bool:
    fields = as_dict(value)
    keys = fields.keys() | as_dict(fields.get("kwargs")).keys()
    return bool(keys & _DOCUMENT_KEYS - {"node"} or "id_" in as_dict(fields.get("node")))


def find_documents(value: Any, is_search: bool = False) -> tuple[Context, ...] | None:
    """The documents in a step's input or output. None if it has no place for any.

    With `is_search`, the step is known to search, so a bare list of texts counts too.
    """
    if isinstance(value, list):
        if value and all(_is_document(_first_of_pair(item)) for item in value):
            return read_documents(value)
        if not is_search:
            return None
        # Ids and file names go by the same names as passages do.
        found = tuple(c for c in read_documents(value) if " " in c.text or not c.text.isascii())
        return found if found or not value else None
    groups = []
    for key, inner in as_dict(value).items():
        if key in _STATE_KEYS and text_of(inner):
            groups.append(find_documents([inner], is_search=True))
        elif key in _STATE_WRAPPERS:
            groups.append(find_documents(inner, is_search))
        elif isinstance(inner, list):
            groups.append(find_documents(inner, key in _STATE_KEYS))
    found_groups = [group for group in groups if group is not None]
    return tuple(context for group in found_groups for context in group) if found_groups else None


def _first_of_pair(item: Any) -> Any:
    """A search with scores gives (document, score)."""
    return item[0] if isinstance(item, list) and len(item) == 2 else item


def hands_over(tool: str | None) -> bool:
    """Whether a tool is how one agent passes the turn to another, in all agent frameworks."""
    return (tool or "").startswith(("transfer_to_", "transfer_back_to_", "handoff"))


def read_result(result: Any, tool: str | None = None) -> tuple[Context, ...]:
    """A tool's result: a context for each passage in it, or one that holds its JSON."""
    if hands_over(tool):
        return ()
    if result is None or result in _NOT_RECORDED:
        return UNKNOWN_DOCUMENTS
    contexts = _unwrap(result, _MAX_WRAPPERS)
    if len(contexts) > limits.MAX_CONTEXTS:
        contexts = [Context("\n\n".join(context.text for context in contexts))]
    return tuple(Context(one.text, one.id or tool, one.score) for one in contexts)


def _unwrap(value: Any, depth: int) -> list[Context]:
    if isinstance(value, str):
        text = text_of(value)
        if text is None or text.strip() in ("[]", "{}"):
            return []
        if depth and (inner := unquoted(text)) != text:
            return _unwrap(inner, depth - 1)
        data = structured(text)
        if not isinstance(data, list | dict) and (printed := unprinted(text)):
            return _unwrap(printed, depth)
        found = _open(data, depth)
        return [Context(text)] if found is None else found
    if value is None or value in ([], {}):
        return []
    found = _open(value, depth)
    return [Context(json.dumps(structured(value), ensure_ascii=False))] if found is None else found


def _open(value: Any, depth: int) -> list[Context] | None:
    """What a wrapper holds. None if it is no wrapper, but the tool's own data."""
    if not depth or not isinstance(value, list | dict):
        return None
    if isinstance(value, list):
        # A list of records or of words stays whole, so that it can be counted and compared.
        opened = [_open_item(item, depth) for item in map(_first_of_scored, value)]
        return None if None in opened else [one for group in opened for one in group or ()]
    if _is_document(value):
        return list(read_documents([value]))
    is_media = value.get("type") in _MEDIA and value.keys() & {
        "data",
        "source",
        "image_url",
        "base64",
    }
    if is_media or _reports_an_error(value):
        return []
    if (inner := _wrapped(value)) is not None:
        return _unwrap(inner, depth - 1)
    # A part of a message, or a hit of a search.
    keys = {key for key, item in value.items() if item not in (None, {}, [])} - _BOOKKEEPING
    if keys in ({"text"}, {"content"}) and isinstance(text := value[keys.pop()], str):
        [hit] = read_documents([{"id": first_of(value, "filename", "id"), **value, "text": "-"}])
        return [Context(one.text, hit.id, hit.score) for one in _unwrap(text, depth - 1)]
    return None


def _open_item(item: Any, depth: int) -> list[Context] | None:
    if isinstance(item, str) and " " in item:
        return _unwrap(item, depth - 1)
    found, fields = _open(item, depth), as_dict(item)
    passage = first_of(fields, "text", "content")
    if found is None and fields.get("id") and isinstance(passage, str) and " " in passage:
        # A hit with more fields, such as a title or a URL. They stay: an answer may rely on them.
        return list(read_documents([fields | {"text": json.dumps(fields, ensure_ascii=False)}]))
    return found


def _first_of_scored(item: Any) -> Any:
    first = _first_of_pair(item)
    return first if _is_document(first) else item


def _reports_an_error(value: dict[str, Any]) -> bool:
    if role_of(value) == "tool" or "tool_call_id" in value:
        return message_fields(value).get("status") == "error"
    is_wrapper = "content" in value or "blocks" in value
    has_failed = first_of(value, "isError", "is_error") is True
    return (is_wrapper and has_failed) or value.get("type") in ("error-text", "error-json")


def _wrapped(value: dict[str, Any]) -> Any:
    """The result inside a framework's wrapper, or None."""
    keys = value.keys()
    if "tool_call_id" in (fields := message_fields(value)) or role_of(value) == "tool":
        return fields.get("content")  # LangChain's ToolMessage.
    if "tool_name" in keys and keys & {"raw_output", "tool_output"}:  # LlamaIndex's ToolOutput.
        raw = as_dict(value.get("raw_output"))
        is_mcp = "content" in raw and raw.keys() <= _MCP_KEYS
        return raw if is_mcp else first_of(value, "tool_output", "blocks", "content", "raw_output")
    if isinstance(value.get("content"), list) and keys <= _MCP_KEYS:
        return value["content"] or first_of(value, "structuredContent", "structured_content") or []
    if keys >= {"update", "goto"}:  # LangGraph's Command.
        return as_dict(value["update"]).get("messages", value["update"]) or []
    if value.get("type") == "resource":  # A file that an MCP server embeds.
        return as_dict(value.get("resource")).get("text")
    if keys - {"providerOptions"} == {"type", "value"}:  # The Vercel AI SDK's.
        return value["value"] if value["type"] in ("text", "json", "content") else None
    if keys == {"id", "name", "response"}:  # Gemini's FunctionResponse.
        return value["response"]
    # ADK names a bare result so, and OpenLLMetry adds the call's `kwargs` to it.
    if len(own := keys - {"kwargs"}) == 1 and own <= _SOLE_KEYS:
        inner = value[own.pop()]
        return inner if isinstance(inner, str | list | dict) else None
    return None
