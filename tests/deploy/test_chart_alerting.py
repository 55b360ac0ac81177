"""The rules, dashboards and scrape settings that the chart gives the operators."""

import json

import pytest
import yaml

from scripts import chart_files
from tests.deploy import shipped
from tests.deploy.manifests import CHART, PRODUCTION, helm, of_kind, only, render
from tests.deploy.test_rules import promtool


@pytest.fixture(scope="module")
def production():
    return render(PRODUCTION)


def rules(objects):
    return [rule for g in only(objects, "PrometheusRule")["spec"]["groups"] for rule in g["rules"]]


def test_chart_holds_copies_of_the_rules_and_dashboards_and_no_link():
    assert [path for path in CHART.rglob("*") if path.is_symlink()] == []
    for copy, source in chart_files.FOLDERS.items():
        is_current = chart_files.contents(copy) == chart_files.contents(source)
        assert is_current, f"{copy} is stale: run `python -m scripts.chart_files`"


def test_packaged_chart_has_the_shipped_rules_and_dashboards(tmp_path):
    assert helm("package", CHART, "--destination", tmp_path).returncode == 0
    (package,) = tmp_path.iterdir()
    wanted = {"enabled": True, "allNamespaces": True}
    objects = render({"prometheusRule": wanted, "dashboards": {"enabled": True}}, chart=package)
    assert rules(objects) == [
        rule | {"labels": rule["labels"] | {"namespace": "rag"}} if "alert" in rule else rule
        for rule in shipped.rules()
    ]
    boards = {
        name: json.loads(text)
        for found in of_kind(objects, "ConfigMap").values()
        if found["metadata"]["labels"].get("grafana_dashboard") == "1"
        for name, text in found["data"].items()
    }
    assert boards == {path.name: json.loads(path.read_bytes()) for path in shipped.DASHBOARD_FILES}


def test_alerts_get_a_link_and_labels_and_can_be_left_out():
    own = PRODUCTION["prometheusRule"] | {"disabledAlerts": ["RagLatencyHigh"]}
    alerts = {r["alert"]: r for r in rules(render({"prometheusRule": own})) if "alert" in r}
    assert shipped.alerts().keys() - alerts.keys() == {"RagLatencyHigh"}
    for name, alert in alerts.items():
        link = f"{own['repositoryUrl']}/docs/runbooks.md#{name.lower()}"
        assert alert["annotations"]["runbook_url"] == link
        added = {"team": "search", "namespace": "rag"}
        assert alert["labels"] == shipped.alerts()[name]["labels"] | added


def test_decimal_objective_can_be_set_on_the_command_line():
    given = "prometheusRule.enabled=true,prometheusRule.objectives.faithfulness=0.93"
    assert "expr: vector(0.93)" in helm("template", CHART, "--set", given).stdout


def test_prometheus_gets_the_chosen_objectives_and_the_figures_to_scale_on(production, tmp_path):
    def objective(service, signal):
        return f'sum(service_signal:rag_objective:value{{service="{service}", signal="{signal}"}})'

    ingest, score = (
        found["spec"]["triggers"][0]["metadata"]["query"]
        for found in of_kind(production, "ScaledObject").values()
    )
    ours = 'namespace="rag", job="rag-monitor-metrics"'
    series = {
        'rag_last_event_timestamp_seconds{service="bot"}': 1,
        'rag_last_event_timestamp_seconds{service="claims-assistant"}': 1,
        f'rag_scoring_backlog{{{ours}, pod="a"}}': 40,
        f'rag_scoring_backlog{{{ours}, pod="b"}}': 40,
        'rag_scoring_backlog{namespace="staging", job="rag-monitor-metrics"}': 900,
        f'rag_kafka_consumer_lag{{{ours}, pod="a", topic="t", partition="0"}}': 100,
        f'rag_kafka_consumer_lag{{{ours}, pod="b", topic="t", partition="0"}}': 100,
        f'rag_kafka_consumer_lag{{{ours}, pod="b", topic="t", partition="1"}}': 20,
    }
    expected = {
        objective("bot", "faithfulness"): 0.85,
        objective("bot", "latency_p99"): 10,
        objective("claims-assistant", "faithfulness"): 0.95,
        objective("claims-assistant", "latency_p95"): 2,
        ingest: 120,
        score: 40,
    }
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{n}+0x3"} for name, n in series.items()],
        "promql_expr_test": [
            {"expr": query, "eval_time": "3m", "exp_samples": [{"labels": "{}", "value": value}]}
            for query, value in expected.items()
        ],
    }
    (tmp_path / "rules.yml").write_text(yaml.dump(only(production, "PrometheusRule")["spec"]))
    (tmp_path / "case.yml").write_text(yaml.dump({"rule_files": ["rules.yml"], "tests": [case]}))
    promtool("check", "rules", "--lint-fatal", tmp_path / "rules.yml")
    promtool("test", "rules", tmp_path / "case.yml")


def test_each_pod_is_scraped_once_and_keeps_its_service_label(production):
    monitor = only(production, "ServiceMonitor")
    wanted, (endpoint,) = monitor["spec"]["selector"]["matchLabels"], monitor["spec"]["endpoints"]
    services = of_kind(production, "Service").values()
    (service,) = (s for s in services if wanted.items() <= s["metadata"]["labels"].items())
    assert service["metadata"]["name"] == "rag-monitor-metrics"
    assert endpoint["port"] == service["spec"]["ports"][0]["name"]
    assert endpoint["honorLabels"]
    assert monitor["metadata"]["labels"]["release"] == "kube-prometheus-stack"
