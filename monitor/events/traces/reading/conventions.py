"""What a span means in each convention: OpenInference, OpenTelemetry GenAI, OpenLLMetry, the
Vercel AI SDK, the Langfuse SDK, Google ADK and Haystack."""

import re
from typing import Any

from monitor.events import limits
from monitor.events.messages import first_of
from monitor.events.traces.reading.values import as_dict, has_key_under, name_of, structured
from monitor.events.traces.reading.wire import SEARCH_HIT, Attributes, RawSpan
from monitor.events.traces.spans import SpanKind

LABEL_PREFIX = "rag.label."
MARKS = ("rag.query", "rag.answer", "rag.contexts")
INPUT = (
    *("input.value", "traceloop.entity.input", "langfuse.observation.input"),
    *("langfuse.trace.input", "ai.prompt", "haystack.component.input", "haystack.agent.input"),
    *("haystack.agent.step.llm.input", "haystack.pipeline.input_data"),
)
OUTPUT = (
    *("output.value", "traceloop.entity.output", "langfuse.observation.output"),
    *("langfuse.trace.output", "final_result"),  # The last is Pydantic AI's.
    *("haystack.component.output", "haystack.agent.output", "haystack.agent.step.llm.output"),
)
SESSION = (
    *("session.id", "gen_ai.conversation.id", "traceloop.association.properties.session_id"),
    *("langfuse.session.id", "ai.telemetry.metadata.sessionId", "gcp.vertex.agent.session_id"),
)
USER = (
    *("user.id", "enduser.id", "traceloop.association.properties.user_id"),
    *("langfuse.user.id", "ai.telemetry.metadata.userId"),
)

# OpenInference's kinds and Langfuse's types.
_NAMED_KINDS = {
    **{name: SpanKind(name) for name in ("retriever", "reranker", "llm", "agent", "tool")},
    "generation": SpanKind.LLM,
    "embedding": SpanKind.EMBEDDING,
    **dict.fromkeys(("guardrail", "evaluator"), SpanKind.CHECK),
}
_OPERATIONS = {
    **dict.fromkeys(("chat", "completion", "text_completion", "generate_content"), SpanKind.LLM),
    **dict.fromkeys(("retrieval", "vector_db_retrieve"), SpanKind.RETRIEVER),
    **dict.fromkeys(("embedding", "embeddings"), SpanKind.EMBEDDING),
    "rerank": SpanKind.RERANKER,
    "execute_tool": SpanKind.TOOL,
    "invoke_agent": SpanKind.AGENT,
    **dict.fromkeys(("invoke_workflow", "agent_step"), SpanKind.CHAIN),
}
# By the last word of `ai.operationId`, such as `ai.streamText.doStream`.
_VERCEL_KINDS = {
    **dict.fromkeys(("doGenerate", "doStream"), SpanKind.LLM),
    **dict.fromkeys(("generateText", "generateObject"), SpanKind.AGENT),
    **dict.fromkeys(("streamText", "streamObject"), SpanKind.AGENT),
    "toolCall": SpanKind.TOOL,
    "doEmbed": SpanKind.EMBEDDING,
    "doRerank": SpanKind.RERANKER,
}
_TRACELOOP_KINDS = {"agent": SpanKind.AGENT, "tool": SpanKind.TOOL}
# OpenLLMetry names each of LlamaIndex's steps for its class, and gives it no other kind.
_LLAMAINDEX_STEP = re.compile(
    r"(Retriever|Tool|Rerank|Reranker|Post[pP]rocessor)\.(task|workflow)$"
)
_LLAMAINDEX_KINDS = {"Retriever": SpanKind.RETRIEVER, "Tool": SpanKind.TOOL}
# By the end of a Haystack component's class, or else of the span's name.
_HAYSTACK_KINDS = {
    **dict.fromkeys(("Retriever", "WebSearch"), SpanKind.RETRIEVER),
    **dict.fromkeys(("Generator", ".step.llm"), SpanKind.LLM),
    "Ranker": SpanKind.RERANKER,
    "Embedder": SpanKind.EMBEDDING,
    "Evaluator": SpanKind.CHECK,
    ".step.tool": SpanKind.TOOL,
    ".agent.run": SpanKind.AGENT,
}
# A full span can lose the attribute that names its kind.
_TELLING_PREFIXES = (
    (("retrieval.documents.", "gen_ai.retrieval."), SpanKind.RETRIEVER),
    (("reranker.",), SpanKind.RERANKER),
    (("gcp.vertex.agent.tool_response",), SpanKind.TOOL),
    (("llm.output_messages.", "gen_ai.output.messages", "gen_ai.completion"), SpanKind.LLM),
    (("gcp.vertex.agent.llm_response",), SpanKind.LLM),
)
_TEXT_PREFIXES = (*MARKS, "langfuse.observation.", "langfuse.trace.input", "langfuse.trace.output")
LABELS = {
    "model": (
        *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
        *("langfuse.observation.model.name", "ai.response.model", "ai.model.id"),
    ),
    "prompt": (
        *("llm.prompt_template.version", "gen_ai.prompt.name"),
        *("langfuse.observation.prompt.version", "langfuse.observation.prompt.name"),
    ),
    "index": ("gen_ai.data_source.id",),
    "version": ("service.version", "langfuse.release"),
}
_LABEL_KEYS = frozenset(key for keys in LABELS.values() for key in keys)
USAGE = {
    "input": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        *("ai.usage.inputTokens", "ai.usage.promptTokens"),
    ),
    "output": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        *("llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
    ),
}
_USAGE_KEYS = {"langfuse.observation.usage_details", *USAGE["input"], *USAGE["output"]}
_LANGFUSE_USAGE = {
    "input": ("input", "input_tokens", "prompt_tokens"),
    "output": ("output", "output_tokens", "completion_tokens"),
}


def read_kind(span: RawSpan) -> SpanKind:
    """What a span does. A kind that a convention names and our tables lack is a chain."""
    attributes, get = span.attributes, span.attributes.get
    if named := first_of(attributes, "openinference.span.kind", "langfuse.observation.type"):
        kind = _NAMED_KINDS.get(str(named).lower(), SpanKind.CHAIN)
        return SpanKind.CHAIN if kind == SpanKind.LLM and _calls_no_model(span) else kind
    operation = first_of(attributes, "gen_ai.operation.name", "llm.request.type")
    if by_operation := _OPERATIONS.get(str(operation)):
        return by_operation
    if (named := get("ai.operationId")) is not None:
        return _VERCEL_KINDS.get(str(named).rpartition(".")[2], SpanKind.CHAIN)
    if (named := get("traceloop.span.kind")) is not None:
        return _TRACELOOP_KINDS.get(str(named)) or _read_llamaindex_kind(attributes)
    if has_key_under(attributes, ("haystack.",)):
        name = str(get("haystack.component.type", span.name))
        kinds = (kind for ending, kind in _HAYSTACK_KINDS.items() if name.endswith(ending))
        return next(kinds, SpanKind.CHAIN)
    if any(name == SEARCH_HIT for name, _ in span.events):
        return SpanKind.RETRIEVER
    for prefixes, kind in _TELLING_PREFIXES:
        if has_key_under(attributes, prefixes):
            return kind
    if operation is None and get("gen_ai.request.model"):
        return SpanKind.LLM
    return SpanKind.CHAIN if has_key_under(attributes, _TEXT_PREFIXES) else SpanKind.PLAIN


def _calls_no_model(span: RawSpan) -> bool:
    """OpenInference gives the kind LLM to LlamaIndex's thread that saves a streamed reply."""
    has_a_model_or_output = has_key_under(span.attributes, ("llm.", "gen_ai.", "output."))
    return "input.value" in span.attributes and not has_a_model_or_output and not span.failed


def _read_llamaindex_kind(attributes: Attributes) -> SpanKind:
    if step := _LLAMAINDEX_STEP.search(str(attributes.get("traceloop.entity.name"))):
        return _LLAMAINDEX_KINDS.get(step[1], SpanKind.RERANKER)
    # An application's own retriever or postprocessor has any name, and returns scored nodes.
    if str(attributes.get("traceloop.entity.output")).startswith(r'["{\"node\":'):
        has_nodes = "nodes" in as_dict(structured(attributes.get("traceloop.entity.input")))
        return SpanKind.RERANKER if has_nodes else SpanKind.RETRIEVER
    return SpanKind.CHAIN


def read_labels(span: RawSpan, kind: SpanKind) -> dict[str, str]:
    attributes = span.resource | span.attributes
    labels: dict[str, Any] = dict.fromkeys(LABELS)
    if not _LABEL_KEYS.isdisjoint(attributes):
        labels = {name: first_of(attributes, *keys) for name, keys in LABELS.items()}
    if kind not in (SpanKind.LLM, SpanKind.AGENT):
        labels["model"] = None  # An embedding model or a reranker did not write the answer.
    if isinstance(metadata := structured(attributes.get("metadata")), dict):
        labels |= {name: metadata[name] for name in LABELS if name in metadata}
    for key, value in attributes.items():
        if key.startswith(LABEL_PREFIX) and len(labels) < limits.MAX_MAP_ENTRIES:
            label = name_of(key.removeprefix(LABEL_PREFIX), limits.MAX_NAME_CHARACTERS)
            labels[label or ""] = value
    return {
        name: text
        for name, value in labels.items()
        if name and value is not None and (text := name_of(value, limits.MAX_LABEL_CHARACTERS))
    }


def read_usage(attributes: Attributes) -> dict[str, int]:
    if _USAGE_KEYS.isdisjoint(attributes):
        return {}
    details = as_dict(structured(attributes.get("langfuse.observation.usage_details")))
    fields, names = (details, _LANGFUSE_USAGE) if details else (attributes, USAGE)
    counts = {name: first_of(fields, *keys) for name, keys in names.items()}
    return {
        name: int(count)
        for name, count in counts.items()
        if type(count) in (int, float) and 0 <= count <= limits.MAX_TOKENS
    }


def has_failed(span: RawSpan) -> bool:
    return span.failed or span.attributes.get("langfuse.observation.level") == "ERROR"
