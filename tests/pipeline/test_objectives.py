import pytest
from pydantic import ValidationError

from monitor.drift.status import ServiceStatus
from monitor.pipeline.objectives import OBJECTIVES
from monitor.service import Service
from monitor.settings import Settings
from tests.deploy import shipped
from tests.support.scrape import Scrape


def _exported(name, label, **settings):
    service = Service(Settings(**settings))  # Never started.
    service.drift.gauges.statuses["shop"] = ServiceStatus()
    return {
        (sample.labels["service"], sample.labels["scope"], sample.labels[label]): sample.value
        for sample in Scrape.of(service.runtime.registry).matching(name)
    }


def test_only_a_tier_that_was_set_is_exported():
    services = {"legal": {"tier": "high-stakes"}, "wiki": {"sample_rate": 1}}
    legal = {("legal", "service", "high-stakes"): 1}
    general = {(name, "general", "internal"): 1 for name in ("shop", "wiki")}

    assert _exported("rag_tier_info", "tier", services=services) == legal
    assert _exported("rag_tier_info", "tier", services=services, tier="internal") == legal | general


def test_objectives_are_exported_in_the_rules_units():
    own = {"error_rate": "2%", "silence_seconds": "12h", "latency_p50": None}
    settings = {"objectives": {"latency_p50": "500ms"}, "services": {"legal": {"objectives": own}}}

    assert _exported("rag_objective", "signal", **settings) == {
        ("shop", "general", "latency_p50"): 0.5,
        ("legal", "service", "error_rate"): 0.02,
        ("legal", "service", "silence_seconds"): 43200,
    }


@pytest.mark.parametrize(
    ("objectives", "told"),
    [({"mrr": 1}, "not one of"), ({"faithfulness": 85}, "0 to 1"), ({"error_rate": "off"}, "lax")],
)
def test_an_objective_that_no_rule_could_use_is_refused(objectives, told):
    with pytest.raises(ValidationError, match=told):
        Settings(objectives=objectives)


def test_the_setting_takes_the_objectives_that_the_rules_have():
    [group] = shipped.load(shipped.ROOT / "deploy/prometheus/rules/objectives.yml")["groups"]
    presets = [rule for rule in group["rules"] if rule["record"].endswith(":preset")]
    assert {rule["labels"]["signal"] for rule in presets} == set(OBJECTIVES)
