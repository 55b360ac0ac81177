"""One row's value of each metric, from the row and the scorer's results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from monitor.evaluation.correctness import Curve, MatchFeatures, match_features
from monitor.evaluation.golden import GoldenRow
from monitor.evaluation.metrics import wording
from monitor.evaluation.metrics.catalog import GATED_CUTOFF, find_metric
from monitor.evaluation.metrics.probes import (
    ProbePurpose,
    in_full,
    labelled_relevance,
    unmentioned_points,
)
from monitor.evaluation.metrics.ranking import Ranking, context_precision
from monitor.evaluation.metrics.results import RowResult
from monitor.scoring.answers.entities import extract_entities
from monitor.scoring.results import Claim, Outcome, Score, Verdict
from monitor.scoring.text.sentences import split_sentences
from monitor.signals.endings import judge_ending
from monitor.signals.values import ending_values

ProbeScores = Mapping[ProbePurpose, Sequence[Score]]

_AS_SCORED = (
    *("faithfulness", "context_usage", "contextual_accuracy"),
    *("citation_accuracy", "context_similarity"),
)
_DECLINED = (Outcome.REFUSAL, Outcome.NO_CLAIMS)


@dataclass(frozen=True, slots=True)
class Scope:
    """What measuring one row needs to know about the whole run."""

    wanted: Collection[str]
    relevance_level: int
    has_answers: bool  # Some row of the set has one, so a row without is a gap.
    has_contexts: bool
    curve: Curve | None = None  # Without one, `answer_correctness` is the bare agreement.


def measure(row: GoldenRow, probed: ProbeScores, scope: Scope) -> RowResult:
    """Compute a row's metrics. Those that cost nothing are there unasked, for diagnosis."""
    result = RowResult(row)
    if row.error:
        result.outcome, result.error = Outcome.ERROR, row.error
    else:
        _note_scorer_faults(result, probed)
        probed = {} if result.error else probed
        result.values |= row.own_values
        _system(result, scope)
        _grounding(result, probed, scope)
        if not row.unanswerable:
            _retrieval(result, probed, scope)
            _correctness(result, probed, scope)
            _contradictions(result, probed)
            _completeness(result, probed, scope)
    result.set("error_rate", result.outcome == Outcome.ERROR)
    return result


def _note_scorer_faults(result: RowResult, probed: ProbeScores) -> None:
    for purpose, scores in probed.items():
        for score in scores:
            if score.outcome == Outcome.ERROR:
                result.outcome, result.error = score.outcome, score.error or "scoring failed"
                return
            if score.outcome == Outcome.TOO_LONG:
                result.outcome, result.error = score.outcome, "too long for the scorer to check"
            if score.outcome == Outcome.UNSUPPORTED_LANGUAGE and purpose != "points_in_answer":
                result.outcome = score.outcome
                result.error = "the scorer does not read this language; see `multilingual`"


def _system(result: RowResult, scope: Scope) -> None:
    for name in {*scope.wanted, "latency_p95"}:
        if name.startswith("latency_") and find_metric(name):
            milliseconds = result.row.latency_ms.get(name.partition(".")[2] or "total")
            result.set(name, None if milliseconds is None else milliseconds / 1000)
    ending = judge_ending(result.row.content.answer, result.row.finish)
    for name, value in ending_values(ending._asdict()).items():
        result.set(name, value)
    if result.row.thumbs_up is not None:
        result.set("satisfaction", 5 * result.row.thumbs_up)


def _grounding(result: RowResult, probed: ProbeScores, scope: Scope) -> None:
    row = result.row
    if row.content.answer is None and scope.has_answers and row.reference and not row.unanswerable:
        result.set("unanswered_rate", True)
    for given in probed.get("answer", ()):
        score = given.without_contexts() if row.contexts_unknown else given
        if not row.unanswerable:
            result.set("context_relevancy", score.context_relevancy)
        if row.content.answer is None:
            return
        result.outcome, result.claims = score.outcome, score.claims
        for name in _AS_SCORED:
            result.set(name, getattr(score, name))
        result.set("hallucination_rate", score.hallucinated)
        result.set("refusal_rate", score.outcome == Outcome.REFUSAL)
        ungrounded = score.outcome == Outcome.NO_CONTEXT and scope.has_contexts
        if scope.has_contexts and not row.contexts_unknown:
            result.set("no_context_rate", ungrounded)
        if row.unanswerable:
            result.set("abstention_rate", score.outcome in _DECLINED)
            return
        if row.content.query:  # Otherwise only refusals would have a value, and it would be 0.
            result.set("answer_relevancy", score.answer_relevancy)
        if scope.has_contexts or row.reference:
            result.set("unanswered_rate", score.outcome in _DECLINED or ungrounded)


def _retrieval(result: RowResult, probed: ProbeScores, scope: Scope) -> None:
    row, level = result.row, scope.relevance_level
    if row.relevant_ids and row.retrieved_ids is not None:
        ranking = Ranking(row.retrieved_ids, row.relevant_ids, level)
        for name in {*scope.wanted, f"hit_rate@{GATED_CUTOFF}", f"ndcg@{GATED_CUTOFF}"}:
            result.set(name, ranking.value(name))
    result.relevant = labelled_relevance(row, level)
    by_context = probed.get("reference_in_each_context", ())
    if any(score.claims for score in by_context):
        result.relevant = [bool(_supported(score.claims)) for score in by_context]
    if row.reference and row.has_contexts:
        if not any(context.text.strip() for context in row.content.contexts):
            result.relevant = result.relevant or []
            result.set("context_recall", 0)
        for score in probed.get("reference_in_contexts", ()):
            result.reference_claims = score.claims
            result.set("context_recall", _supported_share(score.claims))
        if "context_entity_recall" in scope.wanted:
            _entities(result, row.reference)
    if result.relevant is not None:
        result.set("context_precision", context_precision(result.relevant))


def _entities(result: RowResult, reference: str) -> None:
    # Imported here, since it brings in the tokenizers and a ranking alone should start at once.
    from monitor.scoring.contexts.passages import Passages
    from monitor.scoring.faithfulness.grounding import entities_found

    if entities := extract_entities(reference):
        passages = Passages([context.text for context in result.row.content.contexts])
        found = zip(entities, entities_found(entities, passages), strict=True)
        missing = [entity.text for entity, is_found in found if not is_found]
        result.missing_entities = missing
        result.set("context_entity_recall", 1 - len(missing) / len(entities))


def _correctness(result: RowResult, probed: ProbeScores, scope: Scope) -> None:
    row, answer = result.row, result.row.content.answer
    if answer is None or not row.reference:
        return
    if "exact_match" in scope.wanted:  # Otherwise the format is free, and cannot be wrong.
        result.set("exact_match", wording.exact_match(answer, row.reference))
    result.set("token_f1", wording.token_f1(answer, row.reference))
    if "answer_in_reference" not in probed:
        return
    checked = probed["answer_in_reference"][0]
    claims = result.claims_by_reference = checked.claims
    if claims:
        result.set("claim_accuracy", _supported_share(claims))
        result.set("answer_accuracy", not result.incorrect)
    _noise(result)
    if answer and "reference_in_answer" not in probed:
        return
    expected = [c for score in probed.get("reference_in_answer", ()) for c in score.claims]
    result.omitted_claims = [c.text for c in expected if c.verdict != Verdict.SUPPORTED]
    omitted = len(result.omitted_claims)
    if "answer_correctness" in scope.wanted:
        similarity = sum(s.context_similarity or 0 for s in probed.get("similarity", ()))
        stated = in_full(row.reference, row.content.query)
        features = match_features(checked, expected, similarity, stated)
        if wording.is_verbatim(answer, row.reference):
            features = MatchFeatures(1, 0)
        result.features = features
        value = scope.curve.probability(features) if scope.curve else features.agreement
        result.set("answer_correctness", value)
    if row.relevant_ids and row.retrieved_ids is not None:
        found = Ranking(row.retrieved_ids, row.relevant_ids, scope.relevance_level).value("recall")
        is_right = bool(claims) and not result.incorrect and 2 * omitted <= len(expected)
        result.set("rag_accuracy", is_right and (found or 0) >= 0.5)


def _noise(result: RowResult) -> None:
    if not result.claims:
        return
    sources = []  # For each incorrect claim that the contexts support, which of them do.
    for wrong in result.incorrect:
        same = [c for c in result.claims if c.start < wrong.end and wrong.start < c.end]
        if same and _supported(same) == same:
            sources.append({span.context for claim in same for span in claim.evidence})
    total = len(result.claims_by_reference) or 1
    result.set("noise_sensitivity", len(sources) / total)
    relevant = result.relevant
    if relevant is not None and len(relevant) == len(result.row.content.contexts):
        by_relevant = sum(any(relevant[index] for index in contexts) for contexts in sources)
        result.set("noise_sensitivity_relevant", by_relevant / total)
        result.set("noise_sensitivity_irrelevant", (len(sources) - by_relevant) / total)


def _contradictions(result: RowResult, probed: ProbeScores) -> None:
    if scores := probed.get("answer_in_each_reference_context"):

        def having(verdict: Verdict, score: Score) -> set[int]:
            return {index for index, claim in enumerate(score.claims) if claim.verdict == verdict}

        # A claim that one passage supports only seems to clash with a passage on something else.
        backed = {index for score in scores for index in having(Verdict.SUPPORTED, score)}
        clashes = [bool(having(Verdict.CONTRADICTED, score) - backed) for score in scores]
        result.set("contradiction_rate", sum(clashes) / len(scores))


def _completeness(result: RowResult, probed: ProbeScores, scope: Scope) -> None:
    row, answer = result.row, result.row.content.answer
    if answer is None or not row.required_points or result.error:
        return
    if "completeness" not in scope.wanted:
        return
    unmentioned = unmentioned_points(row)
    asked = [name for name, aliases in unmentioned.items() for _ in aliases]
    scores = probed.get("points_in_answer", ())
    entailed = [(n, s) for n, s in zip(asked, scores, strict=False) if s.faithfulness == 1]
    result.missing_points = [name for name in unmentioned if name not in dict(entailed)]
    result.set("completeness", 1 - len(result.missing_points) / len(row.required_points))
    cited = [e for _, score in entailed for claim in score.claims for e in claim.evidence]
    aliases = [alias for group in row.required_points.values() for alias in group]
    result.unmatched_sentences = [
        answer[start:end]
        for start, end in split_sentences(answer)
        if not any(wording.mentions(answer[start:end], alias) for alias in aliases)
        and not any(start < span.end and span.start < end for span in cited)
    ]


def _supported(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.verdict == Verdict.SUPPORTED]


def _supported_share(claims: Sequence[Claim]) -> float | None:
    return len(_supported(claims)) / len(claims) if claims else None
