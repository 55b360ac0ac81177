"""Events as the rest of the package sees them, after decoding has normalised their forms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final, Literal, NamedTuple

from monitor.access.grants import Scope
from monitor.events.finish_reasons import Finish

DEFAULT_SERVICE = "default"

ExchangeType = Literal["exchange", "request", "response"]
Rating = Literal["up", "down", "none"]
UNRATED: Final = "none"  # A comment that came on an exchange without a rating.


@dataclass(frozen=True, slots=True)
class Context:
    """A retrieved passage, a tool result, or any other text that the answer may rely on."""

    text: str
    id: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier message of the conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Content:
    """All the users' text of an exchange. None means not sent, which differs from empty."""

    query: str | None = None
    answer: str | None = None
    contexts: tuple[Context, ...] = ()
    history: tuple[Turn, ...] = ()


class Ending(NamedTuple):
    """Whether an answer was cut off, and whether it has no text. None means not known."""

    truncated: bool | None = None
    """`true` if the answer stops before its end. No model is involved."""
    empty: bool | None = None
    """`true` if the answer has nothing to read. No model is involved."""

    @property
    def is_known(self) -> bool:
        return self.truncated is not None or self.empty is not None

    def as_reported(self, finish: Finish | None) -> "Ending":
        """Correct what the text suggests by the provider's word."""
        if finish == "tool_call":  # Without text it is a step, and no answer.
            return self if self.empty is False else Ending()
        return self if finish is None else Ending(finish == "cut", self.empty)


UNKNOWN_ENDING = Ending()


@dataclass(slots=True)
class Exchange:
    """A request with its response, or one half of the two."""

    id: str
    service: str
    timestamp: float  # Seconds since the epoch, as are all times in this package.
    content: Content
    type: ExchangeType = "exchange"
    latency_ms: dict[str, float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    usage: dict[str, int] = field(default_factory=dict)
    failed: bool = False
    session_id: str | None = None
    user_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    vote: "Feedback | None" = None  # From a `rating` or `comment` on the exchange itself.
    vote_fault: str | None = None  # Why those could not be read. The exchange counts all the same.
    contexts_unknown: bool = False  # They were not recorded, which is no empty retrieval.
    finish: Finish | None = None
    ending: Ending = UNKNOWN_ENDING  # Judged on admission, while the text is still there.
    scores: Mapping[str, Any] | None = None  # The team's own, by name, as they were sent.
    checks: dict[str, bool] | None = None  # Made when `ending` is. By each one's `Signal.field`.


@dataclass(slots=True)
class Feedback:
    """A vote on the exchange with the same service and id."""

    type: ClassVar[Literal["feedback"]] = "feedback"

    id: str
    service: str
    timestamp: float
    rating: Rating
    comment: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    is_attached: bool = False  # It came on its exchange, and is no event of its own.


@dataclass(slots=True)
class ScoreEvent:
    """A team's own scores of the exchange with the same service and id."""

    type: ClassVar[Literal["score"]] = "score"

    id: str
    service: str
    timestamp: float
    scores: Mapping[str, Any]
    session_id: str | None = None
    user_id: str | None = None
    # Over OTLP the service is only the sender's, and the exchange may have any of these ids.
    possible_ids: tuple[str, ...] = ()
    scope: Scope = None  # Of the sender's token. Only an exchange within it can be meant.


Event = Exchange | Feedback | ScoreEvent
