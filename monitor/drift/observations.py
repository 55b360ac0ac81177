"""What the detector sees of a scored answer or a vote. In `serve` it holds no user text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.events import fields, limits
from monitor.events.content import read_contexts
from monitor.events.documents import document_names
from monitor.events.questions import question_key
from monitor.events.rejects import BadEventError, Reason
from monitor.events.schema import DEFAULT_SERVICE, Ending
from monitor.scoring.results import Outcome
from monitor.signals.ignoring import IgnoredSentences
from monitor.signals.records import read_claims, read_ending, without_ignored
from monitor.signals.registry import SATISFACTION, SIGNALS, Source, ending_signals
from monitor.signals.sketches import AnswerSketch, sketch_answer
from monitor.signals.values import UNJUDGED, ending_values, score_values

Embedding = NDArray[np.floating[Any]]

_ENDINGS = frozenset(ending_signals())
_ENDING_FIELDS = frozenset({*Ending._fields, "answer", "finish_reason"})
_DOCUMENT_FIELDS = frozenset({"documents", "contexts"})
_OUTCOMES = {outcome.value for outcome in Outcome}


@dataclass(slots=True)
class Observation:
    levels: dict[str, float]  # By signal; higher is better.
    time: float | None = None
    segments: tuple[str, ...] = ()  # Its labels, each like `prompt=v8`.
    session_id: str | None = None
    fingerprint: str | None = None
    backfill: bool = False
    position: int | None = None  # Its row in the store, by which a baseline finds it again.
    event_id: str | None = None
    embedding: Embedding | None = None
    sketch: AnswerSketch | None = field(default=None, kw_only=True)
    question: str | None = field(default=None, kw_only=True)  # Its `question_key`.
    # Keys from the store, where only a diagnosis reads them, or names from a file.
    documents: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def is_vote(self) -> bool:
        return SATISFACTION in self.levels

    @property
    def source(self) -> Source:
        """What it was measured on."""
        return source_of(next(iter(self.levels))) if self.levels else Source.SCORER

    @property
    def stream(self) -> str:
        """The rows among which its session and its question count once."""
        return stream_of(next(iter(self.levels))) if self.levels else Source.SCORER.name

    def by_stream(self) -> list["Observation"]:
        """Part a file's row, which has an answer's scores and its ending together."""
        if not SIGNALS.keys() >= self.levels.keys():
            plain = replace(self, fingerprint=None, embedding=None, sketch=None)
            own = [{name: one} for name, one in self.levels.items() if name not in SIGNALS]
            ours = {name: one for name, one in self.levels.items() if name in SIGNALS}
            parts = replace(self, levels=ours).by_stream() if ours else []
            return parts + [replace(plain, levels=levels) for levels in own]
        if _ENDINGS.isdisjoint(self.levels) or _ENDINGS.issuperset(self.levels):
            return [self]
        scores = {name: level for name, level in self.levels.items() if name not in _ENDINGS}
        ending = {name: level for name, level in self.levels.items() if name in _ENDINGS}
        return [
            replace(self, levels=scores),
            replace(self, levels=ending, fingerprint=None, embedding=None, sketch=None),
        ]


def source_of(signal: str) -> Source:
    return SIGNALS[signal].source if signal in SIGNALS else Source.OWN


@cache
def stream_of(signal: str) -> str:
    """Each of a team's own signals is a stream, since each may come at a time of its own."""
    return SIGNALS[signal].source.name if signal in SIGNALS else f"own:{signal}"


def segments_of(labels: Mapping[str, str]) -> tuple[str, ...]:
    return tuple([f"{name.replace('=', '_')}={value}" for name, value in labels.items()])


def label_of(segment: str) -> str:
    return segment.partition("=")[0]


def vote_levels(rating: str) -> dict[str, float]:
    return {SATISFACTION: float(rating == "up")}


def score_levels(record: Mapping[str, Any]) -> dict[str, float]:
    """The level of each signal that a score record or stored row has."""
    return {name: SIGNALS[name].level(value) for name, value in score_values(record).items()}


def ending_levels(record: Mapping[str, Any]) -> dict[str, float]:
    return {name: SIGNALS[name].level(value) for name, value in ending_values(record).items()}


def read_record(
    record: Mapping[str, Any],
    numbers_are_stars: bool = False,
    ignored: IgnoredSentences | None = None,
) -> tuple[str, Observation]:
    """The service and the observation in a row of a file. Raises `BadEventError`."""
    get = record.get
    levels, sketch = _read_levels(record), None
    if "claims" in record:
        all_claims = read_claims(record["claims"])
        scores, claims = without_ignored(dict(record), all_claims, ignored)
        levels = levels if len(claims) == len(all_claims) else _read_levels(scores)
        sketch = sketch_answer(claims, query if type(query := get("query")) is str else None)
    if not levels and not fields.is_missing(get("rating")):
        levels = vote_levels(fields.read_rating(get("rating"), None, numbers_are_stars))
    elif not _ENDING_FIELDS.isdisjoint(record):
        levels |= ending_levels(read_ending(record, bool(levels), ignored))
    service = fields.read_id(get("service"), "service", limits.MAX_NAME_CHARACTERS)
    time, labels, model = get("timestamp"), get("labels"), get("model")
    return service or DEFAULT_SERVICE, Observation(
        levels,
        None if time is None else fields.read_timestamp(time, now=limits.END_OF_TIME),
        () if labels is None and model is None else segments_of(fields.read_labels(labels, model)),
        fields.read_id(get("session_id"), "session_id"),
        fields.read_id(get("fingerprint"), "fingerprint"),
        sketch=sketch,
        question=read_question(record),
        documents=() if _DOCUMENT_FIELDS.isdisjoint(record) else _read_documents(record),
    )


def read_question(record: Mapping[str, Any]) -> str | None:
    """The key of a row's question: the one that `score` wrote, or that of its `query`."""
    if (key := record.get("question_key")) is not None and not _is_blank(key):
        return fields.read_id(key, "question_key")
    query = record.get("query")
    return None if query is None or _is_blank(query) else question_key(str(query))


def _read_documents(record: Mapping[str, Any]) -> tuple[str, ...]:
    """The names that `score` wrote, or those of the row's contexts. No test depends on them."""
    names = record.get("documents")
    if type(names) is list and all(type(name) in (str, int) for name in names):
        return tuple(dict.fromkeys(map(str, names)))
    try:
        return document_names(read_contexts(record.get("contexts", names)))
    except BadEventError:
        return ()


def _read_levels(record: Mapping[str, Any]) -> dict[str, float]:
    """`score_levels` of a row whose fields are yet to be checked, in one pass for speed."""
    levels: dict[str, float] = {}
    outcome = record.get("outcome")
    if outcome is not None and (outcome := _read_outcome(outcome)) in UNJUDGED:
        return levels
    for signal in SIGNALS.values():
        if signal.field in record and signal.from_scorer:
            value: float | None
            if signal.outcome:
                value = None if outcome is None else outcome == signal.outcome
            else:
                read = fields.read_flag if signal.unit == "rate" else _read_ratio
                value = read(record[signal.field], signal.field)
            if value is not None:
                levels[signal.name] = signal.level(value)
    return levels


def _is_blank(value: Any) -> bool:
    return fields.is_missing(value) or (type(value) is str and not value.strip())


def _read_outcome(value: Any) -> str | None:
    if type(value) is str and value in _OUTCOMES:
        return value
    if _is_blank(value):
        return None
    outcome = str(value).strip().lower()
    if outcome not in _OUTCOMES:
        raise BadEventError(Reason.BAD_VALUE, f"`outcome` must be one of {', '.join(Outcome)}")
    return outcome


def _read_ratio(value: Any, name: str) -> float | None:
    if type(value) is float and 0 <= value <= 1:
        return value
    if _is_blank(value):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise fields.wrong_shape(name, "a number from 0 to 1", value) from None
    if math.isnan(number):
        return None
    # A mean or a cosine can leave the range by a rounding error.
    if not -1e-6 <= number <= 1 + 1e-6:
        raise BadEventError(Reason.BAD_VALUE, f"`{name}` must be from 0 to 1, not {number:g}")
    return min(1.0, max(0.0, number))
