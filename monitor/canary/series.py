"""One signal's values on one side of a comparison, and what it takes to compare like with like."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from monitor.drift.detection.sessions import QuestionFilter, SessionFilter
from monitor.drift.tallies import Moments
from monitor.durations import DAY, MINUTE
from monitor.stats.sequences import Sample, clustered_sample

Floats = NDArray[np.float64]
Keys = NDArray[np.int64]

_SLOT = 5 * MINUTE
_ROWS_A_PERIOD = 50
_FLOOD_DEVIATIONS, _FLOOD_ROWS = 4, 3  # So far past its expected count, a question is a flood.
_UNNAMED = count()


class Row(NamedTuple):
    """A request, a scored answer or a vote."""

    time: float
    session_id: str | None
    question: str | None
    levels: Mapping[str, float]
    weight: float = 1
    fingerprint: str | None = None  # Of its scorer.


@dataclass(frozen=True, slots=True)
class Series:
    """Oldest first. A row without a session or a question has a key of its own for it."""

    levels: Floats
    times: Floats
    weights: Floats
    sessions: Keys
    questions: Keys
    lacking: int = 0  # The rows that could have had a value, and had none.

    def __len__(self) -> int:
        return len(self.levels)

    def select(self, rows: Any) -> Self:
        columns = (self.levels, self.times, self.weights, self.sessions, self.questions)
        levels, times, weights, sessions, questions = (column[rows] for column in columns)
        return type(self)(levels, times, weights, sessions, questions, self.lacking)

    def sample(self) -> Sample:
        return clustered_sample(self.levels, self.weights, self.sessions)

    def moments(self) -> Moments:
        weights = self.weights / self.weights.mean()
        return Moments(len(self), float(weights @ self.levels), float(weights @ self.levels**2))

    @property
    def days(self) -> float:
        return float(self.times[-1] - self.times[0]) / DAY


def series_by_signal(rows: Sequence[Row], signals: Iterable[str]) -> dict[str, Series]:
    times = np.array([row.time for row in rows], dtype=float)
    weights = np.array([row.weight for row in rows], dtype=float)
    sessions = _keys([row.session_id for row in rows])
    questions = _keys([row.question for row in rows])
    found = {}
    for name in signals:
        levels = np.array([row.levels.get(name, np.nan) for row in rows], dtype=float)
        is_missing = np.isnan(levels)
        whole = Series(levels, times, weights, sessions, questions, int(is_missing.sum()))
        found[name] = whole.select(~is_missing)
    return found


def _keys(names: Sequence[str | None]) -> Keys:
    return np.array([hash(name) if name else next(_UNNAMED) for name in names], dtype=np.int64)


def at_same_times(reference: Series, canary: Series) -> Series:
    """Weigh each period of the reference as the canary does.

    A canary's share grows in steps. A bad hour for everyone would otherwise count against the
    side that had more of its traffic then.
    """
    edges, start = [], 0
    while start + 2 * _ROWS_A_PERIOD <= len(reference):
        edge = (reference.times[start + _ROWS_A_PERIOD - 1] // _SLOT + 1) * _SLOT
        start = int(np.searchsorted(reference.times, edge))
        if start + _ROWS_A_PERIOD <= len(reference):
            edges.append(edge)
    own, other = (np.searchsorted(edges, one.times, side="right") for one in (canary, reference))
    factors = np.bincount(own, canary.weights, len(edges) + 1) / np.bincount(
        other, reference.weights
    )
    weighted = replace(reference, weights=reference.weights * factors[other])
    return weighted.select(weighted.weights > 0)


def without_floods(series: Series, other: Series) -> Series:
    """Weigh down a question that is far more frequent than on the other side, to its share there.

    A load test or a retry loop then neither decides the verdict nor holds it up.
    """
    keys = np.unique(np.concatenate([series.questions, other.questions]), return_inverse=True)[1]
    own, size = keys[: len(series)], keys.max() + 1
    counts = np.bincount(own, minlength=size)
    shares = np.bincount(keys[len(series) :], minlength=size) / len(other)
    expected = len(series) * (shares + 1 / len(other))
    deviation = np.sqrt(expected * (1 + len(series) / len(other)))
    is_flood = counts > expected + _FLOOD_DEVIATIONS * deviation + _FLOOD_ROWS
    if not is_flood.any() or is_flood[own].all():
        return series
    usual_rows = counts[~is_flood].sum() / max(shares[~is_flood].sum(), 1 / len(other))
    fair = np.clip(shares * usual_rows, 1, np.maximum(counts, 1))
    factors = np.where(is_flood, fair / np.maximum(counts, 1), 1)
    return replace(series, weights=series.weights * factors[own])


def question_imbalance(canary: Series, reference: Series) -> float:
    """How much more the two sides' questions differ than chance makes them: 0, up to 2.

    A question that both sides get equally often is traffic, and its difficulty cancels out. One
    that only the canary gets is a single draw, however often it comes.
    """
    own, other = (one.weights / one.weights.sum() for one in (canary, reference))
    keys = np.concatenate([canary.questions, reference.questions])
    shares = np.concatenate([own, -other])
    gaps = np.bincount(np.unique(keys, return_inverse=True)[1], shares)
    return max(0.0, float(gaps @ gaps - shares @ shares))


def as_drift_counts(series: Series) -> Series:
    """Leave out the repeated sessions and questions that a baseline has left out too."""
    sessions, questions = SessionFilter(), QuestionFilter()
    pairs = zip(series.sessions.tolist(), series.questions.tolist(), strict=True)
    counts = [
        sessions.admits(str(one)) and questions.admits(str(asked), ()) for one, asked in pairs
    ]
    return series.select(np.array(counts, dtype=bool))
