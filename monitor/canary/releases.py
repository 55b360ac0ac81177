"""What is asked about a release, and what is remembered of it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from monitor.canary.decision import Verdict

# `trial` is a new release that has no verdict yet. One that is `known` was never new.
ReleaseState = Literal["known", "trial", "promote", "rollback"]


class ReleaseKey(NamedTuple):
    service: str
    label: str
    value: str


@dataclass(frozen=True, slots=True)
class CanaryQuery:
    release: ReleaseKey
    against: str | None = None  # Without it, every other value of the label, and none.
    since: float | None = None


@dataclass(slots=True)
class Release:
    """One value of a release label. The empty value stands for all of the label's together."""

    key: ReleaseKey
    state: ReleaseState
    first_seen: float
    last_seen: float
    requests: int = 0
    requests_before: int = 0  # The label's, when this value first came.
    extra_scores: int = 0


@dataclass(frozen=True, slots=True)
class GivenVerdict:
    verdict: Verdict
    decided_at: float
    until: float  # The event time of the last request that it went by.
