"""An event as it was read, short enough to check by eye."""

from collections.abc import Callable, Iterator, Sequence

from monitor.durations import format_time
from monitor.events.fields import quoted_name
from monitor.events.schema import Event, Feedback, ScoreEvent
from monitor.phrasing import counted, listed

Redact = Callable[[str], str]

_SHOWN_CHARACTERS = 76
_SHOWN_CONTEXTS = 3


def of_each_type(events: Sequence[Event], number: int) -> list[Event]:
    """The newest `number`, and more where it takes more to have one of each type."""
    # An exchange shows more of what can go wrong than a vote does.
    ordered = sorted(
        events, key=lambda event: (event.type in ("feedback", "score"), -event.timestamp)
    )
    firsts: dict[str, int] = {}
    for index, event in enumerate(ordered):
        firsts.setdefault(event.type, index)
    others = [index for index in range(len(ordered)) if index not in firsts.values()]
    chosen = [*firsts.values(), *others][: max(number, len(firsts))] if number else []
    return [ordered[index] for index in sorted(chosen)]


def describe_event(event: Event, redact: Redact | None) -> Iterator[str]:
    """The lines that show an event. Without `redact`, a text is shown by its length alone."""
    yield f"{event.type} {event.service}/{event.id} at {format_time(event.timestamp)}"
    if isinstance(event, Feedback):
        yield f"  rating    {event.rating}"
        return
    if event.scores:
        yield "  scores    " + listed(
            quoted_name(name) or "(another name)" for name in event.scores
        )
    if isinstance(event, ScoreEvent):
        return
    content = event.content
    yield f"  query     {_excerpt(content.query, redact)}"
    answer = "(the request failed)" if event.failed else _excerpt(content.answer, redact)
    yield f"  answer    {answer}"
    for number, context in enumerate(content.contexts[:_SHOWN_CONTEXTS], 1):
        yield f"  context {number} {_excerpt(context.text, redact)}"
    if len(content.contexts) > _SHOWN_CONTEXTS:
        yield f"            and {len(content.contexts) - _SHOWN_CONTEXTS} more"
    if event.vote or event.vote_fault:
        yield f"  rating    {event.vote.rating if event.vote else event.vote_fault}"
    if event.latency_ms:
        yield "  latency   " + ", ".join(f"{k} {ms:,g} ms" for k, ms in event.latency_ms.items())
    if event.labels:
        yield "  labels    " + ", ".join(f"{k}={value}" for k, value in event.labels.items())


def _excerpt(text: str | None, redact: Redact | None) -> str:
    if not text:
        return "(none)" if text is None else "(empty)"
    length = f"({counted(len(text), 'character')})"
    if redact is None:
        return length
    shown = redact(text)
    if len(shown) <= _SHOWN_CHARACTERS:
        return f'"{shown}"'
    return f'"{shown[:_SHOWN_CHARACTERS]}" {length}'
