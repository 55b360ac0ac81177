"""Reading a chat message, in the shapes that providers, frameworks and traces give it."""

from collections.abc import Mapping
from typing import Any

from monitor.events.parsing import clean

HIDDEN = "__REDACTED__"  # What OpenInference sends in place of content that it was told to hide.
ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    "tool": "tool",
    "aimessagechunk": "assistant",  # LangChain's streamed reply.
}


def role_of(message: Any) -> str | None:
    """Who speaks: a value of `ROLES`, or else the message's own word. None if it does not say."""
    if not isinstance(message, dict):
        return None
    word = first_of(message_fields(message), "role", "speaker", "type", "block_type")
    return None if word is None else ROLES.get(str(word).lower(), str(word).lower())


def message_text(message: Any) -> str | None:
    """What a message says, without its reasoning, images and tool calls."""
    if isinstance(message, list):
        return "\n".join(filter(None, map(message_text, filter(_is_said, message)))) or None
    if not isinstance(message, dict):
        return text_of(message)
    fields = message_fields(message)
    body = next(filter(None, map(fields.get, ("parts", "blocks", "content", "text"))), None)
    return message_text(body)


def text_of(value: Any) -> str | None:
    """Storable text, or None where there is none to score."""
    if not isinstance(value, str) or value == HIDDEN or not value or value.isspace():
        return None
    return str(clean(value))


def first_of(fields: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in fields and (value := fields[key]) is not None:
            return value
    return None


def message_fields(message: dict[str, Any]) -> dict[str, Any]:
    """A message's fields, which LangChain serialises under `data` or `kwargs`."""
    inner = first_of(message, "data", "kwargs")
    return {"type": message.get("type"), **inner} if isinstance(inner, dict) else message


def _is_said(part: Any) -> bool:
    kind = role_of(part)
    return kind is None or kind in ROLES or kind in ("text", "input_text", "output_text")
