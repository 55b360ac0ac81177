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
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def rules():
    return [rule for path in RULE_FILES for g in load(path)["groups"] for rule in g["rules"]]


def alerts():
    return {rule["alert"]: rule for rule in rules() if "alert" in rule}


def dashboards():
    return [json.loads(path.read_bytes()) for path in DASHBOARD_FILES]


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def scraping(monitor_address, alertmanager_address):
    """The example Prometheus configuration, with these addresses and a faster clock."""
    config = load(PROMETHEUS_CONFIG)
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(PROMETHEUS_CONFIG.parent / path) for path in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [monitor_address]
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [alertmanager_address]
    return config


def routing_to(webhook_url):
    """The example Alertmanager configuration, without its waits. Each receiver gets a path."""
    config = load(ALERTMANAGER_CONFIG)
    for route in [config["route"], *config["route"]["routes"]]:
        route |= {"group_wait": "1s", "group_interval": "1s"}
    for receiver in config["receivers"]:
        receiver["webhook_configs"][0]["url"] = f"{webhook_url}/{receiver['name']}"
    return config
