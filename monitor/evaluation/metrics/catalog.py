"""Every offline metric: what it needs, which way is better, and its threshold in each tier."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

from monitor.errors import UserError
from monitor.signals.own.catalog import OwnSignals
from monitor.signals.own.declarations import folded

Tier = Literal["internal", "customer-facing", "high-stakes"]
Stage = Literal["corpus", "retrieval", "ranking", "generation", "system"]

DEFAULT_CUTOFFS = (1, 3, 5, 8, 10)
GATED_CUTOFF = 8
MIN_VOTES = 50

# Internal, customer-facing, high-stakes.
_THRESHOLDS = {
    "faithfulness": (0.70, 0.85, 0.90),
    "context_precision": (0.70, 0.85, 0.90),
    "answer_relevancy": (0.70, 0.80, 0.85),
    "context_recall": (0.70, 0.80, 0.85),
    "ndcg@8": (0.70, 0.80, 0.85),
    "hit_rate@8": (0.70, 0.90, 0.95),
    "answer_correctness": (0.70, 0.75, 0.75),
    "context_entity_recall": (0.70, 0.80, 0.80),
    "contextual_accuracy": (0.70, 0.70, 0.70),
    "noise_sensitivity": (0.30, 0.20, 0.10),
    "hallucination_rate": (0.10, 0.05, 0.02),
    "unanswered_rate": (0.30, 0.20, 0.10),
    "truncation_rate": (0.10, 0.05, 0.05),
    "empty_rate": (0.05, 0.02, 0.01),
    "latency_p95": (5.0, 3.0, 2.0),
    "satisfaction": (3.5, 4.0, 4.2),
}

# The scorer's estimates of these have not been compared with labels, so by default they only warn.
# `context_recall` is not among them: it is the check of `faithfulness`, made on the reference.
UNMEASURED = frozenset(
    {
        *("context_precision", "context_relevancy", "context_usage", "context_similarity"),
        *("noise_sensitivity", "noise_sensitivity_relevant", "noise_sensitivity_irrelevant"),
        *("citation_accuracy", "claim_accuracy", "answer_accuracy", "rag_accuracy"),
        *("completeness", "contradiction_rate"),
    }
)


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    stage: Stage
    needs: str  # In words, for saying why it was left out.
    lower_is_better: bool = False
    scale: float = 1  # The highest value of a mean.
    quantile: float | None = None  # Set where rows are summed up by a quantile, not a mean.
    watched: bool = True  # Whether the gate looks at it unasked.
    answered_only: bool = False  # A refusal has no value, so it cannot lower the mean.
    low: float = 0  # The lowest value of a mean.
    definition: str | None = None  # Of a team's own signal. Only equal ones compare.

    def is_worse(self, value: float, than: float) -> bool:
        """Whether `value` is the worse one, by more than the rounding errors of a sum."""
        return (value - than if self.lower_is_better else than - value) > 1e-9


_IDS = "`relevant_ids`, and `retrieved_ids` or contexts with ids"
_GROUNDED = "`answer` and `contexts`"
_REFERENCE = "`answer` and `reference`"
_ALL_THREE = "`answer`, `contexts` and `reference`"

_RANKING = ("hit_rate", "recall", "precision", "ndcg")
_LATENCY = {"latency_p50": 0.5, "latency_p95": 0.95, "latency_p99": 0.99}
_NOISE = Metric("noise_sensitivity", "retrieval", _ALL_THREE, True, answered_only=True)
_PLAIN = (
    Metric("mrr", "retrieval", _IDS),
    Metric("map", "retrieval", _IDS),
    Metric("context_precision", "retrieval", "`contexts`, and `relevant_ids` or a reference"),
    Metric("context_recall", "retrieval", "`contexts` and `reference`"),
    Metric("context_entity_recall", "retrieval", "`contexts` and a `reference` with entities"),
    Metric("context_relevancy", "retrieval", "`query` and `contexts`"),
    Metric("no_context_rate", "retrieval", _GROUNDED, True, watched=False),
    _NOISE,
    replace(_NOISE, name="noise_sensitivity_relevant", watched=False),
    replace(_NOISE, name="noise_sensitivity_irrelevant", watched=False),
    Metric("faithfulness", "generation", _GROUNDED, answered_only=True),
    Metric("hallucination_rate", "generation", _GROUNDED, True, answered_only=True),
    Metric("answer_relevancy", "generation", "`query` and `answer`"),
    Metric(
        "contextual_accuracy",
        "generation",
        "`contexts` and an `answer` with entities",
        answered_only=True,
    ),
    Metric(
        "citation_accuracy",
        "generation",
        "`contexts` and an `answer` that cites them",
        answered_only=True,
    ),
    Metric("context_usage", "generation", _GROUNDED, watched=False, answered_only=True),
    Metric("context_similarity", "generation", _GROUNDED, watched=False, answered_only=True),
    Metric("answer_correctness", "generation", _REFERENCE),
    Metric("claim_accuracy", "generation", _REFERENCE, answered_only=True),
    Metric("answer_accuracy", "generation", _REFERENCE, answered_only=True),
    Metric("exact_match", "generation", _REFERENCE, watched=False),
    Metric("token_f1", "generation", _REFERENCE),
    Metric("completeness", "generation", "`answer` and `required_points`"),
    Metric("contradiction_rate", "generation", "`answer` and `reference_contexts`", True),
    Metric("rag_accuracy", "generation", f"{_REFERENCE}, with {_IDS}"),
    Metric("refusal_rate", "generation", "`answer`", True, watched=False),
    Metric("unanswered_rate", "generation", "`answer`, and `contexts` or `reference`", True),
    Metric("truncation_rate", "generation", "`answer`", True),
    Metric("empty_rate", "generation", "`answer`", True),
    Metric("abstention_rate", "corpus", "`answer` on rows marked `unanswerable`"),
    Metric("error_rate", "system", "a row", True, watched=False),
    *(
        Metric(name, "system", "`latency_ms`", True, quantile=share, watched=share == 0.95)
        for name, share in _LATENCY.items()
    ),
    Metric("satisfaction", "system", "`rating`, or feedback rows", scale=5),
)
_BY_NAME = {metric.name: metric for metric in _PLAIN}
_AT_CUTOFF = re.compile(rf"({'|'.join(_RANKING)})@([1-9][0-9]{{0,5}})")
_ORDER = [*_RANKING, *_BY_NAME]


def own_metrics(own: OwnSignals) -> dict[str, Metric]:
    """A team's own signals and checks, which the gate looks at unasked."""
    computed = {*own.patterns, *own.scorers, *own.questions}
    return {
        name: Metric(
            name,
            signal.stage or "generation",
            "`answer`" if name in computed else f"`scores.{name}`",
            signal.lower_is_better,
            signal.scale,
            low=signal.low,
            definition=signal.field,
        )
        for name, signal in own.signals.items()
    }


def is_built_in(name: str) -> bool:
    return folded(name) in map(folded, _ORDER)


def find_metric(name: str) -> Metric | None:
    """Look a metric up. Any cut-off or stage will do: `ndcg@20`, `latency_p95.retrieval`."""
    if found := _AT_CUTOFF.fullmatch(name):
        return Metric(name, "retrieval", _IDS, watched=int(found[2]) == GATED_CUTOFF)
    family, _, stage = name.partition(".")
    if stage and family in _LATENCY:
        return replace(_BY_NAME[family], name=name, watched=False)
    return _BY_NAME.get(name)


def metric_named(name: str, own: Collection[Metric] = ()) -> Metric:
    """Look a metric up as people type it, or raise. Only a latency stage keeps its case."""
    if theirs := [metric for metric in own if folded(metric.name) == folded(name)]:
        return theirs[0]
    family, dot, stage = name.strip().partition(".")
    metric = find_metric(family.lower().replace("-", "_") + dot + stage)
    if metric is None:
        close = difflib.get_close_matches(
            name.lower(), [m.name for m in (*all_metrics(), *own)], n=1
        )
        listing = "docs/evaluation-metrics.md lists them all."
        advice = f"Did you mean `{close[0]}`?" if close else listing
        raise UserError(f"There is no metric {name!r}. {advice}")
    return metric


def all_metrics() -> list[Metric]:
    return [*select(_RANKING), *_PLAIN]


def select(names: Iterable[str], own: Collection[Metric] = ()) -> list[Metric]:
    """The named metrics, in order. `ndcg` alone stands for each of the default cut-offs."""
    metrics: list[Metric] = []
    for name in names:
        if name.strip().lower() in _RANKING:
            metrics += [metric_named(f"{name.strip()}@{k}") for k in DEFAULT_CUTOFFS]
        else:
            metrics.append(metric_named(name, own))
    return in_order(metrics)


def in_order(metrics: Iterable[Metric]) -> list[Metric]:
    def place(metric: Metric) -> tuple[int, str, int]:
        if metric.definition:
            return len(_ORDER), metric.name, 0
        name, _, stage = metric.name.partition(".")
        family, _, cutoff = name.partition("@")
        return _ORDER.index(family), stage, int(cutoff or 0)

    return sorted(set(metrics), key=place)


def thresholds_for(
    tier: Tier, overrides: Mapping[str, float | None], metrics: Iterable[Metric] = ()
) -> dict[str, float]:
    """A tier's thresholds with overrides; None removes one. Deeper cut-offs share that of 8."""
    column = get_args(Tier).index(tier)
    merged = {name: row[column] for name, row in _THRESHOLDS.items()} | dict(overrides)
    for metric in metrics:
        family, _, cutoff = metric.name.partition("@")
        if family in _RANKING and int(cutoff) > GATED_CUTOFF:
            merged.setdefault(metric.name, merged.get(f"{family}@{GATED_CUTOFF}"))
    return {name: value for name, value in merged.items() if value is not None}
