"""One service: are its answers good, fast and liked, and is that changing?"""

from grafana_foundation_sdk.builders import dashboard, prometheus, stat, timeseries

from grafana.parts import (
    OWN,
    SERVICE,
    annotations,
    baseline,
    ceiling,
    figure,
    floor,
    graph,
    new_dashboard,
    own_graph,
    own_signal_variable,
    per_second,
    quantile,
    query,
    share,
    total,
    window_variable,
    with_rows,
)
from monitor.signals.registry import SIGNALS

_FAITHFULNESS = "The share of an answer's claims that its contexts support."
_ANSWER_RELEVANCY = "How far an answer addresses its question."
_CONTEXT_RELEVANCY = "The share of the retrieved contexts that bear on the question."
_SATISFACTION = "5 × thumbs-up ÷ votes."
_ENDINGS = {
    "truncation_rate": "Answers that were cut off, on all traffic. Check the limit on tokens.",
    "empty_rate": "Answers with no text for the user, on all traffic.",
}
_COLOURS = " Colours follow the customer-facing tier."

_SCORED = total("rag_faithfulness_ratio_count")
_JUDGED = total("rag_evaluations_total", SERVICE + ', outcome!~"shed|error|incomplete|no_text"')
_VOTES = total("rag_feedback_total")
_THUMBS_UP = total("rag_feedback_total", SERVICE + ', rating="up"')
_WHOLE_REQUESTS = SERVICE + ', stage="total"'


def build() -> dashboard.Dashboard:
    board = new_dashboard(
        "rag-service-quality",
        "RAG / Service quality",
        "A service's answers against their baselines, with its latency and feedback.",
    )
    board.with_variable(window_variable()).annotations(annotations())
    board.with_variable(own_signal_variable())
    rows = {
        "Now": _summary(),
        "Quality": _quality(),
        "Own signals": _own_signals(),
        "Audit": _audit(),
        "Latency": _latency(),
        "Traffic and feedback": _traffic(),
    }
    return with_rows(board, rows)


def _summary() -> list[stat.Panel]:
    durations = total("rag_request_duration_seconds_bucket", _WHOLE_REQUESTS, by="le")
    return [
        figure(
            "Drifting signals",
            "Signals that have moved from their baseline by more than the margin.",
            "none",
            query(f"sum(max by (signal) (rag_drift_active{{{SERVICE}}}))"),
            ceiling(1),
        ),
        figure(
            "Faithfulness",
            _FAITHFULNESS + _COLOURS,
            "percentunit",
            query(_mean("faithfulness")),
            floor(0.85, red_flag=0.75),
        ),
        figure(
            "Answer relevancy",
            _ANSWER_RELEVANCY + _COLOURS,
            "percentunit",
            query(_mean("answer_relevancy")),
            floor(0.8),
        ),
        figure(
            "Scored answers",
            "The count behind the means. Under 100 they wobble: widen the window.",
            "short",
            query(f"round({_SCORED})"),
            floor(100),
        ),
        figure(
            "Latency, p95",
            "Of whole requests, on all traffic." + _COLOURS,
            "s",
            query(quantile(0.95, durations)),
            ceiling(3),
        ),
        figure(
            "Satisfaction",
            _SATISFACTION + " Not judged under 50 votes." + _COLOURS,
            "none",
            query(f"5 * {_THUMBS_UP} / ({_VOTES} >= 50)"),
            floor(4),
        ).no_value("Under 50 votes"),
    ]


def _quality() -> list[timeseries.Panel]:
    def score(signal: str, description: str, *more: prometheus.Dataquery) -> timeseries.Panel:
        return graph(
            SIGNALS[signal].title,
            description,
            "percentunit",
            query(_mean(signal), "mean"),
            baseline(signal),
            query(total(f"rag_{signal}_ratio_count"), "count"),
            *more,
        )

    faithfulness = total("rag_faithfulness_ratio_bucket", by="le")
    return [
        score(
            "faithfulness",
            _FAITHFULNESS + " If it falls while context relevancy holds, look at generation.",
            _objective("faithfulness"),
        ),
        score("answer_relevancy", _ANSWER_RELEVANCY, _objective("answer_relevancy")),
        score("context_relevancy", _CONTEXT_RELEVANCY + " If it falls, look at retrieval."),
        graph(
            "Hallucination rate",
            "Answers with at least one unsupported claim. It includes the scorer's own false "
            "flags, so read it against its baseline.",
            "percentunit",
            query(_mean("hallucination_rate"), "rate"),
            baseline("hallucination_rate"),
            query(_SCORED, "count"),
        ),
        graph(
            "Refusals and missing contexts",
            "Shares of all answers. They rise when retrieval finds nothing, or questions change.",
            "percentunit",
            query(_mean("refusal_rate"), "refusals"),
            query(_mean("no_context_rate"), "no contexts"),
            query(_JUDGED, "count"),
        ),
        graph(
            "Faithfulness of the worst tenth",
            "The 10th percentile. Each dot is one answer, and links to its trace.",
            "percentunit",
            query(quantile(0.1, faithfulness), "p10", exemplars=True),
        ),
        *(
            graph(
                SIGNALS[signal].title,
                description,
                "percentunit",
                query(_mean(signal), "rate"),
                baseline(signal),
                query(total("rag_score_weight_total", f'{SERVICE}, signal="{signal}"'), "count"),
                span=12,
            )
            for signal, description in _ENDINGS.items()
        ),
    ]


def _own_signals() -> list[timeseries.Panel]:
    scores, weights = (
        total(name, f"{SERVICE}, {OWN}")
        for name in ("rag_weighted_score_total", "rag_score_weight_total")
    )
    description = "A score from `signals` in its own units, or the share that pass one of `checks`."
    return [own_graph(description, share(scores, weights), "mean", query(weights, "count"))]


def _audit() -> list[timeseries.Panel]:
    def latest(name: str, legend: str) -> prometheus.Dataquery:
        return query(f"max(rag_audit_{name}{{{SERVICE}}})", legend)

    return [
        graph(
            "Audited hallucination rate",
            "The true rate and its 95% interval, from people's labels on a random draw. It is "
            "empty until an audit, started on the review pages, has enough labels.",
            "percentunit",
            latest("hallucination_ratio", "rate"),
            latest("hallucination_low_ratio", "at least"),
            latest("hallucination_high_ratio", "at most"),
            _objective("hallucination_rate"),
            span=12,
        ),
        graph(
            "Agreement with the audit",
            "The share of the latest audit's labels that the scorer agrees with.",
            "percentunit",
            latest("agreement_ratio", "agreement"),
            latest("labels", "count"),
            span=12,
        ),
    ]


def _latency() -> list[timeseries.Panel]:
    by_stage = per_second("rag_request_duration_seconds_bucket", by="stage, le")
    return [
        graph(
            f"Latency by stage, p{percent}",
            "On all traffic. Each dot is one request, and links to its trace.",
            "s",
            query(quantile(percent / 100, by_stage), "{{stage}}", exemplars=True),
            _objective(f"latency_p{percent}"),
        )
        for percent in (50, 95, 99)
    ]


def _traffic() -> list[timeseries.Panel]:
    requests = per_second("rag_requests_total")
    tokens = per_second("rag_tokens_total", by="kind")
    return [
        graph("Requests", "Each distinct request once.", "reqps", query(requests, "requests")),
        graph(
            "Error rate",
            "Requests that the application reported as failed.",
            "percentunit",
            query(share(per_second("rag_request_errors_total"), requests), "errors"),
            _objective("error_rate"),
        ),
        graph(
            "Tokens per request",
            "From the events' `usage`. A jump often marks a new prompt or more contexts.",
            "short",
            query(f"{tokens} / on () group_left () ({requests} > 0)", "{{kind}}"),
        ),
        graph(
            "Satisfaction",
            _SATISFACTION,
            "none",
            query(share(f"5 * {_THUMBS_UP}", _VOTES), "satisfaction"),
            _objective("satisfaction"),
            query(_VOTES, "count"),
            span=12,
        ),
        graph(
            "Votes",
            "New or changed votes within the window.",
            "short",
            query(total("rag_feedback_total", by="rating"), "{{rating}}"),
            span=12,
        ),
    ]


def _mean(signal: str) -> str:
    selector = f'{SERVICE}, signal="{signal}"'
    return share(
        total("rag_weighted_score_total", selector), total("rag_score_weight_total", selector)
    )


def _objective(signal: str) -> prometheus.Dataquery:
    series = f'service_signal:rag_objective:value{{{SERVICE}, signal="{signal}"}}'
    return query(f"max({series})", "objective")
