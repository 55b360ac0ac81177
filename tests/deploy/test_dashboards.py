import pytest

import grafana
from tests.deploy import shipped

every_dashboard = pytest.mark.parametrize("board", shipped.dashboards(), ids=lambda b: b["uid"])


def test_dashboards_match_their_code():
    on_disk = {path: path.read_text(encoding="utf-8") for path in shipped.DASHBOARD_FILES}
    is_current = on_disk == grafana.render()
    assert is_current, "grafana/dashboards/ is stale: run `make dashboards`"


@every_dashboard
def test_dashboard_can_be_pointed_at_any_prometheus_and_service(board):
    assert {"datasource", "service"} <= {found["name"] for found in board["templating"]["list"]}
    for panel in shipped.panels(board):
        sources = {part["datasource"]["uid"] for part in [panel, *panel["targets"]]}
        assert sources == {"${datasource}"}, panel["title"]


@every_dashboard
def test_every_panel_explains_itself(board):
    for panel in shipped.panels(board):
        assert panel["description"], panel["title"]
        assert panel["fieldConfig"]["defaults"]["unit"], panel["title"]


@every_dashboard
def test_panels_fit_the_grid_without_overlap(board):
    cells = [
        (x, y)
        for place in (panel["gridPos"] for panel in board["panels"])
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    ]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) < 24
