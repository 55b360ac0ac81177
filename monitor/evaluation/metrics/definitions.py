"""What each metric of the catalog means, and how far its value can be trusted."""

from typing import Literal

from monitor.evaluation.metrics.catalog import MIN_VOTES, UNMEASURED, Metric

Accuracy = Literal["exact", "measured", "unmeasured"]

ACCURACIES: dict[Accuracy, str] = {
    "exact": "It is counted from ids, times, votes or matching strings. It can block a release.",
    "measured": "It is an estimate whose accuracy was measured against labels. It can block a "
    "release.",
    "unmeasured": "It is a model's estimate that was never compared with labels. It only warns, "
    "on a threshold and on a regression alike, until you set its threshold yourself. Choosing a "
    "tier or naming it in `--metrics` is not enough.",
}
_EXACT = {
    *("hit_rate", "recall", "precision", "ndcg", "mrr", "map"),
    *("exact_match", "token_f1", "contextual_accuracy", "context_entity_recall"),
    *("latency_p50", "latency_p95", "latency_p99"),
    *("satisfaction", "error_rate", "no_context_rate", "empty_rate"),
}
_MEASURED = {
    *("faithfulness", "hallucination_rate", "context_recall", "answer_relevancy"),
    *("refusal_rate", "unanswered_rate", "abstention_rate"),
    *("answer_correctness", "truncation_rate"),
}

_MEANINGS = {
    "hit_rate": "1 if a relevant document is among the top k, and otherwise 0.",
    "recall": "The share of all relevant documents that are among the top k.",
    "precision": "The number of relevant documents among the top k, divided by k.",
    "ndcg": "Normalised discounted cumulative gain: the sum of grade ÷ log₂(rank + 1) over the "
    "top k, divided by the same sum for the best order of all judged documents.",
    "mrr": "Mean reciprocal rank: 1 divided by the rank of the first relevant document.",
    "map": "Mean average precision: the sum of the precision at each relevant document's rank, "
    "divided by the number of all relevant documents.",
    "context_precision": "The mean of the precision at each relevant context's rank, or 0 if "
    "none is relevant. Relevance comes from `relevant_ids`, else from text shared with "
    "`reference_contexts`, else from supporting a claim of the `reference`. Only the last needs "
    "a model: if no row needs it, the metric is exact and can block.",
    "context_recall": "The share of the reference's claims that the contexts support. It is the "
    "check of `faithfulness`, made on the reference, and has the same accuracy.",
    "context_entity_recall": "The share of the reference's names, codes and numbers that the "
    "contexts hold. It needs no model.",
    "context_relevancy": "The share of the contexts with text that bear on the question. It does "
    'not apply to a request such as "summarise this".',
    "no_context_rate": "The share of answers that make claims although no context came with them.",
    "noise_sensitivity": "The share of the answer's claims that contradict the reference "
    "although a retrieved context supports them. It shows how often retrieval misleads the model.",
    "noise_sensitivity_relevant": "The part of `noise_sensitivity` that a relevant context caused.",
    "noise_sensitivity_irrelevant": "The part of `noise_sensitivity` that irrelevant contexts "
    "alone caused.",
    "faithfulness": "The share of the answer's claims that the contexts support.",
    "hallucination_rate": "The share of answers with at least one claim that the contexts do not "
    "support. The threshold applies to this rate after it is corrected for the scorer's own "
    "errors.",
    "answer_relevancy": "A calibrated score of how far the answer addresses the question. "
    "Off-topic sentences lower it, and an answer that only repeats the question gets 0. For a "
    'request such as "summarise this", it measures whether the answer is about the contexts.',
    "contextual_accuracy": "The share of the answer's distinct names, numbers, times and dates "
    "that the contexts hold.",
    "citation_accuracy": "The share of cited claims that are supported by the very contexts they "
    "cite. A citation names a context by its `id`, file name or title, or else by position. An "
    "author or a page that matches no context is left out.",
    "context_usage": "The share of the contexts with text that support a claim of the answer.",
    "context_similarity": "How close the answer's words are to those of the contexts: "
    "BERTScore's precision, on static word vectors.",
    "answer_correctness": "The probability that people would accept the answer, given the "
    "reference. It only warns with the judge, with `multilingual`, or with an NLI, embedding or "
    "word model of your own, because it is not calibrated for those.",
    "claim_accuracy": "The share of the answer's claims that the reference supports.",
    "answer_accuracy": "The share of answers in which no claim contradicts the reference.",
    "exact_match": "1 if the answer equals the reference, apart from case, articles and "
    "punctuation, as in SQuAD. It needs no model.",
    "token_f1": "The F1 score of the words that the answer and the reference share, as in SQuAD. "
    "It needs no model.",
    "completeness": "The share of the required points that the answer covers. An alias matches "
    'by whole words, so "7 days" is not in "17 days". Only a point with no such match goes to '
    "the model: while every point matches, the metric is exact and can block.",
    "contradiction_rate": "The share of the reference contexts that the answer contradicts. A "
    "claim that one of them supports counts as contradicting none.",
    "rag_accuracy": "The share of rows where at least half of the relevant documents were "
    "retrieved and the answer is right. A right answer contradicts nothing in the reference, and "
    "has at least half of its claims.",
    "refusal_rate": "The share of answers that only say that the service does not know.",
    "unanswered_rate": "The share of answerable rows that got a refusal, no answer, an answer "
    "with no claim, or an answer with no context.",
    "truncation_rate": "The share of answers that stop before their end, as told by "
    "`finish_reason` or else by the text.",
    "empty_rate": "The share of answers with nothing to read: blank text, only a reasoning "
    "block, or a JSON envelope with an empty answer.",
    "abstention_rate": "The share of `unanswerable` rows on which the service declined to answer.",
    "error_rate": "The share of rows whose request or scoring failed.",
    "latency_p50": "The median latency in seconds, of the requests that did not fail.",
    "latency_p95": "The 95th percentile of latency in seconds, of the requests that did not fail.",
    "latency_p99": "The 99th percentile of latency in seconds, of the requests that did not fail.",
    "satisfaction": "The share of votes that are thumbs-up, times 5. It is not judged on fewer "
    f"than {MIN_VOTES} votes.",
}


def family_of(metric: Metric) -> str:
    """The name without its cut-off or stage: `ndcg` for `ndcg@8`."""
    return metric.name.partition(".")[0].partition("@")[0]


def meaning_of(metric: Metric) -> str | None:
    """None for a team's own signal."""
    return None if metric.definition else _MEANINGS.get(family_of(metric))


def accuracy_of(metric: Metric) -> Accuracy | None:
    """None for a team's own signal."""
    if (family := family_of(metric)) in UNMEASURED:
        return "unmeasured"
    return "exact" if family in _EXACT else "measured" if family in _MEASURED else None
