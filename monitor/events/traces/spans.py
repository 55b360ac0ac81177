"""A span, reduced to what an exchange needs, whichever convention it was written in."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from hashlib import sha256
from itertools import islice

from monitor.access.grants import Scope
from monitor.events.finish_reasons import Finish
from monitor.events.schema import UNKNOWN_ENDING, Content, Context, Ending

# Stands for documents that were retrieved but whose text was not recorded.
UNKNOWN_DOCUMENTS = (Context(""),)


class SpanKind(StrEnum):
    RETRIEVER = "retriever"
    RERANKER = "reranker"
    LLM = "llm"
    AGENT = "agent"
    CHAIN = "chain"
    TOOL = "tool"
    EMBEDDING = "embedding"
    CHECK = "check"  # A guardrail or an evaluator, whose LLM calls give no answer to the user.
    MESSAGES = "messages"  # A log record with text of the LLM call that is its parent.
    PLAIN = "plain"  # In no convention of ours. Only a service's root is kept, for its time.


REQUEST_KINDS = frozenset({SpanKind.RETRIEVER, SpanKind.LLM, SpanKind.AGENT})


class Trait(StrEnum):
    """What is known of a span apart from its text."""

    MARKED = "marked"  # It has `rag.query`, `rag.answer` or `rag.contexts`.
    MARKED_ANSWER = "marked_answer"
    MARKED_CONTEXTS = "marked_contexts"  # They may be an empty list.
    FOUND_NOTHING = "found_nothing"  # A chain's step gave an empty list of documents.
    CALLS_A_TOOL = "calls_a_tool"  # An LLM call that asks for one, and gives no answer.
    HANDS_OVER = "hands_over"  # A tool that passes the turn to another agent, and finds nothing.
    STREAMS = "streams"  # It returned a stream, so its LLM call may end after it.
    NAMED_AS_ASIDE = "named_as_aside"  # Its name is that of a grader, a guard or a titler.
    # Of an LLM call, whose prompt and reply may come in records of their own.
    SHOWS_PROMPT = "shows_prompt"
    SHOWS_REPLY = "shows_reply"
    SHOWS_BLANK_REPLY = "shows_blank_reply"
    # Noted only where a call's text is dropped.
    GIVES_A_VERDICT = "gives_a_verdict"
    GIVES_A_LABEL = "gives_a_label"
    TOLD_AS_ASIDE = "told_as_aside"  # Its prompt asks for a judgement or a title.


@dataclass(frozen=True, slots=True)
class SideText:
    """A span's text other than its own input and output."""

    marked: Content = field(default_factory=Content)  # What the application says is to be scored.
    system_prompt: str | None = None
    # Results in an LLM call's messages for which this trace has no tool's span: those of earlier
    # turns, and of tools that the provider runs.
    outside_results: tuple[Context, ...] = ()


NO_SIDE_TEXT = SideText()


def trace_key(trace_id: str, scope: Scope) -> str:
    return trace_id if scope is None else f"{trace_id}/{_digest(scope)}"


def trace_id_of(key: str) -> str:
    return key.partition("/")[0]


@cache
def _digest(scope: frozenset[str]) -> str:
    return sha256(ascii(sorted(scope)).encode()).hexdigest()[:16]


@dataclass(slots=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str | None
    service: str
    kind: SpanKind
    start_ns: int
    end_ns: int
    is_root: bool = False  # Of its service's part of the trace, which may sit behind a gateway.
    failed: bool = False
    content: Content = field(default_factory=Content)
    labels: dict[str, str] = field(default_factory=dict)
    usage: dict[str, int] = field(default_factory=dict)
    session_id: str | None = None
    user_id: str | None = None
    side_text: SideText = NO_SIDE_TEXT
    traits: list[Trait] = field(default_factory=list)
    finish: Finish | None = None
    ending: Ending = UNKNOWN_ENDING  # Of `answer`, which may be gone when the trace is whole.
    checks: dict[str, bool] | None = None  # Likewise. By each check's `Signal.field`.
    scope: Scope = None  # Of the sender's token. It is not kept in the store.

    @property
    def trace_key(self) -> str:
        """What it waits under. Only spans that were sent for the same services are joined."""
        return trace_key(self.trace_id, self.scope)

    @property
    def answer(self) -> str | None:
        """The answer that it is marked with, or else its own output."""
        marked = self.side_text.marked.answer
        return self.content.answer if marked is None else marked

    @property
    def has_reply(self) -> bool:
        """Whether it is a call that gave text, even if that is not kept."""
        is_call = self.kind == SpanKind.LLM
        return is_call and bool(self.content.answer or Trait.SHOWS_REPLY in self.traits)

    @property
    def is_blank(self) -> bool:
        """Whether it is a call that records text, and shows a reply with nothing in it."""
        is_recorded = Trait.SHOWS_PROMPT in self.traits and Trait.SHOWS_BLANK_REPLY in self.traits
        has_more = self.has_reply or Trait.CALLS_A_TOOL in self.traits
        return is_recorded and not (has_more or self.failed or self.finish == "tool_call")

    @property
    def is_request(self) -> bool:
        """Whether it makes its trace an exchange."""
        return self.kind in REQUEST_KINDS or Trait.MARKED in self.traits

    def redacted(self, redact: Callable[[Content], Content]) -> "Span":
        """A copy after one call of `redact`, so that a secret found in one text goes from all."""
        own, side, marked = self.content, self.side_text, self.side_text.marked
        if side is NO_SIDE_TEXT or side == NO_SIDE_TEXT:
            whole = redact(own)
            return self if whole is own else replace(self, content=whole)
        texts = (marked.query, marked.answer, side.system_prompt)
        groups = (own.contexts, marked.contexts, side.outside_results)
        together = [Context(text) for text in texts if text]
        together += [context for group in groups for context in group]
        whole = redact(given := Content(own.query, own.answer, tuple(together), own.history))
        if whole is given:
            return self
        parts = iter(whole.contexts)
        query, answer, system_prompt = (text and next(parts).text for text in texts)
        contexts, marked_contexts, results = (tuple(islice(parts, len(one))) for one in groups)
        side = SideText(Content(query, answer, marked_contexts), system_prompt, results)
        return replace(self, content=replace(whole, contexts=contexts), side_text=side)
