"""What a trace can come to, and what to tell an operator whose traces cannot be scored."""

from collections.abc import Mapping
from enum import StrEnum

from monitor.phrasing import counted


class TraceOutcome(StrEnum):
    COMPLETE = "complete"
    """The trace has all that scoring needs. A retrieval that found nothing is complete too."""
    FAILED = "failed"
    """The request failed, and counts as an error."""
    NO_ANSWER_TEXT = "no_answer_text"
    """The answer's text is missing: content capture is off, or the answer is `__REDACTED__`."""
    NO_DOCUMENT_TEXT = "no_document_text"
    """The documents or a tool's result are only ids, are hidden, or were lost to a limit on
    attributes."""
    NO_RETRIEVAL = "no_retrieval"
    """The trace has an answer, but no retriever, tool or document. The passages may be in the
    prompt, or an agent did not search."""
    ONLY_TOOL_CALL = "only_tool_call"
    """The trace ends with a call of a tool. Without a span around the request, each call of a tool
    loop is a trace of its own."""
    TEXT_NOT_KEPT = "text_not_kept"
    """The text was erased, was cut short by a limit, or was not sampled while unsampled text is not
    kept."""
    NOT_RAG = "not_rag"
    """The trace has no retrieval, LLM call or agent. It counts nowhere else."""


_SHARE_WORTH_A_WARNING = 0.25
_FAULTS = {
    TraceOutcome.NO_ANSWER_TEXT: (
        "have no text of an answer",
        "Turn on content capture in the instrumentation, as with "
        "`OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY` (`true` in older ones). If "
        "it sends messages as logs, export those here too. Or set `rag.answer` on a span.",
    ),
    TraceOutcome.ONLY_TOOL_CALL: (
        "end with a call of a tool",
        "Open a span around each request, so that all its LLM calls are in one trace.",
    ),
    TraceOutcome.NO_DOCUMENT_TEXT: (
        "have documents that are only ids, hidden or cut off",
        "Record each document's `content` and raise `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT`, or put the "
        "passages in a span's `rag.contexts` attribute.",
    ),
    TraceOutcome.NO_RETRIEVAL: (
        "show no retrieval",
        "Passages that no span records can go in a span's `rag.contexts` attribute.",
    ),
}
_LACK_CONTEXTS = (TraceOutcome.NO_DOCUMENT_TEXT, TraceOutcome.NO_RETRIEVAL)
_TRY_THE_PROMPT = "If the passages are in the prompt, set `contexts_from_prompt: true`."


def describe_outcomes(counts: Mapping[TraceOutcome, int]) -> str:
    """Such as "40 traces: 38 complete, 2 no_retrieval"."""
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    listed = ", ".join(f"{number:,} {outcome}" for outcome, number in commonest)
    return f"{counted(sum(counts.values()), 'trace')}: {listed}"


def trace_faults(
    counts: Mapping[TraceOutcome, int], contexts_from_prompt: bool
) -> list[tuple[str, str]]:
    """A finding and its fix for each common reason why these traces cannot be scored."""
    # Those whose text was not kept may have had any fault, or none.
    total = sum(counts.values()) - counts.get(TraceOutcome.TEXT_NOT_KEPT, 0)
    faults = []
    for outcome, (fault, _) in _FAULTS.items():
        if (number := counts.get(outcome, 0)) > total * _SHARE_WORTH_A_WARNING:
            share = f"{number:,} of {counted(total, 'recent trace')}"
            finding = f"{share} {fault}. They get no faithfulness."
            if total == 1:
                finding = f"Recent traces {fault} (1 of 1). They get no faithfulness."
            faults.append((finding, trace_fix(outcome, contexts_from_prompt)))
    return faults


def trace_fix(outcome: TraceOutcome, contexts_from_prompt: bool) -> str:
    """What to change so that traces with this fault can be scored."""
    _, fix = _FAULTS[outcome]
    would_help = outcome in _LACK_CONTEXTS and not contexts_from_prompt
    return f"{_TRY_THE_PROMPT} {fix}" if would_help else fix
