"""Why a row failed, and the usual fix.

One fault shows in many metrics, so the cause is looked for along the way of a request: evidence
that never arrived explains a bad answer, and a bad answer matters more than a poor order.
"""

from collections.abc import Iterable, Mapping

from monitor.evaluation.metrics import wording
from monitor.evaluation.metrics.catalog import GATED_CUTOFF, Metric, metric_named
from monitor.evaluation.metrics.ranking import is_relevant
from monitor.evaluation.metrics.results import Failure, RowResult
from monitor.scoring.results import Outcome, Verdict
from monitor.scoring.text.sentences import split_sentences

MISSING_CONTENT = Failure("missing_content", "corpus", "missing content", "ingest more; abstain")
"""No relevant document exists: the service answered an `unanswerable` row, or refused a question
that has no known source."""
MISSED_TOP_K = Failure(
    "missed_top_k", "retrieval", "missed the top k, incomplete", "hybrid search, larger k"
)
"""No context is relevant, or some of the relevant documents were not retrieved."""
WRONG_FACTS = Failure(
    "wrong_facts", "retrieval", "right topic, wrong facts", "reranker, better embeddings"
)
"""Precision or nDCG is low, a context misled the answer, or the right document was retrieved but
its passage lacks the facts."""
BAD_CHUNKS = Failure(
    "bad_chunk_boundaries", "retrieval", "bad chunk boundaries", "structural chunks, overlap"
)
"""A chunk begins or ends inside a sentence of the reference or of its passages."""
LOST_IN_RERANKING = Failure(
    "lost_in_reranking", "ranking", "lost in reranking", "better reranker, larger k"
)
"""A relevant document is in `candidate_ids`, but not among those retrieved."""
LOST_IN_THE_MIDDLE = Failure(
    "lost_in_the_middle", "ranking", "lost in the middle", "reorder, fewer chunks"
)
"""The relevant context is in the middle of the list, and the answer does not use it."""
NOT_EXTRACTED = Failure(
    "not_extracted", "generation", "not extracted, incomplete", "prompt, stronger model"
)
"""The evidence is in the contexts, but the answer refuses, omits it or gets it wrong."""
HALLUCINATION = Failure(
    "hallucination", "generation", "hallucination, ignored context", "grounding rules"
)
"""The evidence is in the contexts, but the answer makes an unsupported claim."""
ENTITY_ERRORS = Failure("entity_errors", "generation", "entity errors", "quote exact figures")
"""Names, numbers or dates in the answer differ from those in the contexts."""
TANGENTIAL = Failure("tangential", "generation", "tangential or padded", "scope and length rules")
"""The answer is faithful, but it is off the question or padded."""
WRONG_FORMAT = Failure("wrong_format", "generation", "wrong format", "format instruction")
"""The answer is close to the reference but no exact match, and is under the threshold of
`answer_correctness`, `token_f1` or `exact_match`. This applies to a reference of up to four words,
or of any length if `exact_match` has a threshold."""
CUT_OFF = Failure("cut_off", "generation", "cut off", "raise the limit on output tokens")
"""The answer stops before its end. This is looked for before any other mode."""
EMPTY_ANSWER = Failure(
    "empty_answer", "generation", "empty answer", "check the output parser and the token limit"
)
"""The answer has no text, and retrieval is not at fault."""
SLOW = Failure("slow_under_load", "system", "slow under load", "capacity, warm index")
"""The request took longer than the threshold of `latency_p95`."""

_SHORT_ANSWER_TOKENS = 4  # A longer reference is prose, which nobody expects word for word.
# These count plain faults, so anything short of their best value is a miss without a threshold.
_FAULTLESS = {
    "completeness": 1,
    "answer_accuracy": 1,
    "contradiction_rate": 0,
    "abstention_rate": 1,
}


def diagnose(result: RowResult, thresholds: Mapping[str, float], level: int) -> Failure | None:
    """A row's failure mode, or None if nothing is wrong or it could not be evaluated."""
    return None if result.error else _FailureFinder(result, thresholds, level).failure()


def failure_on(
    selected: Iterable[Metric], result: RowResult, thresholds: Mapping[str, float], level: int
) -> Failure | None:
    """A row's failure mode if it misses a selected metric. The others only help to explain it."""
    limits = {**_FAULTLESS, **thresholds}
    missed = [
        metric
        for metric in selected
        if metric.name in result.values
        and metric.name in limits
        and metric.is_worse(result.values[metric.name], limits[metric.name])
    ]
    if result.error or not missed:
        return None
    if result.cause and any(as_cause_of(metric, result.cause) == result.cause for metric in missed):
        return result.cause
    cause = diagnose(result, {metric.name: limits[metric.name] for metric in missed}, level)
    return next(filter(None, (as_cause_of(metric, cause) for metric in missed)), None)


def as_cause_of(metric: Metric, failure: Failure | None) -> Failure | None:
    """A row's failure, if it can explain this metric. A bad answer does not explain a bad rank."""
    if metric.quantile is not None:
        return SLOW
    if metric.definition:
        fix = "read the answers that do worst on it"
        return Failure("own_signal", metric.stage, f"your own signal {metric.name}", fix)
    is_later = failure and failure.stage == "generation" and metric.stage == "retrieval"
    return None if is_later or failure == SLOW else failure


class _FailureFinder:
    def __init__(self, result: RowResult, thresholds: Mapping[str, float], level: int) -> None:
        self._result, self._row, self._values = result, result.row, result.values
        self._thresholds = thresholds
        self._texts = [context.text.strip() for context in self._row.content.contexts]
        grades = self._row.relevant_ids or {}
        self._relevant = {name for name, grade in grades.items() if is_relevant(grade, level)}
        self._unfound = self._relevant - set(self._row.retrieved_ids or self._relevant)

    def failure(self) -> Failure | None:
        slow = SLOW if self._misses("latency_p95") else None
        if self._misses("truncation_rate"):
            return CUT_OFF
        # With nothing retrieved, an empty answer is the retriever's doing.
        if self._misses("empty_rate") and not self._got_nothing_useful():
            return EMPTY_ANSWER
        if self._row.unanswerable:
            return MISSING_CONTENT if self._values.get("abstention_rate") == 0 else slow
        if self._got_nothing_useful():
            return self._why_unretrieved()
        if self._misses("hallucination_rate", "faithfulness"):
            return self._why_unfaithful()
        if self._misses("context_recall", "context_entity_recall") and self._may_lack_evidence():
            return self._why_unretrieved()
        if self._misses("noise_sensitivity"):
            return WRONG_FACTS
        return self._fault_of_the_answer() or self._fault_of_the_order() or slow

    def _misses(self, *names: str) -> bool:
        return any(
            metric_named(name).is_worse(self._values[name], self._thresholds[name])
            for name in names
            if name in self._values and name in self._thresholds
        )

    def _got_nothing_useful(self) -> bool:
        values = self._values
        if values.get("no_context_rate") or (self._row.has_contexts and not any(self._texts)):
            return True
        if values.get("context_recall"):
            return False
        if self._result.relevant is not None:
            return not any(self._result.relevant) or values.get(f"hit_rate@{GATED_CUTOFF}") == 0
        if "context_recall" in values:
            return True
        is_bad = self._misses("unanswered_rate", "hallucination_rate", "answer_relevancy")
        return values.get("context_relevancy") == 0 and is_bad

    def _may_lack_evidence(self) -> bool:
        """True unless all the relevant documents came whole and the answer is right."""
        is_right = "answer_correctness" in self._values and not self._misses("answer_correctness")
        return not (self._relevant and not self._unfound and is_right) or self._is_cut()

    def _why_unretrieved(self) -> Failure:
        row = self._row
        if (self._relevant - set(row.retrieved_ids or ())) & set(row.candidate_ids or ()):
            return LOST_IN_RERANKING
        if self._is_cut():
            return BAD_CHUNKS
        none_exists = row.relevant_ids is not None and not self._relevant
        none_known = not (self._relevant or row.reference or row.reference_contexts)
        if none_exists or (none_known and self._result.outcome == Outcome.REFUSAL):
            return MISSING_CONTENT
        # With every relevant document in the top k, their passages must have lacked the facts.
        is_all_found = bool(self._relevant and row.retrieved_ids) and not self._unfound
        is_on_top = self._values.get(f"hit_rate@{GATED_CUTOFF}") and any(self._texts)
        return WRONG_FACTS if is_all_found and is_on_top else MISSED_TOP_K

    def _is_cut(self) -> bool:
        return any(
            wording.is_cut(text[start:end], self._texts)
            for text in (self._row.reference or "", *self._row.reference_contexts)
            for start, end in split_sentences(text)
        )

    def _why_unfaithful(self) -> Failure:
        if self._is_lost_in_the_middle():
            return LOST_IN_THE_MIDDLE
        only_details = all(c.verdict == Verdict.CONTRADICTED for c in self._result.unsupported)
        is_inexact = self._misses("contextual_accuracy")
        return ENTITY_ERRORS if is_inexact and only_details else HALLUCINATION

    def _is_lost_in_the_middle(self) -> bool:
        relevant = self._result.relevant or []
        if len(relevant) != len(self._row.content.contexts) or not any(relevant):
            return False
        used = {
            span.context
            for claim in self._result.claims
            if claim.verdict == Verdict.SUPPORTED
            for span in claim.evidence
        }
        # An answer that rests on no context at all was not distracted by the others.
        was_read = bool(used) or self._result.outcome == Outcome.REFUSAL
        return was_read and not any(relevant[index] for index in (0, -1, *used))

    def _fault_of_the_answer(self) -> Failure | None:
        values = self._values
        omits = self._misses("unanswered_rate") or values.get("completeness", 1) < 1
        is_wrong = bool(self._result.incorrect or values.get("contradiction_rate"))
        if not omits and not is_wrong and self._has_wrong_format():
            return WRONG_FORMAT
        if omits or is_wrong or self._misses("answer_correctness", "answer_relevancy"):
            if self._is_lost_in_the_middle():
                return LOST_IN_THE_MIDDLE
            if omits or is_wrong:
                is_unfound = self._unfound and "context_recall" not in values
                return self._why_unretrieved() if is_unfound else NOT_EXTRACTED
            is_padded = values.get("claim_accuracy", 1) < 1 and not self._result.omitted_claims
            return TANGENTIAL if is_padded or self._misses("answer_relevancy") else NOT_EXTRACTED
        return ENTITY_ERRORS if self._misses("contextual_accuracy") else None

    def _has_wrong_format(self) -> bool:
        values, reference = self._values, self._row.reference or ""
        is_short = len(wording.squad_tokens(reference)) <= _SHORT_ANSWER_TOKENS
        if values.get("exact_match") != 0 or not (is_short or "exact_match" in self._thresholds):
            return False
        if not self._misses("exact_match", "token_f1", "answer_correctness"):
            return False
        is_close = values["token_f1"] >= 0.75 or values.get("answer_correctness", 0) >= 0.75
        return is_close or wording.mentions(self._row.content.answer or "", reference)

    def _fault_of_the_order(self) -> Failure | None:
        if not self._misses("context_precision", f"ndcg@{GATED_CUTOFF}"):
            return None
        is_incomplete = self._unfound and not self._misses("context_precision")
        is_dropped = self._unfound & set(self._row.candidate_ids or ())
        return self._why_unretrieved() if is_incomplete or is_dropped else WRONG_FACTS
