"""Gathering the contexts that an answer had, from all the places where a trace may hold them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

from monitor.events import limits
from monitor.events.schema import Context
from monitor.events.traces.assembly.tree import SpanTree
from monitor.events.traces.spans import UNKNOWN_DOCUMENTS, Span, SpanKind, Trait

_DOCUMENT_SOURCES = frozenset({SpanKind.RETRIEVER, SpanKind.RERANKER})
_STEPS = (SpanKind.CHAIN, SpanKind.AGENT, SpanKind.PLAIN)
# Searching one text for another is bounded by these, whatever the size of a trace.
_DOCUMENTS_SOUGHT = 50
_OPENING_CHARACTERS = 80
_NOT_WORDS = re.compile(r"\\[nt]|[\W_]+")


class Prompt:
    """All that an LLM call was given."""

    def __init__(self, call: Span) -> None:
        content, side = call.content, call.side_text
        self._texts = [side.system_prompt or "", content.query or ""]
        self._texts += [turn.text for turn in content.history]
        self._texts += [result.text for result in (*content.contexts, *side.outside_results)]
        self.size = sum(map(len, self._texts))

    @cached_property
    def _words(self) -> str:
        return _words_of(" ".join(self._texts))

    def quotes(self, text: str) -> bool:
        """Whether it has the start of `text`, however a template spaced or escaped that."""
        opening = _words_of(text[:_OPENING_CHARACTERS])
        if len(text) > _OPENING_CHARACTERS:
            opening = opening.rstrip()  # Its last word may be cut.
        return bool(opening.strip()) and opening in self._words


def _words_of(text: str) -> str:
    return f" {' '.join(_NOT_WORDS.sub(' ', text).split())} "


def document_openings(tree: SpanTree) -> list[str]:
    """The starts of some of the documents and tools' results in a trace."""
    spans = (span for span in tree.spans if span.kind != SpanKind.LLM)
    groups = (span.side_text.marked.contexts or span.content.contexts for span in spans)
    openings = {one.text[: _OPENING_CHARACTERS + 1]: None for group in groups for one in group}
    return list(islice(filter(None, openings), _DOCUMENTS_SOUGHT))


def gather_contexts(tree: SpanTree, source: Span) -> tuple[Context, ...] | None:
    """The contexts of the answer that `source` wrote.

    None if the trace shows no retrieval, and `UNKNOWN_DOCUMENTS` if it lacks some of their text.
    """
    if marked := [span for span in tree.spans if Trait.MARKED_CONTEXTS in span.traits]:
        return merge_contexts([span.side_text.marked.contexts for span in marked])
    searches = _searches(tree, source)
    sources = _sources(tree, searches)
    # A framework and a provider's SDK can both record the call.
    calls = [span for span in (source, *tree.ancestors(source)) if span.kind == SpanKind.LLM]
    sent = next(filter(None, (call.content.contexts for call in calls)), ())
    outside = next(filter(None, (call.side_text.outside_results for call in calls)), ())
    passed = _passed_documents(tree, source)

    # The results that the model was sent repeat those of the tools' spans, or fill their gaps.
    tools = [span for span in searches if span.kind == SpanKind.TOOL]
    if tools and not any(_is_unknown(span.content.contexts) for span in tools if not span.failed):
        sent = ()
    elif any(context.text for context in sent):
        sources = [s for s in sources if _has_text(s) or (tools and s.kind != SpanKind.TOOL)]
    elif sources and not tools:
        sent = ()
    groups = [span.content.contexts for span in sources]
    if any(span.kind in _DOCUMENT_SOURCES and _has_text(span) for span in sources):
        # The retrievers and rerankers have had their say; a step may have added to them.
        passed = passed and _quoted(_beyond(passed, groups), Prompt(source))
    elif passed:  # A vector store's span has bare ids, and the step around it the text.
        groups = [span.content.contexts for span in sources if span.kind == SpanKind.TOOL]
    for further in filter(None, (sent, passed, outside)):
        groups.append(_beyond(further, groups))
    found_nothing = any(Trait.FOUND_NOTHING in span.traits for span in tree.spans)
    return merge_contexts(groups) if searches or found_nothing or any(groups) else None


def _quoted(contexts: Sequence[Context], prompt: Prompt) -> tuple[Context, ...]:
    return tuple(one for one in contexts[:_DOCUMENTS_SOUGHT] if prompt.quotes(one.text))


def _searches(tree: SpanTree, source: Span) -> list[Span]:
    """The retrievers, rerankers and tools that ran for the answer, failed ones too."""
    spans = [
        span
        for span in tree.of_kind(SpanKind.TOOL, *_DOCUMENT_SOURCES)
        if not tree.is_inside(span, [SpanKind.CHECK]) and Trait.HANDS_OVER not in span.traits
    ]
    # A tool that saves or sends the answer often returns it, which would prove anything.
    return [span for span in spans if span.kind != SpanKind.TOOL or not _follows(span, source)]


def _follows(span: Span, source: Span) -> bool:
    """Whether it began after the answer was written. Another service's clock may be off."""
    has_answered = source.kind == SpanKind.LLM and source.content.answer is not None
    return has_answered and span.service == source.service and span.start_ns > source.end_ns


def _sources(tree: SpanTree, searches: Sequence[Span]) -> list[Span]:
    """The spans whose documents and results reached the answer."""
    sources: list[Span] = []
    # A tool around a retriever repeats its documents, or has a model sum them up.
    retrievers = tree.of_kind(SpanKind.RETRIEVER)
    around_retrievers = tree.ids_around(
        s for s in retrievers if not _is_unknown(s.content.contexts)
    )
    for span in searches:
        is_bare = span.kind == SpanKind.RETRIEVER and _is_unknown(span.content.contexts)
        if span.failed or (is_bare and tree.is_inside(span, [SpanKind.TOOL])):
            continue
        if span.kind == SpanKind.TOOL:
            if span.span_id not in around_retrievers:
                sources.append(span)
        # An outer retriever has merged or filtered what an inner one found.
        elif not any(up.kind in _DOCUMENT_SOURCES and _has_text(up) for up in tree.ancestors(span)):
            if span.kind == SpanKind.RETRIEVER:
                sources.append(span)
            elif _has_text(span):
                sources = [*(kept for kept in sources if kept.kind != SpanKind.RETRIEVER), span]
    # A vector store's span with bare ids often lies beside the retriever's, which has the text.
    if any(span.kind in _DOCUMENT_SOURCES and _has_text(span) for span in sources):
        return [span for span in sources if span.kind == SpanKind.TOOL or _has_text(span)]
    return sources


def _passed_documents(tree: SpanTree, source: Span) -> tuple[Context, ...]:
    """The documents in the state of a graph, or in the arguments and results of a chain's steps."""
    found: dict[str, Context] = {}
    for span in tree.of_kind(*_STEPS):
        if span.content.contexts and not _follows(span, source):
            found |= {one.text: one for one in span.content.contexts if one.text not in found}
    found.pop("", None)
    if not found:
        return ()
    # A prompt's step gets the same documents again, joined into one text.
    first = list(islice(found.values(), _DOCUMENTS_SOUGHT))
    return tuple(one for n, one in enumerate(found.values()) if not _is_made_of(one, first[:n]))


def _beyond(
    contexts: Sequence[Context], groups: Iterable[Sequence[Context]]
) -> tuple[Context, ...]:
    """Those of `contexts` that are more than the known ones joined together."""
    known = list(islice((one for group in groups for one in group if one.text), _DOCUMENTS_SOUGHT))
    return tuple(context for context in contexts if not _is_made_of(context, known))


def _is_made_of(context: Context, known: Sequence[Context]) -> bool:
    rest = context.text
    for one in known:
        rest = rest.replace(one.text, "")
    return rest != context.text and not any(map(str.isalnum, rest))


def merge_contexts(groups: Sequence[Sequence[Context]]) -> tuple[Context, ...]:
    """Each text once, or `UNKNOWN_DOCUMENTS` if a group has none or there are too many."""
    contexts: dict[str, Context] = {}
    for group in groups:
        contexts |= {one.text: one for one in group if one.text and one.text not in contexts}
    is_whole = len(contexts) <= limits.MAX_CONTEXTS and not any(map(_is_unknown, groups))
    return tuple(contexts.values()) if is_whole else UNKNOWN_DOCUMENTS


def _is_unknown(contexts: Sequence[Context]) -> bool:
    return bool(contexts) and not any(context.text for context in contexts)


def _has_text(span: Span) -> bool:
    return any(context.text for context in span.content.contexts)
