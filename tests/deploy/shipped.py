"""The files in deploy/ and grafana/, as tests read them."""

import json
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
PROMETHEUS_CONFIG = ROOT / "deploy/prometheus/prometheus.yml"
ALERTMANAGER_CONFIG = ROOT / "deploy/alertmanager/alertmanager.yml"
RULE_FILES = sorted(ROOT.glob("deploy/prometheus/rules/*.yml"))
DASHBOARD_FILES = sorted(ROOT.glob("grafana/dashboards/*.json"))


def load(path):
    return yaml.safe_load(path.read_bytes())


def rules():
    return [rule for path in RULE_FILES for g in load(path)["groups"] for rule in g["rules"]]


def alerts():
    return {rule["alert"]: rule for rule in rules() if "alert" in rule}


def dashboards():
    return [json.loads(path.read_bytes()) for path in DASHBOARD_FILES]


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]
