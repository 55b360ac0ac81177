import re
import subprocess
from pathlib import Path

import pytest

from tests.deploy import shipped
from tests.servers.process import require

CASE_FILES = sorted(Path(__file__).with_name("rule_cases").glob("*.yml"))
ALERTS = shipped.alerts()


def promtool(*arguments):
    program = require("promtool", package="prometheus")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_example_configuration_loads_every_rule_file():
    report = promtool("check", "config", "--lint-fatal", shipped.PROMETHEUS_CONFIG)
    assert f"{len(shipped.RULE_FILES)} rule files found" in report


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_alerts_fire_when_they_should_and_only_then(path):
    promtool("test", "rules", path)


def test_every_alert_has_a_case_that_fires_and_one_that_does_not():
    covered = {
        (check["alertname"], bool(check["exp_alerts"]))
        for path in CASE_FILES
        for case in shipped.load(path)["tests"]
        for check in case["alert_rule_test"]
    }
    assert covered == {(name, fires) for name in ALERTS for fires in (True, False)}


def test_every_alert_has_a_runbook_with_steps_and_no_runbook_is_left_over():
    _, *sections = re.split(r"^## ", (shipped.ROOT / "docs/runbooks.md").read_text(), flags=re.M)
    runbooks = dict(section.split("\n", 1) for section in sections)
    assert runbooks.keys() == ALERTS.keys()
    for name, alert in ALERTS.items():
        assert alert["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"
        assert "\n1. " in runbooks[name], name


def test_every_runbook_begins_with_its_alerts_severity():
    manual = (shipped.ROOT / "docs/runbooks.md").read_text()
    listed = dict(re.findall(r"^## (Rag\w+)\s+`(\w+)`: ", manual, flags=re.M))
    assert listed == {name: alert["labels"]["severity"] for name, alert in ALERTS.items()}


def test_a_summary_names_the_service_and_nothing_that_differs_within_a_group():
    for name, alert in ALERTS.items():
        summary, description = (alert["annotations"][key] for key in ("summary", "description"))
        assert description, name
        wanted = {"$labels.service"} if "$labels.service" in description else set()
        assert set(re.findall(r"\$labels\.\w+|\$value", summary)) == wanted, name
