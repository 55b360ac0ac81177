"""One service, split by the values of a release label: is the new one worse than the old?"""

from grafana_foundation_sdk.builders import dashboard, stat, timeseries
from grafana_foundation_sdk.models.common import BigValueTextMode

from grafana.parts import (
    OWN,
    SERVICE,
    annotations,
    baseline,
    ceiling,
    figure,
    floor,
    graph,
    label_variable,
    new_dashboard,
    own_graph,
    own_signal_variable,
    per_second,
    quantile,
    query,
    share,
    total_with_first,
    window_variable,
    with_rows,
)
from monitor.signals.registry import SIGNALS, ending_signals, scored_signals

_RELEASE = SERVICE + ', label="$label"'
_LEGEND = "{{value}}"
_COLOURS = {"faithfulness": floor(0.85, red_flag=0.75), "answer_relevancy": floor(0.8)}
_NO_COLOUR = [(None, "text")]
# Those that rag_release_score_ratio has, the means before the rates.
_SIGNALS = sorted(
    (name for name, signal in (scored_signals() | ending_signals()).items() if not signal.outcome),
    key=lambda name: SIGNALS[name].unit != "ratio",
)


def build() -> dashboard.Dashboard:
    board = new_dashboard(
        "rag-release-comparison",
        "RAG / Release comparison",
        "A service's quality, latency and errors for each model, prompt or index.",
    )
    labels = label_variable("label", "Compare by", f"rag_release_requests_total{{{SERVICE}}}")
    board.with_variable(labels).with_variable(window_variable()).annotations(annotations())
    board.with_variable(own_signal_variable())
    rows = {
        "Over the whole time range": _totals(),
        "Quality over time": _quality(),
        "Own signals over time": _own_signals(),
        "Traffic over time": _traffic(),
    }
    return with_rows(board, rows)


def _totals() -> list[stat.Panel]:
    panels = [
        figure(
            SIGNALS[signal].title,
            "The mean for each value. Check the counts before trusting a small difference.",
            "percentunit",
            query(_mean(signal, "$__range"), _LEGEND),
            _COLOURS.get(signal, _NO_COLOUR),
            span=12,
        )
        for signal in _SIGNALS
    ]
    counts = figure(
        "Scored answers",
        "With 100 scores on each side, a difference under about 6 points may be chance.",
        "short",
        query(f"round({_scores('count', 'faithfulness', '$__range')}) > 0", _LEGEND),
        floor(100),
        span=24,
    )
    return [panel.text_mode(BigValueTextMode.VALUE_AND_NAME) for panel in [*panels, counts]]


def _quality() -> list[timeseries.Panel]:
    return [
        graph(
            SIGNALS[signal].title,
            "The mean for each value, against the baseline of the whole service.",
            "percentunit",
            query(_mean(signal, "$window"), _LEGEND),
            baseline(signal),
            span=12,
        )
        for signal in _SIGNALS
    ]


def _own_signals() -> list[timeseries.Panel]:
    sums, counts = (
        total_with_first(
            f"rag_release_score_ratio_{part}", f"{_RELEASE}, {OWN}", "value", "$window"
        )
        for part in ("sum", "count")
    )
    description = "The mean for each value, against the baseline of the whole service."
    return [own_graph(description, share(sums, counts), _LEGEND)]


def _traffic() -> list[timeseries.Panel]:
    requests = per_second("rag_release_requests_total", _RELEASE, by="value")
    errors = per_second("rag_release_request_errors_total", _RELEASE, by="value")
    durations = per_second("rag_release_duration_seconds_bucket", _RELEASE, by="value, le")
    return [
        graph("Requests", "How far a rollout has got.", "reqps", query(requests, _LEGEND)),
        graph(
            "Latency, p95",
            "Of whole requests. The dashed line is the customer-facing tier's objective.",
            "s",
            query(quantile(0.95, durations), _LEGEND),
            steps=ceiling(3),
        ),
        graph(
            "Error rate",
            "Requests that the application reported as failed.",
            "percentunit",
            query(share(errors, requests), _LEGEND),
            steps=ceiling(0.01),
        ),
    ]


def _mean(signal: str, window: str) -> str:
    return share(_scores("sum", signal, window), _scores("count", signal, window))


def _scores(part: str, signal: str, window: str) -> str:
    selector = f'{_RELEASE}, signal="{signal}"'
    return total_with_first(f"rag_release_score_ratio_{part}", selector, by="value", window=window)
