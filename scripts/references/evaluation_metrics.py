"""docs/evaluation-metrics.md: what `eval` and `gate` measure, and the levels that they expect."""

import re
from pathlib import Path
from typing import get_args

import yaml

from monitor.evaluation.golden import GoldenRow
from monitor.evaluation.metrics import catalog, failures
from monitor.evaluation.metrics.definitions import ACCURACIES, accuracy_of, family_of, meaning_of
from monitor.evaluation.metrics.results import Failure
from monitor.evaluation.settings import EvaluationSettings
from monitor.files.dialects.names import GOLDEN_FIELDS
from monitor.pipeline.objectives import OBJECTIVES
from scripts.references.markdown import meanings_table, table
from scripts.references.meanings import (
    MissingMeaningError,
    attribute_docstrings,
    constant_meanings,
    meanings_of,
)

_RULES = Path(__file__).parents[2] / "deploy/prometheus/rules/objectives.yml"
_PRESET = re.compile(r'([\d.]+) \* (?:service_tier:rag_tier:info\{tier="([\w-]+)"\})?')
_TIERS = get_args(catalog.Tier)
_TIER_TITLES = [f"`{tier}`" + " (default)" * (tier == EvaluationSettings().tier) for tier in _TIERS]

_METRICS = f"""\
A metric's value is its mean over the rows that have what it needs, and lies between 0 and 1; \
latency is a percentile in seconds, and `satisfaction` goes up to 5. The last \
column says whether `gate --against` tests it for a regression when \
you give no `--metrics`.

In a ranking metric, `k` is any cut-off and a repeated id earns nothing; `--metrics ndcg` stands \
for the cut-offs {", ".join(map(str, catalog.DEFAULT_CUTOFFS))}. For the latency of one stage, add \
its name, as in `latency_p95.retrieval`."""
_ACCURACY = "The column Accuracy says whether a metric can block a release."
_THRESHOLDS = f"""\
`rag-monitor gate` holds a release to the thresholds of its `--tier`; a deeper cut-off, such as \
`ndcg@10`, shares the threshold of `ndcg@{catalog.GATED_CUTOFF}`. Give any metric a threshold with \
`--threshold mrr=0.7`, or remove one with `--threshold satisfaction=off`."""
_OBJECTIVES = """\
The shipped alert rules hold each live service to the objectives of its tier. Change them with the \
settings `tier` and `objectives`, for all services or for one."""
_FAILURES = """\
A row that fails a selected metric gets one failure mode, which names the stage at fault. Missing \
evidence is looked for before a bad answer, which it explains, and a poor order comes last."""
_GOLDEN = """\
A golden set is a file of test questions with their expected results. Each row is an \
[event](formats.md#event-fields), which needs no `answer`, with any of these fields."""


def _metric_rows():
    for metric in catalog.all_metrics():
        cutoff = metric.name.partition("@")[2]
        if cutoff not in ("", str(catalog.GATED_CUTOFF)):
            continue
        meaning, accuracy = meaning_of(metric), accuracy_of(metric)
        if not (meaning and accuracy):
            raise MissingMeaningError(metric.name)
        yield [
            f"`{family_of(metric)}@k`" if cutoff else f"`{metric.name}`",
            meaning,
            metric.needs,
            "lower" if metric.lower_is_better else "higher",
            accuracy,
            (f"at k = {cutoff}" if cutoff else "yes") if metric.watched else "no",
        ]


def _level(metric, value):
    if metric.quantile is not None:
        return f"{value:g} s"
    if metric.name.endswith("_rate"):
        return f"{100 * value:g}%"
    return f"{value:.2f}" if metric.scale == 1 else f"{value:.1f}"


def _threshold_rows():
    by_tier = [catalog.thresholds_for(tier, {}) for tier in _TIERS]
    for name in by_tier[0]:
        metric = catalog.metric_named(name)
        bound = "at most" if metric.lower_is_better else "at least"
        yield [f"`{name}`", bound, *(_level(metric, one[name]) for one in by_tier)]


def _objective_rows():
    [group] = yaml.safe_load(_RULES.read_text(encoding="utf-8"))["groups"]
    presets = {
        rule["labels"]["signal"]: {tier: value for value, tier in _PRESET.findall(rule["expr"])}
        for rule in group["rules"]
        if rule["record"].endswith(":preset")
    }
    for name, meaning in meanings_of(presets, OBJECTIVES).items():
        # A value that names no tier holds for all of them.
        yield [f"`{name}`", meaning, *(presets[name].get(t) or presets[name][""] for t in _TIERS)]


def _failure_rows():
    modes = [one for one in vars(failures).values() if isinstance(one, Failure)]
    modes.sort(key=lambda one: get_args(catalog.Stage).index(one.stage))
    for one, sign in constant_meanings(failures, modes):
        yield [f"`{one.mode}`", one.stage, sign, one.fix]


def evaluation_metrics_page():
    golden_fields = ("id", *GOLDEN_FIELDS, "unanswerable")
    header = ["Metric", "Definition", "A row needs", "Better", "Accuracy", "Tested by `--against`"]
    return [
        "# Evaluation metrics",
        "`rag-monitor eval`, `gate` and `compare` compute these metrics on a golden set. A *claim* "
        "is one factual statement, and the *reference* is the right answer.",
        "## Metrics",
        _METRICS,
        table(header, _metric_rows()),
        _ACCURACY,
        table(["Accuracy", "Meaning"], ACCURACIES.items()),
        "## Thresholds",
        _THRESHOLDS,
        table(["Metric", "Must be", *_TIER_TITLES], _threshold_rows()),
        "## Objectives",
        _OBJECTIVES,
        table(["`signal`", "Meaning", *_TIER_TITLES], _objective_rows()),
        "## Failure modes",
        _FAILURES,
        table(["Mode", "Stage", "Sign", "Usual fix"], _failure_rows()),
        "## Golden row fields",
        _GOLDEN,
        meanings_table("Field", meanings_of(golden_fields, attribute_docstrings(GoldenRow))),
    ]
