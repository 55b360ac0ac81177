"""About how much memory a decoded item takes until it is stored, whatever its size on the wire."""

from monitor.events.rejects import Reject
from monitor.events.schema import Content, Event, Exchange, Feedback
from monitor.events.traces.spans import NO_SIDE_TEXT, Span

BATCH_SIZE = 16 * 2**20  # A source stores what it has decoded when that has reached this size.

_ITEM = 1200  # Its objects, and its rows on their way to the store.
_ENTRY = 120  # A context, a turn, a label or the like, without its text.
_size_of = str.__sizeof__  # One emoji makes each character of a text take four bytes.


def event_size(event: Event) -> int:
    if isinstance(event, Feedback):
        return _ITEM + _size_of(event.comment or "")
    scores = _ITEM * len(event.scores) if event.scores else 0  # Each gets a row of its own.
    if not isinstance(event, Exchange):
        return _ITEM + scores
    entries = len(event.labels) + len(event.latency_ms) + len(event.usage)
    vote = event_size(event.vote) if event.vote else 0
    return _ITEM + _ENTRY * entries + content_size(event.content) + vote + scores


def span_size(span: Span) -> int:
    size = _ITEM + content_size(span.content)
    for name, value in span.labels.items():
        size += _size_of(name) + _size_of(value)
    if (side := span.side_text) is not NO_SIDE_TEXT:
        size += content_size(side.marked)
        size += content_size(Content(side.system_prompt, None, side.outside_results))
    return size


def reject_size(reject: Reject) -> int:
    return _ITEM // 2 + len(reject.payload)


def content_size(content: Content) -> int:
    size = _size_of(content.query or "") + _size_of(content.answer or "")
    for context in content.contexts:
        size += _ENTRY + _size_of(context.text) + len(context.id or "")
    for turn in content.history:
        size += _ENTRY + _size_of(turn.text)
    return size
