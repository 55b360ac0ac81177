"""A metric with no measured accuracy warns, and blocks only on a threshold of the user's."""

import re

import pytest

from monitor.evaluation.metrics import catalog, probes
from tests.evaluation.support import golden, good
from tests.support.service import ROOT

OTHER = {"id": "hours", "text": "We open on Sundays."}


def badly_ordered(**changes):
    return [
        good(index, contexts=[OTHER, *good(index)["contexts"]], **changes) for index in range(20)
    ]


def test_an_estimate_past_the_tiers_threshold_warns(cli):
    result = cli.gate(badly_ordered(relevant_ids=None))
    metric, [warning] = result.json["metrics"]["context_precision"], result.json["warnings"]
    assert (result.status, metric["value"], metric["status"]) == (0, 0.5, "warn")
    assert (warning["kind"], warning["metrics"]) == ("unmeasured", ["context_precision"])
    assert metric["only_warns"] and len(warning["rows"]) == 20


@pytest.mark.parametrize("command", ["gate", "eval"])
@pytest.mark.parametrize("form", ["table", "markdown", "html", "junit"])
def test_every_format_says_why_it_only_warns(cli, command, form):
    out = cli(command, badly_ordered(relevant_ids=None), "--format", form).out
    assert "no measured accuracy" in " ".join(out.lower().split()) and "<failure" not in out


def test_the_users_own_threshold_blocks_even_if_it_is_the_tiers(cli):
    result = cli.gate(badly_ordered(relevant_ids=None), "--threshold", "context_precision=0.85")
    assert (result.status, result.json["warnings"]) == (1, [])


def test_the_same_metric_blocks_where_labels_make_it_exact(cli):
    assert cli.gate(badly_ordered(), "--metrics", "context_precision").status == 1


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--threshold=context_precision=0.1"], 1)])
def test_its_regression_follows_the_same_rule(cli, flags, status):
    earlier = cli.report([good(index, relevant_ids=None) for index in range(20)])
    rows = badly_ordered(relevant_ids=None)
    result = cli.gate(rows, "--against", earlier, "--metrics", "context_precision", *flags)
    assert result.json["gate"]["changes"]["context_precision"]["is_regression"]
    assert result.status == status


def test_a_gate_on_such_a_metric_alone_says_that_it_cannot_block(cli):
    result = cli("gate", golden(), "--metrics", "noise_sensitivity")
    assert "Asked for, but not gated: noise_sensitivity." in result.out


def test_the_docs_place_every_metric_that_needs_the_scorer():
    page = (ROOT / "docs" / "evaluation-metrics.md").read_text(encoding="utf-8")
    row = r"^\| `(\w+)` \|.*\| (exact|measured|unmeasured) \|"
    kinds = dict(re.findall(row, page, re.MULTILINE))
    assert {name for name, kind in kinds.items() if kind == "unmeasured"} == catalog.UNMEASURED
    assert set().union(*probes.SERVED_BY.values()) <= kinds.keys()


def test_the_html_report_defines_each_metric(cli):
    out = cli("eval", golden(), "--metrics", "mrr,ndcg@3", "--format", "html").out
    assert 'title="Mean reciprocal rank: ' in out and 'title="Normalised discounted' in out
