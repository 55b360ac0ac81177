"""The monitor itself: can its silence be trusted?"""

from grafana_foundation_sdk.builders import dashboard, stat, timeseries
from grafana_foundation_sdk.models import dashboard as model

from grafana.parts import (
    SERVICE,
    ceiling,
    figure,
    floor,
    graph,
    new_dashboard,
    per_second,
    quantile,
    query,
    with_rows,
)
from monitor.durations import DAY


def build() -> dashboard.Dashboard:
    board = new_dashboard(
        "rag-monitor-health",
        "RAG / Monitor health",
        "Whether the monitor takes in, scores and tests all that it should.",
    )
    rows = {
        "Now": _summary(),
        "Ingest": _ingest(),
        "OTLP traces": _traces(),
        "Scoring": _scoring(),
        "Watch over $service": _watch(),
    }
    return with_rows(board, rows)


def _summary() -> list[stat.Panel]:
    return [
        figure(
            "Replicas",
            "Processes that Prometheus can scrape.",
            "none",
            query("count(rag_build_info)"),
            [(None, "red"), (1, "green")],
        ).no_value("0"),
        _state("Kafka", "Down if any replica cannot read.", "min(rag_kafka_up)").no_value("Unused"),
        _state("Store", "Down if any replica cannot use it.", "min(rag_store_up)"),
        _state("Scorer", "Up if any replica has its models loaded.", "max(rag_scorer_up)"),
        _state("Drift test", "Up if any replica's last pass worked.", "max(rag_drift_up)"),
        figure(
            "Store size",
            "Retention keeps this bounded.",
            "bytes",
            query("max(rag_store_size_bytes)"),
        ),
    ]


def _ingest() -> list[timeseries.Panel]:
    return [
        graph(
            "Events",
            "Of all services. Duplicates are redeliveries, which change no count.",
            "ops",
            query(per_second("rag_events_total", "", by="type"), "{{type}}"),
            query(per_second("rag_events_duplicate_total", ""), "duplicates"),
            query(per_second("rag_events_ignored_total", ""), "ignored"),
            query(per_second("rag_backfill_events_total", ""), "as backfill"),
        ),
        graph(
            "Rejects",
            "Records that could not be read. The latest are kept, with their position and cause.",
            "ops",
            query(per_second("rag_events_rejected_total", "", by="reason"), "{{reason}}"),
        ),
        graph(
            "Consumer lag",
            "Records in Kafka that are not stored yet.",
            "short",
            query(
                "sum by (topic) (max by (topic, partition) (rag_kafka_consumer_lag))", "{{topic}}"
            ),
            query(
                "sum by (topic) (increase(rag_kafka_missed_records_total[1h]))",
                "{{topic}}: deleted unread, last hour",
            ),
            steps=ceiling(1000),
        ),
    ]


def _traces() -> list[timeseries.Panel]:
    return [
        graph(
            "Traces",
            "By what each held. `no_answer_text` and `no_document_text` mean that the "
            "instrumentation does not capture content.",
            "ops",
            query(per_second("rag_traces_total", "", by="result"), "{{result}}"),
            span=12,
        ),
        graph(
            "Traces that wait for spans",
            "Without room to wait, the oldest are assembled early and may lack their contexts.",
            "short",
            query("max(rag_traces_waiting)", "waiting"),
            query("sum(increase(rag_traces_evicted_total[1h]))", "assembled early, last hour"),
            span=12,
        ),
    ]


def _scoring() -> list[timeseries.Panel]:
    durations = per_second("rag_scoring_duration_seconds_bucket", "", by="le")
    return [
        graph(
            "Backlog",
            "If the first keeps growing, add scorers or lower the sample rate.",
            "short",
            query("max(rag_scoring_backlog)", "answers to score"),
            query("max(rag_drift_backlog)", "scores to test"),
        ),
        graph(
            "Scoring time",
            "For one answer, over all replicas.",
            "s",
            query(quantile(0.5, durations), "p50"),
            query(quantile(0.95, durations), "p95"),
        ),
        graph(
            "Scorer restarts",
            "In the last hour. A scorer that hangs or dies is replaced.",
            "short",
            query("sum by (instance) (increase(rag_scorer_restarts_total[1h]))", "{{instance}}"),
            steps=ceiling(3),
        ),
    ]


def _watch() -> list[timeseries.Panel]:
    return [
        graph(
            "Outcomes of the sample",
            "Every sampled answer ends in exactly one. Only `scored` has a faithfulness.",
            "ops",
            query(per_second("rag_evaluations_total", by="outcome"), "{{outcome}}"),
            span=12,
        ),
        graph(
            "Time since the last event",
            "As seen by any replica.",
            "s",
            query(f"time() - max(rag_last_event_timestamp_seconds{{{SERVICE}}} > 0)", "silence"),
            steps=ceiling(1800),
            span=12,
        ),
        graph(
            "Baseline progress",
            "A signal is tested for drift once it reaches 100%.",
            "percentunit",
            query(
                f"max by (signal) (rag_drift_baseline_progress_ratio{{{SERVICE}}})", "{{signal}}"
            ),
            steps=floor(1),
            span=12,
        ),
        graph(
            "Expected time to detect a fall",
            "For a fall of twice the margin, at the present traffic. Over a day, set min_per_hour.",
            "s",
            query(
                f"max by (signal) (rag_drift_expected_detection_seconds{{{SERVICE}}})", "{{signal}}"
            ),
            steps=ceiling(DAY),
            span=12,
        ),
    ]


def _state(title: str, description: str, expression: str) -> stat.Panel:
    words = model.ValueMap(
        options={
            "0": model.ValueMappingResult(text="Down", color="red"),
            "1": model.ValueMappingResult(text="Up", color="green"),
        }
    )
    return figure(title, description, "none", query(expression)).mappings([words])
