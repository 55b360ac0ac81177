"""Why a model stopped writing, in each provider's words."""

import re
from typing import Any, Literal

Finish = Literal["whole", "cut", "tool_call"]

FINISH_MEANINGS: dict[Finish, str] = {
    "cut": "The answer was cut off, and counts in `truncation_rate`.",
    "whole": "The answer is whole, however its text ends.",
    "tool_call": "The model called a tool. If it wrote no text, this is a step and not an empty "
    "answer.",
}
# OpenAI and most others; Anthropic, Bedrock, Gemini and Cohere; the Responses API; Mistral.
FINISH_WORDS: dict[Finish, tuple[str, ...]] = {
    "cut": (
        *("length", "max_tokens", "model_context_window_exceeded", "max_output_tokens"),
        *("incomplete", "model_length", "max_length", "token_limit", "error_limit"),
    ),
    "whole": (
        *("stop", "end_turn", "stop_sequence", "complete", "completed", "finish"),
        *("eos", "eos_token", "end_of_text"),
    ),
    "tool_call": ("tool_call", "tool_calls", "tool_use", "function_call"),
}
_BY_WORD = {
    word.replace("_", ""): finish for finish, words in FINISH_WORDS.items() for word in words
}
_NOT_THE_WORD = re.compile(r"^(?:finish|stop)_?reason|[^a-z]")
_LONGEST = 64


def read_finish(value: Any) -> Finish | None:
    """What a `finish_reason` says. None if it leaves that open, as `content_filter` does."""
    if isinstance(value, list | tuple) and value:
        value = value[0]  # One for each choice, and the first choice is the answer.
    if not isinstance(value, str):
        return None
    return _BY_WORD.get(value) or _BY_WORD.get(_NOT_THE_WORD.sub("", value[:_LONGEST].lower()))
