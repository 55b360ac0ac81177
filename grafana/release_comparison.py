"""One service, split by the values of a release label: is the new one worse than the old?"""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models.common import BigValueTextMode

from grafana.parts import (
    SERVICE,
    annotations,
    ceiling,
    figure,
    floor,
    graph,
    label_variable,
    new_dashboard,
    per_second,
    quantile,
    query,
    share,
    total,
    window_variable,
)

_RELEASE = SERVICE + ', label="$label"'
_LEGEND = "{{value}}"
_SIGNALS = {
    "faithfulness": floor(0.85, red_flag=0.75),
    "answer_relevancy": floor(0.8),
    "context_relevancy": [(None, "text")],
    "hallucination_rate": [(None, "text")],
}


def build() -> dashboard.Dashboard:
    board = new_dashboard(
        "rag-release-comparison",
        "RAG / Release comparison",
        "A service's quality, latency and errors for each model, prompt or index.",
    )
    labels = label_variable("label", "Compare by", f"rag_release_requests_total{{{SERVICE}}}")
    board.with_variable(labels).with_variable(window_variable()).annotations(annotations())
    _add_totals(board.with_row(dashboard.Row("Over the whole time range")))
    _add_quality(board.with_row(dashboard.Row("Quality over time")))
    _add_traffic(board.with_row(dashboard.Row("Traffic over time")))
    return board


def _add_totals(board: dashboard.Dashboard) -> None:
    panels = [
        figure(
            _title(signal),
            "The mean for each value. Check the counts before trusting a small difference.",
            "percentunit",
            query(_mean(signal, "$__range"), _LEGEND),
            steps,
            span=12,
        )
        for signal, steps in _SIGNALS.items()
    ]
    counts = figure(
        "Scored answers",
        "With 100 scores on each side, a difference under about 6 points may be chance.",
        "short",
        query(f"round({_scores('count', 'faithfulness', '$__range')}) > 0", _LEGEND),
        floor(100),
        span=24,
    )
    for panel in [*panels, counts]:
        board.with_panel(panel.text_mode(BigValueTextMode.VALUE_AND_NAME))


def _add_quality(board: dashboard.Dashboard) -> None:
    for signal in _SIGNALS:
        baseline = f'max(rag_drift_baseline{{{SERVICE}, signal="{signal}"}})'
        board.with_panel(
            graph(
                _title(signal),
                "The mean for each value, against the baseline of the whole service.",
                "percentunit",
                query(_mean(signal, "$window"), _LEGEND),
                query(baseline, "baseline"),
                span=12,
            )
        )


def _add_traffic(board: dashboard.Dashboard) -> None:
    requests = per_second("rag_release_requests_total", _RELEASE, by="value")
    errors = per_second("rag_release_request_errors_total", _RELEASE, by="value")
    durations = per_second("rag_release_duration_seconds_bucket", _RELEASE, by="value, le")
    panels = [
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
    for panel in panels:
        board.with_panel(panel)


def _title(signal: str) -> str:
    return signal.replace("_", " ").capitalize()


def _mean(signal: str, window: str) -> str:
    return share(_scores("sum", signal, window), _scores("count", signal, window))


def _scores(part: str, signal: str, window: str) -> str:
    selector = f'{_RELEASE}, signal="{signal}"'
    return total(f"rag_release_score_ratio_{part}", selector, by="value", window=window)
