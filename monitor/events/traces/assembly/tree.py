"""The spans of one trace, in the order in which they ended, with the way up from each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from monitor.events import limits
from monitor.events.schema import Content, Turn
from monitor.events.traces.spans import Span, SpanKind


class SpanTree:
    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans, key=lambda span: (span.end_ns, -span.start_ns, span.span_id))
        records = defaultdict(list)
        for span in ordered:
            if span.kind == SpanKind.MESSAGES:
                records[span.parent_id].append(span)
        self._by_id = {
            span.span_id: _with_messages(span, records.get(span.span_id, ()))
            for span in ordered
            if span.kind != SpanKind.MESSAGES
        }
        self.spans = list(self._by_id.values())
        self._ancestors = {span.span_id: self._way_up(span) for span in self.spans}

    def of_kind(self, *kinds: SpanKind) -> list[Span]:
        return [span for span in self.spans if span.kind in kinds]

    def ancestors(self, span: Span) -> Sequence[Span]:
        """Its parent first."""
        return self._ancestors[span.span_id]

    def _way_up(self, span: Span) -> list[Span]:
        found: list[Span] = []
        # Parent ids can be forged into a loop.
        while (parent := self._by_id.get(span.parent_id or "")) and len(found) < limits.MAX_NESTING:
            found.append(span := parent)
        return found

    def is_inside(self, span: Span, kinds: Collection[SpanKind]) -> bool:
        return any(ancestor.kind in kinds for ancestor in self.ancestors(span))

    def ids_around(self, spans: Iterable[Span]) -> set[str]:
        return {ancestor.span_id for span in spans for ancestor in self.ancestors(span)}


def _with_messages(call: Span, records: Sequence[Span]) -> Span:
    """The call, with the text and the finish reason that came apart from it as log records."""
    if not records:
        return call
    parts = [call, *records]
    asked = [part.content for part in parts if part.content.query]
    answer = next((part.content.answer for part in parts if part.content.answer), None)
    results = tuple(context for part in parts for context in part.content.contexts)
    # With a record for each message, the user's earlier ones are all that is known of the past.
    earlier = [Turn("user", one.query or "") for one in asked[:-1] if one.query != asked[-1].query]
    history = next((one.history for one in reversed(asked) if one.history), tuple(earlier))
    prompts = dict.fromkeys(filter(None, (part.side_text.system_prompt for part in parts)))
    side_text = replace(
        call.side_text,
        system_prompt="\n\n".join(prompts) or None,
        outside_results=tuple(one for part in parts for one in part.side_text.outside_results),
    )
    content = Content(asked[-1].query if asked else None, answer, results, history)
    traits = sorted({trait for part in parts for trait in part.traits})
    finish = next((part.finish for part in parts if part.finish), None)
    ending = next((part.ending for part in parts if part.ending.is_known), call.ending)
    call = replace(call, checks=next((part.checks for part in parts if part.checks), None))
    return replace(
        call, content=content, side_text=side_text, traits=traits, finish=finish, ending=ending
    )
