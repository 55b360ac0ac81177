"""The code that generates grafana/dashboards/. Run `make dashboards` after a change."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import monitor_health, release_comparison, service_quality

DIRECTORY = Path(__file__).with_name("dashboards")


def render() -> dict[Path, str]:
    """Each dashboard's file, and what it should hold."""
    files = {}
    for module in (service_quality, release_comparison, monitor_health):
        board = json.loads(JSONEncoder().encode(module.build().build()))
        for number, panel in enumerate(board["panels"], start=1):
            panel["id"] = number
        text = json.dumps(board, indent=2, sort_keys=True)
        files[DIRECTORY / f"{board['uid']}.json"] = text + "\n"
    return files
