"""Reading the values of a team's own signals from what was sent or computed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real
from typing import Any

from monitor.events.fields import BLANKS, quoted_name
from monitor.events.limits import MAX_MAP_ENTRIES
from monitor.phrasing import counted
from monitor.signals.own.catalog import OwnSignals
from monitor.signals.registry import Signal

OTHER_NAMES = "__overflow__"  # For those that may be users' text, and those past a limit.

_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed"), True),
    **dict.fromkeys(("false", "no", "fail", "failed"), False),
}
_ROUNDING = 1e-6  # Of the range. A mean or a cosine can leave it by this much.


class Fault(StrEnum):
    """Why a score was not used."""

    UNDECLARED = "undeclared"
    OUT_OF_RANGE = "out_of_range"
    NOT_A_NUMBER = "not_a_number"
    FAILED = "failed"
    SHED = "shed"
    INTERRUPTED = "interrupted"


_EXPLANATIONS = {
    Fault.UNDECLARED: ("the name is not in `signals`", "Declare it there, or stop sending it."),
    Fault.OUT_OF_RANGE: ("the value is outside its range", "Check its `range` in `signals`."),
    Fault.NOT_A_NUMBER: (
        "the value is not a number or a boolean",
        "Send `scores` as an object of names and numbers.",
    ),
    Fault.FAILED: ("its scorer failed", "That scorer's log has the cause."),
    Fault.SHED: ("it is too slow", "Simplify its pattern, or speed up its scorer."),
    Fault.INTERRUPTED: (
        "the monitor restarted before its scorer's turn, and the text was not kept",
        "With `keep_text`, such answers are scored after a restart.",
    ),
}


def explain(name: str, fault: Fault, count: int) -> tuple[str, str]:
    """What happened to these scores, and what to do about it."""
    cause, fix = _EXPLANATIONS[fault]
    whose = "with other names" if name == OTHER_NAMES else f"of `{name}`"
    return f"{counted(count, 'score')} {whose} went unused: {cause}.", fix


@dataclass(slots=True)
class Readings:
    """One answer's own values, and the faults of the others, each by name."""

    values: dict[str, float] = field(default_factory=dict)
    faults: dict[str, Fault] = field(default_factory=dict)

    def add(self, signal: Signal, given: Any) -> None:
        value = _read_value(signal, given)
        if isinstance(value, Fault):
            self.faults[signal.name] = value
        elif value is not None:
            self.values[signal.name] = value


def read_scores(own: OwnSignals, scores: Mapping[str, Any], is_record: bool = False) -> Readings:
    """Read an event's `scores`. A record that `score` wrote has the computed signals there too."""
    readings = Readings()
    for name, given in scores.items():
        if signal := own.sent_as(name) or (is_record and own.signals.get(name)):
            readings.add(signal, given)
        elif given is not None:
            is_shown = quoted_name(name) and len(readings.faults) < MAX_MAP_ENTRIES
            fault = Fault.UNDECLARED if name else Fault.NOT_A_NUMBER
            readings.faults[name if is_shown else OTHER_NAMES] = fault
    return readings


def read_answer(own: OwnSignals, scores: Mapping[str, Any], answer: str | None) -> Readings:
    """A file's row: its scores, with the checks made anew if it has its answer."""
    readings = read_scores(own, scores, is_record=True)
    for name, passes in own.check(answer).items() if answer is not None else ():
        if passes is None:
            readings.values.pop(name, None)
            readings.faults[name] = Fault.SHED
        else:
            readings.values[name] = float(passes)
    return readings


def _read_value(signal: Signal, given: Any) -> float | Fault | None:
    if type(given) is str:
        word = given.strip().lower()
        if word in BLANKS:
            return None
        try:
            given = _WORDS[word] if word in _WORDS else float(word)
        except ValueError:
            return Fault.NOT_A_NUMBER
    if given is None:
        return None
    if type(given) is bool:
        return signal.scale if given else signal.low
    if isinstance(given, Exception):
        return Fault.FAILED
    if not isinstance(given, Real):
        return Fault.NOT_A_NUMBER
    try:
        number = float(given)
    except OverflowError:
        return Fault.OUT_OF_RANGE
    if math.isnan(number):  # As Ragas writes where it has no score.
        return None
    slack = _ROUNDING * signal.span
    if not signal.low - slack <= number <= signal.scale + slack:
        return Fault.OUT_OF_RANGE
    return min(signal.scale, max(signal.low, number))
