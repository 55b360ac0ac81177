"""Other tools' names for our fields.

One flat list of aliases would mislead: `context` is ground truth in DeepEval and retrieved text in
Phoenix, and `output` is the answer in a trace and the reference in a Phoenix dataset.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from monitor.files.dialects import (
    bedrock,
    deepeval,
    langfuse,
    langsmith,
    otlp,
    passages,
    quirks,
    ragas,
    steps,
)
from monitor.files.dialects.names import squash
from monitor.files.dialects.payloads import ANSWER_KEYS, QUESTION_KEYS
from monitor.files.rows import BadFileError, Fields


@dataclass(frozen=True)
class Dialect:
    name: str
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # The first found is used.
    # Runs on a renamed row, before its cells are typed.
    adjust: Callable[[Fields], None] | None = None
    # The columns whose text may lie inside an object or a list of messages.
    has_payloads: bool = False
    # One of these two may run before any renaming: a record's rows, or its steps of some trace.
    rows_of: Callable[[Fields], Iterator[Fields]] | None = None
    steps_of: Callable[[Fields], Iterator[steps.Step]] | None = None
    sources: Mapping[str, str] = field(default_factory=dict)  # Where those two find our fields.


# These mean the same wherever they appear. A dialect's own names go first.
ALIASES: Mapping[str, tuple[str, ...]] = {
    "query": ("question", "user_input"),
    "answer": ("generated_answer", "response", "actual_output"),
    "contexts": ("retrieved_docs", "retrieved_contexts", "retrieval_context"),
    "reference": (
        *("truth_answer", "ground_truth", "ground_truths", "reference_answer"),
        *("expected_answer", "expected_output"),
    ),
}
"""Of `ground_truths`, the first is taken. `relevant_docs` gives `relevant_ids` as indices into the
retrieved documents, counted from 0."""
_TRACE = {"query": ("input",), "answer": ("output",)}

OURS = Dialect("rag-monitor", {"contexts": (*ALIASES["contexts"], "context")})
"""This is the default."""
_RAGAS = Dialect(
    "ragas",
    {
        "retrieved_ids": ("retrieved_context_ids",),
        "relevant_ids": ("reference_context_ids",),
        "category": ("synthesizer_name", "evolution_type"),
    },
    ragas.adjust,
    rows_of=ragas.rows_of_sample,
)
"""The file has `user_input`, or `question` with `contexts`.

A multi-turn sample gives a row for each answer.
"""
_RAGAS_TEST_SET = Dialect(
    "ragas-testset", {**_RAGAS.columns, "reference_contexts": ("contexts",)}, ragas.adjust
)
"""The file has `evolution_type` and no `answer`."""
_DEEPEVAL = Dialect(
    "deepeval",
    {"query": ("input",), "reference_contexts": ("context",)},
    deepeval.adjust,
    rows_of=deepeval.rows_of_case,
)
"""The file has `input` with `actual_output` or with no `output`, or it has `turns`.

It can be a dataset, or a run such as `.deepeval/.latest_test_run.json`. `turns` give a row for each
answer.
"""
_BEDROCK = Dialect("bedrock", rows_of=bedrock.rows_of_turns, sources=bedrock.PATHS)
"""The file has `conversationTurns`.

Each turn is a row, with the earlier turns as `history`. The model and the knowledge base become the
labels `model` and `index`.
"""
PASSAGES = Dialect(
    "passages", {"id": passages.QUERY_IDS, "contexts": (*passages.TEXTS, *passages.DOUBTFUL_TEXTS)}
)
"""The file has `passage` or `chunk_text` beside a question and an answer, or has `context` on rows
that share an id.

The file has a row for each passage, and the rows of one answer are joined.
"""
_LANGSMITH_DATASET = Dialect(
    "langsmith-dataset",
    {
        "query": ("inputs",),
        "reference": ("reference_outputs", "outputs"),
        "reference_contexts": ("outputs.contexts", "inputs.contexts"),
    },
    has_payloads=True,
    rows_of=langsmith.rows_of_example,
)
"""The file has `inputs` and `outputs`, or `input_question`."""
_LANGSMITH_EXPERIMENT = Dialect(
    "langsmith-experiment",
    {
        "query": ("inputs",),
        "answer": ("outputs",),
        "contexts": ("outputs.contexts", "inputs.contexts"),
        "reference": ("reference_outputs",),
        "latency_s": ("execution_time",),
    },
    has_payloads=True,
    rows_of=langsmith.rows_of_example,
)
"""The file is like a LangSmith dataset, with `execution_time`, `error` or `reference_outputs`.

An output such as `context` or `documents` also gives the contexts. To compare two experiments, add
`--map id=example_id`.
"""
_LANGSMITH_RUNS = Dialect("langsmith-runs", steps_of=langsmith.steps_of, sources=steps.PATHS)
"""The file has `run_type` and `inputs`.

It can have a row for each run, or nest them in `child_runs`. The runs of a trace become one row,
and the thread is the session.
"""
_LANGFUSE_OBSERVATIONS = Dialect(
    "langfuse-observations", steps_of=langfuse.steps_of, sources=steps.PATHS
)
"""The file has `observations`, or `traceId` with `type` and `startTime`.

It can be a downloaded trace or an export of observations. Each trace becomes one row.
"""
OTLP = Dialect("otlp", sources=steps.PATHS)
"""The file has `resourceSpans`.

It holds OTLP as JSON: one export, or one a line as the Collector's file exporter writes them. Lines
of `resourceLogs` join their spans. Each trace with a retrieval, an LLM call or an agent becomes one
row.
"""
_LANGFUSE_DATASET = Dialect("langfuse-dataset", {"query": ("input",)}, has_payloads=True)
"""The file has `input` with `datasetId` or `sourceTraceId`."""
_LANGFUSE_TRACES = Dialect(
    "langfuse-traces", {**_TRACE, "labels.release": ("release",)}, has_payloads=True
)
"""The file has `input`, `output` and `timestamp`, with a field such as `sessionId` or `release`."""
_PHOENIX_DATASET = Dialect(
    "phoenix-dataset",
    {
        "id": ("example_id",),
        "query": ("input", *(f"input.{key}" for key in QUESTION_KEYS)),
        "reference": ("output", *(f"output.{key}" for key in ANSWER_KEYS)),
    },
    has_payloads=True,
)
"""The file has `input` with `node_id`, `example_id` or `splits`."""
_PHOENIX_SPANS = Dialect(
    "phoenix-spans",
    {**_TRACE, "id": ("context.span_id",), "trace_id": ("context.trace_id",)}
    | {"contexts": ("context",)},
    quirks.adjust_phoenix_spans,
    has_payloads=True,
)
"""The file has `input` and `output`, with `context.span_id` or `context`.

`context` is split into passages at blank lines.
"""
_INPUT_AND_OUTPUT = Dialect(OURS.name, {**OURS.columns, **_TRACE}, has_payloads=True)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        *(OURS, _RAGAS, _RAGAS_TEST_SET, _DEEPEVAL, _BEDROCK, PASSAGES),
        *(_LANGSMITH_DATASET, _LANGSMITH_EXPERIMENT, _LANGSMITH_RUNS, _LANGFUSE_OBSERVATIONS),
        *(_LANGFUSE_DATASET, _LANGFUSE_TRACES, _PHOENIX_DATASET, _PHOENIX_SPANS, OTLP),
    )
}
MAIN_COLUMNS = (
    *(name for names in ALIASES.values() for name in names),
    *("input", "output", "conversationTurns", "expected_outcome", "run_type", *otlp.KEYS),
)
COLUMNS = (
    *MAIN_COLUMNS,
    *("relevant_docs", "scenario", "turns"),
    *(name for one in DIALECTS.values() for names in one.columns.values() for name in names),
)


def named_dialect(name: str) -> Dialect:
    for dialect in DIALECTS.values():
        if squash(dialect.name) == squash(name):
            return dialect
    raise BadFileError(f"--dialect {name} is unknown. Choose from {', '.join(DIALECTS)}.")


def detect_dialect(records: Sequence[Fields], mapped: Set[str]) -> Dialect:
    """Tell the dialect from the first records, and the fields that the user has mapped."""
    columns = {column for record in records for column in record}
    squashed = {squash(column) for column in columns}

    def has(*names: str) -> bool:
        return any(squash(name) in squashed for name in names)

    if columns.intersection(otlp.KEYS):
        return OTLP
    if has("conversationTurns"):
        return _BEDROCK
    has_query = has("query", *ALIASES["query"])
    has_answer = has("answer", *ALIASES["answer"]) or "answer" in mapped
    if has_query and has_answer and not has("type", "contexts", *ALIASES["contexts"]):
        is_listed = has(*passages.TEXTS) or (has("chunk") and has("chunk_id"))
        if is_listed or passages.repeats_queries(records):
            return PASSAGES
    if has("query"):
        return OURS
    if not has_query:
        if any(map(langfuse.has_observations, records)) or langfuse.is_observation(columns):
            return _LANGFUSE_OBSERVATIONS
        if has("turns") and has("scenario", "expected_outcome", "metricsData"):
            return _DEEPEVAL
        if not has("input", "answer", *ALIASES["answer"]) and (
            dialect := _langsmith_dialect(columns, mapped)
        ):
            return dialect
    if has("context.span_id", "context.trace_id") and has("input", "output"):
        return _PHOENIX_SPANS
    if has("node_id", "example_id", "splits") and any(c.startswith("input") for c in squashed):
        return _PHOENIX_DATASET
    if has("input"):
        if has("datasetId", "datasetName", "sourceTraceId", "sourceObservationId"):
            return _LANGFUSE_DATASET
        if not has("output", "answer", "contexts") or has("actual_output", "retrieval_context"):
            return _DEEPEVAL
        if has("timestamp") and has("release", "environment", "tags", "userId", "sessionId"):
            return _LANGFUSE_TRACES
        if has("context") and not has("answer", "contexts"):
            return _PHOENIX_SPANS
        is_settled = has("answer", "contexts", "reference", *ALIASES["reference"])
        if is_settled or mapped & {"answer", "reference"}:
            return _INPUT_AND_OUTPUT
        raise BadFileError(
            "`output` is the answer in a trace, but the reference in a dataset. Say which with "
            "--map answer=output or --map reference=output, or give --dialect."
        )
    if has("evolution_type", "episode_done") and not has("answer") and "answer" not in mapped:
        return _RAGAS_TEST_SET
    if has("user_input", "synthesizer_name") or (has("question") and has("contexts")):
        return _RAGAS
    return OURS


def _langsmith_dialect(columns: Set[str], mapped: Set[str]) -> Dialect | None:
    roots = {column.partition(".")[0].strip().lower() for column in columns}
    squashed = set(map(squash, columns))
    if {"runtype", "inputs"} <= squashed:
        return _LANGSMITH_RUNS
    if "inputs" in roots or {"input", "outputs"} <= roots:
        results = {"executiontime", "referenceoutputs", "referenceexampleid", "error", "latency"}
        is_result = "answer" in mapped or "reference" in roots or squashed & results
        return _LANGSMITH_EXPERIMENT if is_result else _LANGSMITH_DATASET
    is_anothers = "query" in mapped or squashed & {"nodeid", "exampleid", "splits"}
    if not is_anothers and any(squash(f"input_{key}") in squashed for key in QUESTION_KEYS):
        return _LANGSMITH_EXPERIMENT if "answer" in mapped else _LANGSMITH_DATASET
    return None
