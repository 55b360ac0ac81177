import pytest
import yaml

import grafana
from tests.deploy import shipped
from tests.deploy.test_rules import promtool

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
def test_dashboard_opens_on_the_default_data_source(board):
    (source,) = (found for found in board["templating"]["list"] if found["type"] == "datasource")
    assert source["current"]["value"] == "default"


@every_dashboard
def test_graphs_show_a_quiet_services_lone_points(board):
    graphs = [panel for panel in shipped.panels(board) if panel["type"] == "timeseries"]
    assert {graph["fieldConfig"]["defaults"]["custom"]["showPoints"] for graph in graphs} == {
        "auto"
    }


def test_a_releases_first_scores_are_counted_once(tmp_path):
    (board,) = (b for b in shipped.dashboards() if b["uid"] == "rag-release-comparison")
    (panel,) = (p for p in shipped.panels(board) if p["title"] == "Scored answers")
    query = panel["targets"][0]["expr"]
    for name, value in {"$service": "bot", "$label": "prompt", "$__range": "10m"}.items():
        query = query.replace(name, value)
    # Each release's samples, and how many answers it had in the last ten of 30 minutes.
    releases = {
        "old": ("500x24 507x5", 7),
        "new": ("_x25 7 7 7 9 9 9", 9),
        "just-seen": ("_x30 3", 3),
        "unscraped-for-a-while": ("500x5 _x19 500 500 502 502 502 502", 2),
    }
    series = 'rag_release_score_ratio_count{service="bot", label="prompt", signal="faithfulness"'
    samples = [{"labels": f'{{value="{name}"}}', "value": n} for name, (_, n) in releases.items()]
    case = {
        "interval": "1m",
        "input_series": [
            {"series": f'{series}, value="{name}"}}', "values": values}
            for name, (values, _) in releases.items()
        ],
        "promql_expr_test": [{"expr": query, "eval_time": "30m", "exp_samples": samples}],
    }
    (tmp_path / "case.yml").write_text(yaml.dump({"tests": [case]}))
    promtool("test", "rules", tmp_path / "case.yml")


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
