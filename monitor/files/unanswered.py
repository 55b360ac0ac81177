"""A row without an answer, which mostly means that its column has another name."""

from collections.abc import Mapping
from typing import Any

from monitor.events.fields import is_missing, read_failed
from monitor.files.dialects.names import listed


def is_unanswered(data: Mapping[str, Any]) -> bool:
    """A whole exchange that did not fail, and yet has no answer, not even an empty one."""
    kind = str(data.get("type") or "exchange").strip().lower()
    return (
        kind == "exchange" and is_missing(data.get("answer")) and not read_failed(data.get("error"))
    )


def no_answer(data: Mapping[str, Any]) -> str:
    if "answer" in data:
        return "`answer` is null"
    if "rating" in data:
        return 'there is no `answer`, and a vote needs "type": "feedback"'
    if "scores" in data and "query" not in data:
        return 'there is no `answer`, and scores on their own need "type": "score"'
    fields = listed(data) or "its fields"
    return f"there is no `answer` among {fields}. Name yours with --map answer=NAME"
