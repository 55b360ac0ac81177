"""From the spans of one trace to one exchange. The order of the spans makes no difference."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from monitor.events import limits
from monitor.events.finish_reasons import Finish
from monitor.events.schema import Content, Ending, Exchange
from monitor.events.traces.assembly.evidence import gather_contexts, merge_contexts
from monitor.events.traces.assembly.prompts import passages_in_prompt, question_in
from monitor.events.traces.assembly.replies import Replies
from monitor.events.traces.assembly.tree import SpanTree
from monitor.events.traces.outcomes import TraceOutcome
from monitor.events.traces.spans import REQUEST_KINDS, UNKNOWN_DOCUMENTS, Span, SpanKind, Trait

_STAGES = {
    SpanKind.RETRIEVER: "retrieval",
    SpanKind.RERANKER: "rerank",
    SpanKind.LLM: "generation",
    SpanKind.EMBEDDING: "embedding",
    SpanKind.TOOL: "tool",
}
# An LLM call inside one of these rewrites a query or judges something, and answers nobody.
_SIDE_WORK = frozenset({SpanKind.RETRIEVER, SpanKind.RERANKER, SpanKind.TOOL, SpanKind.CHECK})
_STEPS = (SpanKind.CHAIN, SpanKind.AGENT, SpanKind.PLAIN)


class Trace:
    """Assembles an exchange from spans, of which at least one must be a request's."""

    def __init__(
        self, spans: Iterable[Span], contexts_from_prompt: bool | Callable[[str], bool] = False
    ) -> None:
        """`contexts_from_prompt` may go by the service, which is known only from all the spans."""
        self._tree = tree = SpanTree(spans)
        self._spans = tree.spans
        self._main = [span for span in tree.spans if not tree.is_inside(span, _SIDE_WORK)]
        requests = [span for span in self._main if span.kind in REQUEST_KINDS]
        requests = requests or tree.of_kind(*REQUEST_KINDS)
        requests = requests or [span for span in tree.spans if span.is_request]
        self._last_step = requests[-1]
        self._calls = _innermost(tree, [span for span in requests if span.kind == SpanKind.LLM])
        replies = Replies(tree, self._calls) if self._calls else None
        self._asides = replies.plain_asides if replies else set()
        self._take_as_source(replies.answering if replies else self._last_step)
        # Where the trace says what the user was shown, the call that wrote that is the one.
        shown = self._marked_answer() or self._wrappers_answer()
        if writers := [span for span in self._calls if shown and span.content.answer == shown]:
            self._take_as_source(writers[-1])
        if callable(contexts_from_prompt):
            contexts_from_prompt = contexts_from_prompt((self._root or self._top).service)
        self._contexts_from_prompt = contexts_from_prompt

    def _take_as_source(self, source: Span) -> None:
        self._source = source
        self._around = [source, *self._tree.ancestors(source)]  # Outward.
        self._top = [span for span in self._around if span.kind != SpanKind.PLAIN][-1]
        self._root = self._find_root()
        self._wrappers = self._find_wrappers()
        self._answer = self._find_answer()

    @property
    def is_finished(self) -> bool:
        """Whether the request is known to be over. If not, the rest may be on its way."""
        if self._root is None:
            return False
        streams = any(Trait.STREAMS in span.traits for span in self._spans)
        is_midway = streams or self._source.kind not in (SpanKind.LLM, SpanKind.AGENT)
        return not is_midway or self._answer is not None or self._has_failed(None)

    def to_exchange(self) -> tuple[Exchange, TraceOutcome]:
        outer = self._root or self._top
        content, result = self._content()
        failed = self._has_failed(content.answer)
        ending, finish = self._ending()
        outermost_first = [outer, *reversed(self._around), *self._spans]
        exchange = Exchange(
            outer.trace_id,
            outer.service,
            outer.end_ns / 1e9,
            content,
            latency_ms=self._latency_ms(),
            labels=self._labels(),
            usage=self._usage(),
            failed=failed,
            session_id=next((span.session_id for span in outermost_first if span.session_id), None),
            user_id=next((span.user_id for span in outermost_first if span.user_id), None),
            trace_id=outer.trace_id,
            span_id=self._top.span_id,
            contexts_unknown=result in (TraceOutcome.NO_RETRIEVAL, TraceOutcome.NO_DOCUMENT_TEXT),
            finish=finish,
            ending=ending.as_reported(finish),
            checks=(self._span_with_answer() or self._source).checks,
        )
        return exchange, TraceOutcome.FAILED if failed else result

    def _content(self) -> tuple[Content, TraceOutcome]:
        source = self._source
        contexts, history = gather_contexts(self._tree, source), source.content.history
        marks = (span.side_text.marked.query for span in sorted(self._spans, key=_outermost_first))
        marked_query = next(filter(None, marks), None)
        query = marked_query or self._query()
        results = (*source.content.contexts, *source.side_text.outside_results)
        # What the provider's own search found is in no message, so the prompt cannot make it up.
        is_in_prompt = contexts in (None, UNKNOWN_DOCUMENTS) and all(one.text for one in results)
        if self._contexts_from_prompt and is_in_prompt:
            found = passages_in_prompt(source.side_text.system_prompt, source.content, query)
            query, history = marked_query or found.question, found.history
            if found.passages:
                contexts = merge_contexts([found.passages, results])
            elif contexts is None:
                contexts = found.passages
        elif query and contexts and not marked_query:
            query = question_in(query, contexts)

        answer, result = self._answer, TraceOutcome.COMPLETE
        if answer is None:
            is_midway = Trait.CALLS_A_TOOL in source.traits
            result = TraceOutcome.ONLY_TOOL_CALL if is_midway else TraceOutcome.NO_ANSWER_TEXT
        elif contexts is None:
            result = TraceOutcome.NO_RETRIEVAL
        elif contexts == UNKNOWN_DOCUMENTS:
            result = TraceOutcome.NO_DOCUMENT_TEXT
        known = () if contexts is None or contexts == UNKNOWN_DOCUMENTS else contexts
        query = query and query[-limits.MAX_TEXT_CHARACTERS :]
        return Content(query, answer, known, history), result

    def _find_root(self) -> Span | None:
        """The service's root span. The spans below it are not kept, so its time may tell it."""
        top = self._top
        roots = [
            span
            for span in self._spans
            if span.is_root
            and span.service == top.service
            and (span in self._around or span.start_ns <= top.start_ns <= span.end_ns)
        ]
        return max(roots, key=lambda span: span.end_ns - span.start_ns, default=None)

    def _find_wrappers(self) -> list[Span]:
        """The spans that stand for the request as a whole, outermost first."""
        # An instrumentation may put an empty span around the one that has the input and output.
        inward = [span for span in reversed(self._around) if span.kind in _STEPS]
        telling = next(filter(_tells, inward), None)
        return [span for span in (self._root, self._top, telling) if span and span.kind in _STEPS]

    def _find_answer(self) -> str | None:
        if (marked := self._marked_answer()) is not None:
            return marked
        return self._wrappers_answer() or self._source.content.answer

    def _marked_answer(self) -> str | None:
        marks = (span.side_text.marked.answer for span in reversed(self._spans))
        return next((answer for answer in marks if answer is not None), None)

    def _wrappers_answer(self) -> str | None:
        """A chain's output, which is what the user saw after any parser or guardrail."""
        return next(filter(None, map(self._output_of, self._wrappers)), None)

    def _output_of(self, wrapper: Span) -> str | None:
        # LlamaIndex prints a reply with its role.
        answer = (wrapper.content.answer or "").removeprefix("assistant: ")
        return answer if answer and answer not in self._asides else None

    def _ending(self) -> tuple[Ending, Finish | None]:
        """How the answer ends by its text, which may be gone, and by its writer's word."""
        source = self._source
        finish = source.finish
        if shown := self._span_with_answer():
            return shown.ending, None if finish == "tool_call" else finish
        if Trait.CALLS_A_TOOL in source.traits and finish != "cut":
            finish = "tool_call"  # Gemini and the Responses API say that such a call stopped.
        return Ending(False, True) if source.is_blank else source.ending, finish

    def _span_with_answer(self) -> Span | None:
        """The span with the text that the user saw, if that is not just the call's own reply."""
        if marked := [span for span in self._spans if Trait.MARKED_ANSWER in span.traits]:
            return marked[-1]
        later = [call for call in self._calls if call.end_ns > self._source.end_ns]
        for span in self._wrappers:
            if answer := self._output_of(span):
                return span if answer != self._source.content.answer else None
            # Without its text, a chain's output cannot be told from that of a later aside.
            if span.ending.is_known and span.content.answer is None and not later:
                return span
        return None

    def _query(self) -> str | None:
        # The LLM's own input comes last, since it is often a template filled with documents.
        retrievers = [span for span in self._main if span.kind == SpanKind.RETRIEVER]
        spans = [*self._wrappers, *retrievers, self._source, *reversed(self._calls)]
        return next((span.content.query for span in spans if span.content.query), None)

    def _has_failed(self, answer: str | None) -> bool:
        """Whether the request failed. A step that failed and was tried again does not count."""
        has_answer = answer is not None or self._source.has_reply
        has_failed_step = not has_answer and self._last_step.failed
        whole = [span for span in (self._root, self._top) if span and span.kind in _STEPS]
        return has_failed_step or any(span.failed for span in whole)

    def _latency_ms(self) -> dict[str, float]:
        # Another service's clock may be off, so its spans do not stretch the total.
        own = [
            s for s in self._spans if s.service == self._top.service and s.kind != SpanKind.PLAIN
        ]
        whole = [self._root] if self._root else own
        if self._root and self._source.service == self._root.service:
            whole.append(self._source)  # A stream is read after the function that made it returns.
        nanoseconds = {"total": max(s.end_ns for s in whole) - min(s.start_ns for s in whole)}
        for kind, stage in _STAGES.items():
            pool = self._main if kind == SpanKind.LLM else self._spans
            if spans := [span for span in pool if span.kind == kind]:
                nanoseconds[stage] = _covered(spans)
        return {name: min(ns / 1e6, limits.MAX_LATENCY_MS) for name, ns in nanoseconds.items()}

    def _labels(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for span in [*self._spans, *filter(None, [self._root]), *reversed(self._around)]:
            if span.service == self._top.service or span.kind != SpanKind.PLAIN:
                labels |= span.labels
        return dict(list(labels.items())[: limits.MAX_MAP_ENTRIES])

    def _usage(self) -> dict[str, int]:
        # A framework and a provider's SDK can both record one call, and an agent sums its calls.
        counted = [
            span
            for span in self._spans
            if span.usage and span.kind in (SpanKind.LLM, SpanKind.AGENT)
        ]
        outer = self._tree.ids_around(counted)
        usage: Counter[str] = Counter()
        for span in counted:
            if span.span_id not in outer:
                usage.update(span.usage)
        return dict(usage)


def _tells(span: Span) -> bool:
    return bool(span.content.query or span.content.answer or span.ending.is_known)


def _covered(spans: Sequence[Span]) -> int:
    """The time during which at least one of them ran."""
    total, reached = 0, 0
    for span in sorted(spans, key=lambda span: span.start_ns):
        total += max(0, span.end_ns - max(span.start_ns, reached))
        reached = max(reached, span.end_ns)
    return total


def _innermost(tree: SpanTree, calls: list[Span]) -> list[Span]:
    """A framework and a provider's SDK can both record one call. The inner one is the truer."""
    replied = [span for span in calls if span.has_reply or Trait.CALLS_A_TOOL in span.traits]
    outer = tree.ids_around(replied)
    return [span for span in calls if span.span_id not in outer] or calls


def _outermost_first(span: Span) -> tuple[int, int]:
    return span.start_ns, -span.end_ns
