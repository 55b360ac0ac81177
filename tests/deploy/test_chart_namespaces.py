"""Two releases in two namespaces, with one Prometheus and one Alertmanager."""

import re

import pytest
import yaml

from tests.deploy import shipped
from tests.deploy.manifests import only, render
from tests.deploy.test_routing import amtool
from tests.deploy.test_rules import promtool

_UNSCOPED = "RagMonitorWithoutRules"
_MATCHER = "namespace=~'shop|'"


def groups(namespace, **own):
    objects = render({"prometheusRule": {"enabled": True, **own}}, namespace=namespace)
    return only(objects, "PrometheusRule")["spec"]["groups"]


def rules(namespace, **own):
    return [rule for group in groups(namespace, **own) for rule in group["rules"]]


def test_every_rule_reads_its_own_namespace_and_is_otherwise_unchanged():
    scoped = [rule for rule in rules("shop") if not rule["expr"].startswith("vector(")]
    sources = [rule for rule in shipped.rules() if not rule["expr"].startswith("vector(")]
    for rule, source in zip(scoped, sources, strict=True):
        assert rule["labels"] == source.get("labels", {}) | {"namespace": "shop"}
        if rule.get("alert") == _UNSCOPED:
            continue
        unquoted = re.sub(r'"[^"]*"', "", rule["expr"])
        selectors = re.findall(
            r"([\w:]*\brag[_:][\w:]+|[\w:]*:rag_[\w:]+|\bup\b)(.*?[,}]|)", unquoted
        )
        assert selectors and all(rest.startswith("{" + _MATCHER) for _, rest in selectors), rule
        plain = rule["expr"].replace("max without (namespace) ", "")
        plain = plain.replace("{" + _MATCHER + "}", "").replace(_MATCHER + ", ", "")
        assert re.sub(r"[()\s]", "", plain) == re.sub(r"[()\s]", "", source["expr"])
        for text in rule.get("annotations", {}).values():
            assert "query" not in text or _MATCHER in text, text
            assert "{service=" not in text


def test_a_label_of_ones_own_can_route_the_alerts_elsewhere():
    found = rules("shop", alertLabels={"namespace": "monitoring"})
    assert {rule["labels"]["namespace"] for rule in found if "alert" in rule} == {"monitoring"}
    assert {rule["labels"]["namespace"] for rule in found if "record" in rule} == {"shop"}


def test_each_release_alerts_on_its_own_monitor_with_its_own_figures(tmp_path):
    """Both watch a service named bot. In `shop` it has drifted; in `staging` requests fail."""
    both = [
        group | {"name": f"{namespace}/{group['name']}"}
        for namespace, tier in [("shop", "high-stakes"), ("staging", "internal")]
        for group in groups(namespace, tier=tier)
    ]
    series = {}
    for namespace, paging, baseline, errors in [("shop", 1, 0.9, 0), ("staging", 0, 0.99, 50)]:
        pod = f'namespace="{namespace}", job="rag-monitor-metrics", instance="{namespace}"'
        bot, signal = f'{pod}, service="bot"', f'{pod}, service="bot", signal="faithfulness"'
        series |= {
            f"up{{{pod}}}": "1x20",
            f"rag_build_info{{{pod}}}": "1x20",
            f"rag_last_event_timestamp_seconds{{{bot}}}": "1+60x20",
            f"rag_requests_total{{{bot}}}": "0+100x20",
            f"rag_request_errors_total{{{bot}}}": f"0+{errors}x20",
            f"rag_score_weight_total{{{signal}}}": "0+100x20",
            f"rag_weighted_score_total{{{signal}}}": "0+95x20",
            f"rag_faithfulness_ratio_count{{{bot}}}": "0+10x20",
            f"rag_drift_paging{{{signal}}}": f"{paging}x20",
            f"rag_drift_baseline{{{signal}}}": f"{baseline}x20",
        }
    drift = {"namespace": "shop", "service": "bot", "signal": "faithfulness"}
    said = dict.fromkeys(shipped.alerts()["RagQualityDrift"]["annotations"], "") | {
        "summary": "The answers of bot have got worse.",
        "description": "faithfulness of bot has drifted from 0.90.",
        "baseline": "0.900",
        "runbook_url": "docs/runbooks.md#ragqualitydrift",
    }
    expected = {
        'group by (alertname, namespace) (ALERTS{alertstate="firing"})': {
            '{alertname="RagQualityDrift", namespace="shop"}': 1,
            '{alertname="RagErrorsSurging", namespace="staging"}': 1,
        },
        'sum by (namespace) (service_signal:rag_objective:value{signal="faithfulness"})': {
            '{namespace="shop"}': 0.9,
            '{namespace="staging"}': 0.7,
        },
        f'ALERTS{{alertname="{_UNSCOPED}"}}': {},
    }
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [
            {
                "expr": query,
                "eval_time": "12m",
                "exp_samples": [{"labels": labels, "value": n} for labels, n in samples.items()],
            }
            for query, samples in expected.items()
        ],
        "alert_rule_test": [
            {
                "eval_time": "12m",
                "alertname": "RagQualityDrift",
                "exp_alerts": [
                    {"exp_labels": drift | {"severity": "critical"}, "exp_annotations": said}
                ],
            }
        ],
    }
    (tmp_path / "rules.yml").write_text(yaml.dump({"groups": both}))
    order = [group["name"] for group in both]
    cases = {"rule_files": ["rules.yml"], "group_eval_order": order, "tests": [case]}
    (tmp_path / "case.yml").write_text(yaml.dump(cases))
    promtool("check", "rules", "--lint-fatal", tmp_path / "rules.yml")
    promtool("test", "rules", tmp_path / "case.yml")


@pytest.mark.parametrize("namespace", ["shop", "123"])
def test_an_alertmanagerconfig_gets_the_alerts_of_its_namespace(tmp_path, namespace):
    # The operator puts each AlertmanagerConfig under a route that matches its namespace.
    names = ["shop", "123"]
    routes = [{"receiver": n, "matchers": [f'namespace="{n}"'], "continue": True} for n in names]
    config = {
        "route": {"receiver": "nobody", "routes": routes},
        "receivers": [{"name": name} for name in ["nobody", *names]],
    }
    (path := tmp_path / "alertmanager.yml").write_text(yaml.dump(config))
    label_sets = {tuple(rule["labels"].items()) for rule in rules(namespace) if "alert" in rule}
    assert label_sets
    for labels in label_sets:
        assert all(isinstance(value, str) for _, value in labels)
        pairs = [f"{name}={value}" for name, value in labels]
        receiver = amtool("config", "routes", "test", f"--config.file={path}", *pairs)
        assert receiver.strip() == namespace
