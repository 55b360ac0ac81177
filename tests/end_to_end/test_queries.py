"""Rules and dashboards against what the service really exports."""

import math
import re
import time

import pytest

from monitor.demo.traffic import SERVICE
from tests.deploy import shipped

pytestmark = [pytest.mark.models, pytest.mark.timeout(1500)]

VARIABLES = {
    "service": SERVICE,
    "label": "prompt",
    "signal": "keeps_prompt",
    "window": "1h",
    "__range": "1h",
    "__interval": "5s",
    "__rate_interval": "1m",
}

every_dashboard = pytest.mark.parametrize("board", shipped.dashboards(), ids=lambda b: b["uid"])


def filled(expression):
    return re.sub(r"\$(\w+)", lambda variable: VARIABLES[variable[1]], expression)


def has_data(chain, target):
    """Ask as Grafana would: for the present value, or for the whole run."""
    expression = filled(target["expr"])
    if target.get("instant"):
        values = [value for _, value in chain.prometheus.query(expression)]
    else:
        period = {"start": chain.started, "end": time.time(), "step": 1}
        found = chain.prometheus.get("/api/v1/query_range", query=expression, **period)
        values = [float(v) for series in found["data"]["result"] for _, v in series["values"]]
    return bool(values) and all(map(math.isfinite, values))


@every_dashboard
def test_every_panel_and_annotation_gets_data(chain, board):
    targets = [target for panel in shipped.panels(board) for target in panel["targets"]]
    targets += board["annotations"].get("list", [])
    assert targets
    assert [target["expr"] for target in targets if not has_data(chain, target)] == []


@every_dashboard
def test_every_variable_offers_the_value_in_use(chain, board):
    variables = [found for found in board["templating"]["list"] if found["type"] == "query"]
    assert variables
    for variable in variables:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        found = chain.prometheus.get(f"/api/v1/label/{label}/values", **{"match[]": filled(series)})
        assert VARIABLES[variable["name"]] in found["data"]


def test_exemplars_lead_to_traces_that_were_sent(chain):
    sent = {event.get("trace_id") for event in chain.events}
    panels = [panel for board in shipped.dashboards() for panel in shipped.panels(board)]
    expressions = [t["expr"] for panel in panels for t in panel["targets"] if t["exemplar"]]
    assert expressions
    for expression in expressions:
        linked = {labels["trace_id"] for labels in chain.prometheus.exemplars(filled(expression))}
        assert linked and linked <= sent, expression


def test_every_metric_that_a_rule_reads_is_exported(chain):
    read = set(re.findall(r"(?<![\w:])rag_\w+(?![\w:])", str(shipped.rules()).replace(r"\n", " ")))
    # A metric that has no series yet, such as an audit's, is still declared.
    exported = set(re.findall(r"^(?:# TYPE )?(rag_\w+)", chain.monitor.fetch("/metrics")[1], re.M))
    assert len(read) > 20
    assert read - exported == set()


def test_every_rule_evaluates_without_error(chain):
    groups = chain.prometheus.get("/api/v1/rules")["data"]["groups"]
    health = [(rule["name"], rule["health"]) for group in groups for rule in group["rules"]]
    assert len(health) == len(shipped.rules())
    assert [name for name, state in health if state != "ok"] == []


def test_means_and_percentiles_are_recorded_for_every_signal(chain):
    def by_signal(samples):
        return {labels["signal"]: value for labels, value in samples}

    means = by_signal(chain.when_healthy["means"])
    assert len(means) == 11
    assert means["keeps_prompt"] == 1
    assert means["truncation_rate"] == means["empty_rate"] == 0
    assert 0 <= means["hallucination_rate"] < 0.5 < means["faithfulness"] <= 1
    assert 3 < means["satisfaction"] <= 5
    total = 'service_stage_signal:rag_request_duration_seconds:quantile5m{stage="total"}'
    # On a slow machine the last request may be more than five minutes old.
    latency = by_signal(chain.prometheus.query(f"last_over_time({total}[1h])"))
    assert 0.5 < latency["latency_p50"] < latency["latency_p95"] < latency["latency_p99"] < 5
