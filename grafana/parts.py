"""The panels, variables and annotations that the dashboards are made of."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model

OWN = 'signal=~"$signal"'
SERVICE = 'service="$service"'

_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_TAG = "rag-monitor"
# The SDK's default placement hides a link or a switch in a menu.
_IN_SIGHT = None

# The colour below the first step, then each step's value and the colour from there up.
Steps = Sequence[tuple[float | None, str]]

_NEUTRAL: Steps = [(None, "text")]


def floor(objective: float, red_flag: float | None = None) -> Steps:
    if red_flag is None:
        return [(None, "orange"), (objective, "green")]
    return [(None, "red"), (red_flag, "orange"), (objective, "green")]


def ceiling(limit: float) -> Steps:
    return [(None, "green"), (limit, "red")]


def total(metric: str, selector: str = SERVICE, by: str = "", window: str = "$window") -> str:
    """How much a counter grew within the window, over all replicas."""
    return _sum(f"increase({metric}{{{selector}}}[{window}])", by)


def total_with_first(metric: str, selector: str, by: str, window: str) -> str:
    """As `total`, with what a new series held when it was first scraped.

    Nobody knows a release before its first answers, so its counters cannot be scraped at 0.
    """
    series = f"{metric}{{{selector}}}"
    first = f"min_over_time({series}[{window}]) unless last_over_time({series}[1d] offset {window})"
    # With a label of its own, `or` keeps it beside the increase.
    apart = f'label_replace({first}, "part", "first", "", "")'
    return _sum(f"increase({series}[{window}]) or {apart}", by)


def per_second(metric: str, selector: str = SERVICE, by: str = "") -> str:
    return _sum(f"rate({metric}{{{selector}}}[$__rate_interval])", by)


def share(part: str, whole: str) -> str:
    """A ratio. Where there is nothing to count it leaves a gap, never a NaN or a zero."""
    return f"{part} / ({whole} > 0)"


def quantile(rank: float, bucket_rates: str) -> str:
    return f"histogram_quantile({rank}, {bucket_rates}) >= 0"


def query(expression: str, legend: str = "", exemplars: bool = False) -> prometheus.Dataquery:
    built = prometheus.Dataquery().datasource(_SOURCE).expr(expression)
    return built.legend_format(legend or "__auto").exemplar(exemplars)


def baseline(signal: str) -> prometheus.Dataquery:
    return query(f'max(rag_drift_baseline{{{SERVICE}, signal="{signal}"}})', "baseline")


def graph(
    title: str,
    description: str,
    unit: str,
    *queries: prometheus.Dataquery,
    steps: Steps = _NEUTRAL,
    span: int = 8,
) -> timeseries.Panel:
    """Lines over time. `baseline` and `objective` are dashed, and `count` has the right axis."""
    legend = common.VizLegendOptions().show_legend(True).placement(styles.LegendPlacement.BOTTOM)
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(_SOURCE)
        .unit(unit)
        .span(span)
        .height(8)
        .line_width(2)
        .axis_soft_min(0)
        .show_points(styles.VisibilityMode.AUTO)  # Draws a lone point, which has no line.
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC))
        .legend(legend.display_mode(styles.LegendDisplayMode.LIST))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI))
        .thresholds(_thresholds(steps))
    )
    if steps is not _NEUTRAL:
        dashed = styles.GraphThresholdsStyleMode.DASHED
        panel.thresholds_style(common.GraphThresholdsStyleConfig().mode(dashed))
    for name, target in zip(ascii_uppercase, queries, strict=False):
        panel.with_target(target.ref_id(name).range())
        legend_format = target.build().legend_format
        if legend_format in _LINE_STYLES:
            style = _LINE_STYLES[legend_format].items()
            panel.override_by_name(legend_format, [model.DynamicConfigValue(*s) for s in style])
    return panel


def figure(
    title: str,
    description: str,
    unit: str,
    target: prometheus.Dataquery,
    steps: Steps = _NEUTRAL,
    span: int = 4,
) -> stat.Panel:
    """The present value of each series, as a large number."""
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(_SOURCE)
        .unit(unit)
        .span(span)
        .height(4)
        .graph_mode(styles.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .thresholds(_thresholds(steps))
        .with_target(target.ref_id("A").instant())
    )


def new_dashboard(uid: str, title: str, description: str) -> dashboard.Dashboard:
    """A dashboard with the data source and service variables, and links to the others."""
    others = dashboard.DashboardLink("RAG dashboards").type(model.DashboardLinkType.DASHBOARDS)
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .description(description)
        .tags([_TAG])
        .time("now-24h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.tags([_TAG]).include_vars(True).keep_time(True).placement(_IN_SIGHT))
        .with_variable(
            dashboard.DatasourceVariable("datasource")
            .label("Data source")
            .type("prometheus")
            .current(model.VariableOption(True, "default", "default"))
        )
        .with_variable(label_variable("service", "Service", "rag_requests_total"))
    )


def with_rows(
    board: dashboard.Dashboard, rows: Mapping[str, Sequence[stat.Panel | timeseries.Panel]]
) -> dashboard.Dashboard:
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    return board


def label_variable(name: str, title: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(title)
        .datasource(_SOURCE)
        .query(f"label_values({series}, {name})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def own_signal_variable() -> dashboard.QueryVariable:
    """The service's own signals, all chosen, for `own_graph` to repeat over."""
    variable = label_variable("signal", "Own signals", f"rag_own_signal_offset{{{SERVICE}}}")
    return (
        variable.multi(True).include_all(True).current(model.VariableOption(True, "All", "$__all"))
    )


def own_graph(
    description: str, mean: str, legend: str, *more: prometheus.Dataquery
) -> timeseries.Panel:
    """A graph for each own signal, since each has its own range. `mean` lacks the offset."""
    offset = f"max(rag_own_signal_offset{{{SERVICE}, {OWN}}})"
    shifted = query(f"{mean} + on () group_left () {offset}", legend)
    normal = query(f"max(rag_drift_baseline{{{SERVICE}, {OWN}}})", "baseline")
    panel = graph("$signal", description, "none", shifted, normal, *more, span=24)
    panel.repeat("signal").repeat_direction("h").max_per_row(3)
    return panel.no_value("No values of your own signals")


def window_variable() -> dashboard.IntervalVariable:
    windows = ["5m", "15m", "1h", "6h", "1d", "7d"]
    options = [model.VariableOption(window == "1h", window, window) for window in windows]
    return (
        dashboard.IntervalVariable("window")
        .label("Window")
        .description("What each mean is taken over. Widen it until the count is 100 or more.")
        .values(",".join(windows))
        .options(options)
        .current(next(option for option in options if option.selected))
    )


def annotations() -> list[dashboard.AnnotationQuery]:
    """Marks on every graph: while drift fires, and where a release label takes a new value."""
    drift = f"group by (signal, suspect, stage) (rag_drift_incident_info{{{SERVICE}}})"
    requests = f"rag_release_requests_total{{{SERVICE}}}"
    releases = (
        f"group by (label, value) ({requests})"
        f" unless group by (label, value) (last_over_time({requests}[1d] offset $__interval))"
    )
    return [
        _annotation("Drift", "red", drift, "{{signal}} drifted").tag_keys("suspect,stage"),
        _annotation("Releases", "blue", releases, "First seen: {{label}}={{value}}"),
    ]


def _sum(expression: str, by: str) -> str:
    return f"sum by ({by}) ({expression})" if by else f"sum({expression})"


def _annotation(name: str, colour: str, expression: str, title: str) -> dashboard.AnnotationQuery:
    marks = dashboard.AnnotationQuery().name(name).datasource(_SOURCE).icon_color(colour)
    return marks.expr(expression).title_format(title).step("1m").placement(_IN_SIGHT)


def _thresholds(steps: Steps) -> dashboard.ThresholdsConfig:
    built = [model.Threshold(value=value, color=colour) for value, colour in steps]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(built)


def _reference_line(colour: str) -> dict[str, Any]:
    return {
        "color": {"mode": "fixed", "fixedColor": colour},
        "custom.lineStyle": {"fill": "dash", "dash": [10, 10]},
        "custom.lineWidth": 1,
    }


_LINE_STYLES = {
    "baseline": _reference_line("blue"),
    "objective": _reference_line("orange"),
    "count": {
        "unit": "short",
        "decimals": 0,
        "color": {"mode": "fixed", "fixedColor": "#808080"},
        "custom.axisPlacement": "right",
        "custom.lineWidth": 0,
        "custom.fillOpacity": 12,
        "custom.thresholdsStyle": {"mode": "off"},
    },
}
