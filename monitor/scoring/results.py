"""What a scorer returns, and the interface that every scorer has."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Protocol

from monitor.events.schema import Content


class Outcome(StrEnum):
    SCORED = "scored"
    """The answer has claims and the contexts have text. It gets both `faithfulness` and
    `answer_relevancy`."""
    REFUSAL = "refusal"
    """The answer only says that the service does not know. It gets no faithfulness, and a relevancy
    of 0."""
    NO_CLAIMS = "no_claims"
    """The answer is empty, a greeting or a question, so it gets no faithfulness. Its relevancy is 0
    if it is empty, and null if the query is a greeting too."""
    NO_CONTEXT = "no_context"
    """The answer has claims, but its contexts are missing or blank. It gets relevancy, and no
    faithfulness."""
    UNSUPPORTED_LANGUAGE = "unsupported_language"
    """The answer or its evidence is in a language that the scorer cannot read. It gets no scores.
    """
    TOO_LONG = "too_long"
    """The answer has more claims, or its contexts more facts, than the scorer checks. It gets no
    scores."""
    ERROR = "error"
    """Scoring this answer failed, so it gets no scores. The rest of its batch is unharmed. `score`
    also gives this to a bad row and to a failed request."""
    UNKNOWN_CONTEXT = "unknown_context"  # No scorer gives it: see `without_contexts`.
    """The answer has claims, but its trace or event did not record the contexts. It gets relevancy
    and no faithfulness, and does not count as an empty retrieval."""
    SHED = "shed"
    """The answer was sampled, but skipped because scoring had fallen behind. Only `serve` gives
    this."""
    INCOMPLETE = "incomplete"
    """The other half of the exchange did not come within `join_timeout`. Only `serve` gives this.
    """
    NO_TEXT = "no_text"
    """The exchange was sampled, but there was no answer text to score. Only `serve` gives this."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    UNVERIFIABLE = "unverifiable"


@dataclass(frozen=True, slots=True)
class Evidence:
    """Character offsets into the text of the context with this index."""

    context: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Words:
    """Character offsets into the answer."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Claim:
    """A factual statement, with its character offsets into the answer."""

    text: str
    """The statement that was checked."""
    start: int
    """The offset in the answer, in characters, at which the claim starts."""
    end: int
    """The offset at which it ends."""
    verdict: Verdict
    """`supported`, `contradicted`, or `unverifiable` if the contexts say neither."""
    evidence: tuple[Evidence, ...] = ()
    """The passages behind the verdict. Each has the index of a `context`, and `start` and `end`
    offsets into its text."""
    unsupported_words: tuple[Words, ...] = ()
    """The `start` and `end` offsets of the words at fault, where the scorer can tell."""


@dataclass(frozen=True, slots=True)
class Score:
    """One answer's result. A metric that does not apply is None, never 0, 1 or NaN."""

    outcome: Outcome
    """What became of the answer, which decides the scores that it gets."""
    faithfulness: float | None = None
    """The share of the answer's claims that the contexts support."""
    answer_relevancy: float | None = None
    """A calibrated score of how far the answer addresses the question."""
    hallucinated: bool | None = None
    """`true` if at least one claim is not supported."""
    hallucination_probability: float | None = None
    """The calibrated probability that people would call the answer hallucinated. Claims are flagged
    from a threshold that was chosen across several data sets, so a flagged answer can be under 0.5.
    """
    context_relevancy: float | None = None
    """The share of the contexts with text that bear on the question."""
    context_usage: float | None = None
    """The share of the contexts with text that support a claim."""
    contextual_accuracy: float | None = None
    """The share of the answer's names, numbers, times and dates that the contexts hold."""
    citation_accuracy: float | None = None
    """The share of cited claims that are supported by the contexts they cite."""
    context_similarity: float | None = None
    """How close the answer's words are to the contexts'. It needs the setting of the same name."""
    claims: tuple[Claim, ...] = ()
    """Each factual statement in the answer, with its verdict."""
    fingerprint: str | None = None
    """A digest of the models, their precision, the calibration and the scoring version. Compare
    scores only if their fingerprints are equal."""
    error: str | None = None
    """The cause of an `error` outcome. It holds no user text."""
    query_embedding: tuple[float, ...] | None = None  # Unit length; for drift, not for output.

    def to_record(self) -> dict[str, Any]:
        """The fields that `score --format jsonl` writes."""
        record = asdict(self)
        del record["query_embedding"]
        return record

    def without_contexts(self) -> "Score":
        """What holds of an answer whose contexts were not recorded, which is no empty retrieval."""
        has_claims = self.outcome in (Outcome.SCORED, Outcome.NO_CONTEXT)
        return Score(
            Outcome.UNKNOWN_CONTEXT if has_claims else self.outcome,
            answer_relevancy=self.answer_relevancy,
            fingerprint=self.fingerprint,
            error=self.error,
            query_embedding=self.query_embedding,
        )


class Scorer(Protocol):
    @property
    def fingerprint(self) -> str:
        """Identifies the models, parameters and scoring version. Only equal ones compare."""
        ...

    def score(self, answers: Sequence[Content]) -> list[Score]:
        """One result for each answer, in order. Blocks, so keep it off the event loop."""
        ...
