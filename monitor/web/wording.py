"""Numbers, times and names as people read them."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

from monitor.durations import DAY, HOUR, MINUTE
from monitor.phrasing import counted, one_line
from monitor.signals.registry import SIGNALS, Signal, Source, title_from

NOTHING = "–"

# A list of answers captions these scores more briefly than by their signal's title.
CAPTIONS = {
    "faithfulness": "faithful",
    "answer_relevancy": "relevant",
    "context_relevancy": "relevant",
}

OUTCOMES = {
    "scored": "Its claims were checked against its contexts.",
    "refusal": "The service declined to answer, so there are no claims to check.",
    "no_claims": "The answer states no facts, so there are no claims to check.",
    "no_context": "No context came with the answer, so its claims cannot be checked.",
    "unknown_context": "Its trace does not show the contexts, so its claims cannot be checked.",
    "unsupported_language": "The scorer cannot read this language.",
    "too_long": "It has more claims or contexts than the scorer checks for one answer.",
    "error": "The scorer failed on this answer.",
    "shed": "It was sampled, but passed over because scoring had fallen behind.",
    "incomplete": "The other half of this exchange did not come in time.",
    "no_text": "There was no text to score.",
}


# Why a signal stopped firing, where its badge does not say enough.
ENDINGS = {
    "accepted": "This was not fixed: someone accepted it as normal.",
    "undone": "This was accepted, and that was undone. If it goes on, a new incident opens.",
    "baseline_changed": "No recovery was seen: someone replaced the baseline.",
    "no_traffic": "No recovery was seen: nothing was left to test. If the fault is still there "
    "when traffic returns, a new incident opens.",
    "superseded": "Another fall began before all of this one had recovered.",
}


def signal_of(signal: Signal | str) -> Signal:
    """A signal, or the built-in one of this name. Any other name stands for a plain number."""
    if not isinstance(signal, str):
        return signal
    known = SIGNALS.get(signal)
    return known or Signal(signal, title_from(signal), signal, source=Source.OWN, unit="number")


def title_of(name: Signal | str) -> str:
    """The title of a signal, or of any other name such as an outcome's."""
    if not isinstance(name, str):
        return name.title
    return SIGNALS[name].title if name in SIGNALS else name.replace("_", " ").capitalize()


def both_ends(text: str, width: int) -> str:
    """One line with a text's start and its end, which is where a cut shows."""
    if len(text) <= width:
        return one_line(text)
    start, end = one_line(text[: width // 3]), one_line(text[-width // 2 :])
    return f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    # 99.8% must not read as all, nor 0.2% as none.
    digits = 1 if 0 < share < 0.0995 or 0.995 <= share < 1 else 0
    return f"{100 * share:.{digits}f}%"


def seconds(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{1000 * value:.0f} ms" if value < 0.9995 else f"{value:.1f} s"


def score(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.2f}"


def stars(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.1f}"


def value_of(value: float | None, signal: Signal | str) -> str:
    if (measure := signal_of(signal)).unit == "number":
        # To a hundredth of its range or finer: 0.02 from 0 to 1, and 71.4 from 0 to 100.
        digits = max(0, 2 - math.floor(math.log10(measure.span) + 1e-9))
        return NOTHING if value is None else f"{value:z,.{digits}f}"
    formats = {"ratio": score, "rate": percent, "stars": stars, "seconds": seconds}
    return formats[measure.unit](value)


def result_of(value: float, signal: Signal | str) -> str:
    """One answer's value of a team's own signal."""
    if signal_of(signal).unit == "rate":
        return "Pass" if value else "Fail"
    return value_of(value, signal)


def tone(value: float, signal: Signal) -> str:
    """The colour of one answer's score. A single unsupported claim is worth a warning."""
    level = signal.level(value)
    if level <= 0.5:
        return "bad"
    return "warn" if level < (1 if signal.field == "faithfulness" else 0.7) else ""


def unit_of(signal: Signal | str) -> str:
    """What the signal is counted in: `score`, `vote` or `request`."""
    return signal_of(signal).source.value


def moment(timestamp: float, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime(pattern)


def days(first: float, last: float) -> str:
    return " to ".join(dict.fromkeys(moment(time, "%d %b %Y") for time in (first, last)))


def rough_duration(span: float) -> str:
    for unit, name, from_count in ((DAY, "day", 2), (HOUR, "hour", 2), (MINUTE, "minute", 1)):
        if span >= from_count * unit:
            return counted(round(span / unit), name)
    return counted(max(0, round(span)), "second")


def sparkline(values: Sequence[float], signal: Signal | str) -> str:
    """A trend in block characters. It has a least range, so that noise stays flat."""
    measure = signal_of(signal)
    least = 1.5 if measure.unit == "seconds" else 0.3 * measure.span
    span = max(max(values) - min(values), least)
    low = max(measure.low, (min(values) + max(values) - span) / 2)
    return "".join("▁▂▃▄▅▆▇█"[round(7 * (value - low) / span)] for value in values)
