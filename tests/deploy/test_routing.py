import subprocess

import pytest

from tests.deploy import shipped
from tests.servers.alerting import Alertmanager, Webhook
from tests.servers.process import require, wait_for


def amtool(*arguments):
    program = require("amtool", package="prometheus-alertmanager")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_example_configuration_is_valid():
    assert "SUCCESS" in amtool("check-config", shipped.ALERTMANAGER_CONFIG)


@pytest.mark.parametrize("name", shipped.alerts())
def test_only_drift_an_outage_and_a_dead_monitor_reach_the_pager(name):
    severity = shipped.alerts()[name]["labels"]["severity"]
    config = f"--config.file={shipped.ALERTMANAGER_CONFIG}"
    receiver = amtool(
        "config", "routes", "test", config, f"alertname={name}", f"severity={severity}"
    )
    pages = name in {"RagQualityDrift", "RagErrorsSurging", "RagMonitorDown"}
    assert receiver.strip() == ("pager" if pages else "tickets")


def test_inhibitions_name_only_alerts_that_exist():
    named = {
        name
        for rule in shipped.load(shipped.ALERTMANAGER_CONFIG)["inhibit_rules"]
        for matcher in rule["source_matchers"] + rule["target_matchers"]
        for name in matcher.split('"')[1].split("|")
    }
    assert named and named <= shipped.alerts().keys()


@pytest.mark.servers
def test_page_holds_back_quality_tickets_of_its_own_service_only(tmp_path):
    with Webhook() as webhook, Alertmanager(tmp_path, shipped.routing_to(webhook.url)) as server:
        for name, service in [
            ("RagQualityDrift", "bot"),
            ("RagSignalDrift", "bot"),
            ("RagSignalDrift", "search"),
            ("RagLatencyHigh", "bot"),
        ]:
            labels = f"alertname={name}", f"service={service}"
            amtool(f"--alertmanager.url={server.url}", "alert", "add", *labels)

        def held_back():
            alerts = server.get("/api/v2/alerts")
            return [alert["labels"] for alert in alerts if alert["status"]["inhibitedBy"]]

        found = wait_for(held_back, "an inhibition")
    assert found == [{"alertname": "RagSignalDrift", "service": "bot"}]
