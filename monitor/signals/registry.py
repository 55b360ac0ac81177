"""The built-in signals. Metrics, drift, pages, reports and the reference docs all read the list.

A service may have more: `settings.for_service(name).all_signals` has its team's own too.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from monitor.errors import UserError
from monitor.scoring.results import Outcome


class Source(StrEnum):
    """What a signal is measured on. The value is the noun that counts are shown with."""

    SCORER = "score"  # The scored answers of the random sample.
    ENDINGS = "answer"  # All answers, sampled or not.
    SENTENCES = "scored answer"  # Their unsupported sentences, compared with each other.
    FEEDBACK = "vote"
    TRAFFIC = "request"  # All requests, counted by the hour.
    OWN = "result"  # A team's own scores and checks.


@dataclass(frozen=True, slots=True)
class Signal:
    """Something measured of a service, that has a baseline and can drift.

    People see its *value*. The detector tests its *level*, which lies in 0–1 with higher better:
    a hallucination rate of 0.2 is a level of 0.8.
    """

    name: str
    title: str
    # Where it is read from: for a score, a field of `Score` and its stored column. A team's own
    # signal has a key here that changes with its definition.
    field: str
    outcome: Outcome | None = None  # Makes it the share of answers that end in this outcome.
    source: Source = Source.SCORER
    # A `ratio` is the mean of numbers in 0–1, and a `rate` the share of answers with a flag.
    unit: Literal["ratio", "rate", "stars", "seconds", "number"] = "ratio"
    low: float = 0  # Its lowest value.
    scale: float = 1  # Its highest value.
    lower_is_better: bool = False
    pages: bool = False  # By default. Otherwise its drift opens a ticket.
    derives_margin: bool = False  # It pages at a wider margin, unless the user has set one.
    stage: Literal["retrieval", "generation", "system"] | None = None  # What its drift points to.
    usual_fix: str | None = None  # Where it says more than the advice for its stage.
    # Its place, from 1, in the overview's table of services and in the report's table of releases.
    overview_column: int | None = None
    release_column: int | None = None

    def shown(self, level: float) -> float:
        """The value that people see for a level."""
        return self.low + self.span * (1 - level if self.lower_is_better else level)

    def level(self, shown: float) -> float:
        share = (shown - self.low) / (self.scale - self.low)
        return 1 - share if self.lower_is_better else share

    @property
    def span(self) -> float:
        return self.scale - self.low

    @property
    def is_own(self) -> bool:
        return self.source is Source.OWN

    @property
    def from_scorer(self) -> bool:
        return self.source is Source.SCORER

    @property
    def sort_field(self) -> str:
        """The stored column that ranks its worst answers. A flag or a vote cannot rank them."""
        return self.field if self.unit in ("ratio", "seconds") else "faithfulness"


SATISFACTION = "satisfaction"
LATENCY = "latency_p95"
TRUNCATION = "truncation_rate"
RECURRING_SENTENCE = "recurring_sentence"

# Of signals that drift together, the first here names the incident.
_BUILT_IN = (
    Signal(
        "faithfulness",
        "Faithfulness",
        field="faithfulness",
        pages=True,
        stage="generation",
        overview_column=1,
        release_column=1,
    ),
    Signal(
        "answer_relevancy",
        "Answer relevancy",
        field="answer_relevancy",
        pages=True,
        stage="generation",
        overview_column=3,
        release_column=3,
    ),
    Signal(
        "hallucination_rate",
        "Hallucination rate",
        field="hallucinated",
        unit="rate",
        lower_is_better=True,
        pages=True,
        derives_margin=True,
        stage="generation",
        overview_column=2,
        release_column=2,
    ),
    Signal(
        TRUNCATION,
        "Truncation rate",
        field="truncated",
        usual_fix="Answers stop before their end. Check the limit on output tokens, which "
        "reasoning uses up too, and the timeouts of streams.",
        source=Source.ENDINGS,
        unit="rate",
        lower_is_better=True,
        pages=True,
        stage="generation",
    ),
    Signal(
        "empty_rate",
        "Empty-answer rate",
        field="empty",
        usual_fix="Answers have no text. Check the output parser, the guardrails, and whether "
        "reasoning uses up all the output tokens.",
        source=Source.ENDINGS,
        unit="rate",
        lower_is_better=True,
        pages=True,
        stage="generation",
    ),
    Signal("context_relevancy", "Context relevancy", field="context_relevancy", stage="retrieval"),
    Signal(
        "refusal_rate",
        "Refusal rate",
        field="outcome",
        outcome=Outcome.REFUSAL,
        unit="rate",
        lower_is_better=True,
        stage="generation",
        release_column=4,
    ),
    Signal(
        "no_context_rate",
        "No-context rate",
        field="outcome",
        outcome=Outcome.NO_CONTEXT,
        unit="rate",
        lower_is_better=True,
        stage="retrieval",
    ),
    Signal(
        SATISFACTION,
        "Satisfaction",
        field="rating",
        source=Source.FEEDBACK,
        unit="stars",
        scale=5,
        overview_column=5,
    ),
    Signal(
        LATENCY,
        "Latency p95",
        field="latency_ms",
        source=Source.TRAFFIC,
        unit="seconds",
        lower_is_better=True,
        stage="system",
        overview_column=4,
    ),
    Signal(
        RECURRING_SENTENCE,
        "Recurring sentence",
        field="hallucinated",
        source=Source.SENTENCES,
        usual_fix="Look for the sentence in the prompt or the reply's template. If it is meant, "
        "leave it out of the scores.",
        unit="rate",
        lower_is_better=True,
    ),
)

SIGNALS = {signal.name: signal for signal in _BUILT_IN}


def scored_signals() -> dict[str, Signal]:
    return {name: signal for name, signal in SIGNALS.items() if signal.from_scorer}


def ending_signals() -> dict[str, Signal]:
    return {name: signal for name, signal in SIGNALS.items() if signal.source is Source.ENDINGS}


def mean_signals() -> dict[str, Signal]:
    """The signals that are a mean of scores, flags or votes, and so have a level."""
    others = (LATENCY, RECURRING_SENTENCE)
    return {name: signal for name, signal in SIGNALS.items() if name not in others}


def score_fields() -> tuple[str, ...]:
    """The fields of a score record, or its columns, that the scored signals are read from."""
    return tuple(dict.fromkeys(signal.field for signal in scored_signals().values()))


def overview_signals() -> list[str]:
    places = {name: one.overview_column for name, one in SIGNALS.items() if one.overview_column}
    return sorted(places, key=lambda name: places[name])


def release_signals() -> list[str]:
    places = {name: one.release_column for name, one in SIGNALS.items() if one.release_column}
    return sorted(places, key=lambda name: places[name])


def title_from(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def check_signal(name: str, own: Collection[str] = ()) -> str:
    if name not in SIGNALS and name not in own:
        raise UserError(f"There is no signal {name!r}. Choose from {', '.join([*SIGNALS, *own])}.")
    return name
