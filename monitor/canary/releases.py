"""What is asked about a release, and what is remembered of it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from monitor.canary.decision import Verdict
from monitor.errors import UserError
from monitor.events.limits import MAX_LABEL_CHARACTERS, MAX_NAME_CHARACTERS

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


def read_query(
    service: str | None, label: str | None, value: str | None, against: str | None
) -> CanaryQuery:
    """Raises `UserError` for what no event could match."""
    if not (service and label and value):
        raise UserError("Name the release with `label` and `value`, as in label=prompt&value=v2.")
    for name, text, limit in (
        ("service", service, MAX_NAME_CHARACTERS),
        ("label", label, MAX_NAME_CHARACTERS),
        ("value", value, MAX_LABEL_CHARACTERS),
        ("against", against or "", MAX_LABEL_CHARACTERS),
    ):
        if len(text) > limit:
            raise UserError(f"`{name}` may have up to {limit} characters.")
    if against == value:
        raise UserError("`against` must be another value than the canary's own.")
    return CanaryQuery(ReleaseKey(service, label, value), against or None)
