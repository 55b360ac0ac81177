"""All that the detector remembers of a service, and the form in which it is saved.

A new field needs a default, and a renamed one its saved name as an alias. Any other change needs a
new `FORMAT`, and a reader for the old one. During a rolling upgrade, older replicas save the state
without the fields that they do not know.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

from monitor.drift.baselines.baseline import Baseline
from monitor.drift.baselines.handover import Handover
from monitor.drift.detection.latency import LatencyState
from monitor.drift.detection.sessions import QuestionFilter, SessionFilter
from monitor.drift.detection.watch_state import WatchState
from monitor.drift.diagnosis.stages import QueryCentroid
from monitor.drift.recurring import RecurringSentences
from monitor.errors import UserError
from monitor.signals.registry import SIGNALS, Signal

FORMAT = 1

T = TypeVar("T")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(slots=True)
class DriftState:
    watches: dict[str, WatchState] = field(default_factory=dict)
    latency: LatencyState = field(default_factory=LatencyState)
    answers: SessionFilter = field(default_factory=SessionFilter)
    votes: SessionFilter = field(default_factory=SessionFilter)
    repeats: dict[str, QuestionFilter] = field(default_factory=dict)  # By stream.
    questions: QueryCentroid = field(default_factory=QueryCentroid)
    # Releases that every row so far has had. Their tests would only repeat the service's.
    constant_releases: list[str] | None = None
    fingerprint: str | None = None  # Of the scorer to which the baselines are bound.
    former_fingerprints: list[str] = field(default_factory=list)
    foreign_scores: int = 0  # Other scorers' scores since the last of its own.
    own_score_at: float | None = None  # The event time of that one.
    is_rescoring: bool = False
    handover: Handover | None = None
    # By signal, the event time up to which its last alarm is known. Older rows cannot change it.
    settled_until: dict[str, float] = field(default_factory=dict)
    tested_until: dict[str, float] = field(default_factory=dict)  # By source and release.
    # By signal, once such an older row has come: the time up to which rows are left out.
    passed_until: dict[str, float] = field(default_factory=dict)
    endings: SessionFilter = field(default_factory=SessionFilter)
    recurring: RecurringSentences = field(default_factory=RecurringSentences)
    # The team's own signals are saved too, so that a command without the settings file keeps them.
    own: dict[str, Signal] = field(default_factory=dict)
    own_sessions: dict[str, SessionFilter] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)  # Of own baselines, even if removed.
    set_aside: dict[str, tuple[str, Baseline]] = field(default_factory=dict)  # The one before each.

    @property
    def signals(self) -> dict[str, Signal]:
        return SIGNALS | self.own


def dump(value: Any) -> bytes:
    body = _adapter(type(value)).dump_json(value, by_alias=True)
    return b'{"format":%d,"body":%s}' % (FORMAT, body)


def load(kind: type[T], saved: bytes) -> T:
    document = orjson.loads(saved)
    if document["format"] > FORMAT:
        raise UserError("A newer rag-monitor saved this drift state. Upgrade rag-monitor.")
    value: T = _adapter(kind).validate_python(document["body"])
    return value
