"""What is read from each instrumentation's spans, and where an exchange's fields come from."""

from collections.abc import Iterable
from typing import NamedTuple

from monitor.events.traces.reading.conventions import LABEL_PREFIX, LABELS, SESSION, USAGE, USER


class Convention(NamedTuple):
    name: str
    kind_attributes: tuple[str, ...]
    text_attributes: tuple[str, ...]
    note: str = ""


CONVENTIONS = (
    Convention(
        "OpenInference",
        ("openinference.span.kind",),
        (
            *("input.value", "output.value", "retrieval.documents", "reranker.query"),
            *("reranker.output_documents", "llm.input_messages", "llm.output_messages"),
        ),
    ),
    Convention(
        "OpenTelemetry GenAI",
        ("gen_ai.operation.name",),
        (
            *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
            *("gen_ai.retrieval.query.text", "gen_ai.retrieval.documents"),
            "gen_ai.tool.call.result",
        ),
        "The messages may be on the span, in its span events, or in log records sent to "
        "`/v1/logs`.",
    ),
    Convention(
        "OpenLLMetry",
        ("traceloop.span.kind", "llm.request.type"),
        (
            *("gen_ai.prompt", "gen_ai.completion", "traceloop.entity.input"),
            *("traceloop.entity.output", "db.query.result"),
        ),
        "Prompts and completions are numbered, as in `gen_ai.prompt.0`. `db.query.result` is "
        "Chroma's span event.",
    ),
    Convention(
        "Vercel AI SDK",
        ("ai.operationId",),
        (
            *("ai.prompt", "ai.prompt.messages", "ai.response.text", "ai.response.object"),
            *("ai.result.text", "ai.toolCall.result", "ai.toolCall.output"),
        ),
    ),
    Convention(
        "Langfuse SDK",
        ("langfuse.observation.type",),
        (
            *("langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input"),
            "langfuse.trace.output",
        ),
    ),
    Convention(
        "Google ADK",
        ("gen_ai.operation.name",),
        (
            *("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
            "gcp.vertex.agent.tool_response",
        ),
    ),
    Convention(
        "Pydantic AI",
        ("gen_ai.operation.name",),
        ("final_result",),
    ),
    Convention(
        "Haystack",
        ("haystack.component.type",),
        (
            *("haystack.pipeline.input_data", "haystack.component.input"),
            *("haystack.component.output", "haystack.agent.input", "haystack.agent.output"),
            *("haystack.agent.step.llm.input", "haystack.agent.step.llm.output"),
            "haystack.agent.step.tool.output",
        ),
        "An agent's steps are told by the names of their spans.",
    ),
)


def _first_of(attributes: Iterable[str]) -> str:
    return ", else ".join(f"`{name}`" for name in attributes)


_LABEL_SOURCES = " ".join(f"`{name}` is {_first_of(keys)}." for name, keys in LABELS.items())
_USAGE_SOURCES = " ".join(f"`{name}` is {_first_of(keys)}." for name, keys in USAGE.items())

FIELD_SOURCES = {
    "id": "The trace id, in lower-case hex. A vote names it as `id` or `trace_id`, with the same "
    "`service`.",
    "service": "The `service.name` of the request's span, which is the outermost span around the "
    "answer that is in one of these conventions.",
    "timestamp": "The end of the service's root span, or else of the request's span.",
    "query": "`rag.query` on any span; else the input of the request's span; else the first "
    "retriever's query; else the last user message.",
    "answer": "`rag.answer` on any span; else the output of the request's span, unless that is a "
    "printed object such as `<generator object …>`; else the reply of the LLM call that answered.",
    "contexts": "`rag.contexts` on any span; else the retrievers' documents (or those that a "
    "reranker kept), the results of tools and of a provider's file search, and the documents "
    "that pass through a chain's steps.",
    "history": "The earlier messages of the LLM call that answered.",
    "latency_ms": "`total` is the service's root span, up to the end of the answer if that is "
    "streamed. Without a root, it is the extent of the service's spans. The stages `retrieval`, "
    "`rerank`, `generation`, `embedding` and `tool` count overlapping spans once.",
    "finish_reason": "The answering call's `gen_ai.response.finish_reasons` or "
    "`llm.finish_reason`; else the reason in its output message or recorded response. A call "
    "that records its prompt and a blank reply gives an empty answer.",
    "error": "The root span or the request's span failed, or the last step failed and there is "
    "no answer.",
    "labels": f"{_LABEL_SOURCES} The same keys in OpenInference's `metadata` override these, and "
    f"so does any `{LABEL_PREFIX}NAME` attribute of a span or a resource.",
    "usage": f"The sum over the LLM calls. {_USAGE_SOURCES} Langfuse's "
    "`langfuse.observation.usage_details` is read too.",
    "session_id": f"{_first_of(SESSION)}.",
    "user_id": f"{_first_of(USER)}.",
    "trace_id": "The trace id.",
    "span_id": "The id of the request's span.",
}
