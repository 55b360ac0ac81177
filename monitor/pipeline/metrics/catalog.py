"""Every Prometheus metric of the service. Their names and labels are a public interface.

`Metrics` is always exported. Each other group is exported by the part that it describes, so a
replica without that part has no such series.
"""

from functools import partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Info,
    ProcessCollector,
    disable_created_metrics,
)

from monitor import __version__
from monitor.events.rejects import Reason
from monitor.pipeline.metrics.collectors import (
    BatchHistogram,
    BatchSummary,
    GaugeGroup,
    QuickCounter,
)
from monitor.signals.registry import scored_signals
from monitor.store.events.traffic import LATENCY_BOUNDS

# The tiers' thresholds lie on bounds, and 0.99 sets the flawless answers apart.
_SCORE_BOUNDS = (0.0, 0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 1.0)
_SCORING_BOUNDS = (0.001, 0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
_SERVICE = ["service"]
_SIGNAL = ["service", "signal"]
_RELEASE = ["service", "label", "value"]


class Metrics:
    """Ingest, scoring and the store. Sum counters over replicas. "Live" leaves out backfill."""

    def __init__(self, registry: CollectorRegistry) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        ProcessCollector(registry=registry)
        Info("rag_build", "The running version.", registry=registry).info({"version": __version__})
        counter = partial(QuickCounter, registry=registry)
        gauge = partial(Gauge, registry=registry)
        histogram = partial(BatchHistogram, registry=registry)

        self.events = counter("rag_events", "Distinct events stored.", ["service", "type"])
        self.backfill = counter(
            "rag_backfill_events", "Events that were older than `backfill_after`.", _SERVICE
        )
        self.duplicates = counter("rag_events_duplicate", "Events that changed nothing.")
        self.rejected = counter("rag_events_rejected", "Records not accepted.", ["reason"])
        for reason in Reason:
            self.rejected.labels(reason.value)
        self.ignored = counter(
            "rag_events_ignored", "Records of a type that `type_mapping` ignores.", ["type"]
        )
        self.last_event = gauge(
            "rag_last_event_timestamp_seconds", "When a new event was last stored.", _SERVICE
        )

        self.requests = counter("rag_requests", "Live requests.", _SERVICE)
        self.errors = counter("rag_request_errors", "Live requests that failed.", _SERVICE)
        self.duration = histogram(
            "rag_request_duration_seconds",
            "Latency of all live traffic.",
            ["service", "stage"],
            LATENCY_BOUNDS,
        )
        self.tokens = counter("rag_tokens", "Tokens that requests used.", ["service", "kind"])
        self.feedback = counter("rag_feedback", "New or changed votes.", ["service", "rating"])

        self.evaluations = counter(
            "rag_evaluations", "Answers of the random sample, by outcome.", ["service", "outcome"]
        )
        self.scores = {
            name: histogram(
                f"rag_{name}_ratio",
                f"The {name.replace('_', ' ')} of live sampled answers.",
                _SERVICE,
                _SCORE_BOUNDS,
            )
            for name, signal in scored_signals().items()
            if signal.unit == "ratio"
        }
        self.hallucinated = counter(
            "rag_hallucinated_answers", "Live sampled answers with an unsupported claim.", _SERVICE
        )
        self.weighted_scores = counter(
            "rag_weighted_score",
            "Live scores, each divided by its chance of being scored. Over rag_score_weight_total "
            "it is a mean that shedding and `min_per_hour` do not bias.",
            _SIGNAL,
        )
        self.weights = counter(
            "rag_score_weight", "The answers that live scores stand for.", _SIGNAL
        )

        self.own_offset = gauge(
            "rag_own_signal_offset",
            "Add it to the mean of an own signal from the score metrics. It is 0 unless the "
            "signal's range goes below 0, which a counter cannot.",
            _SIGNAL,
        )
        self.own_unused = counter(
            "rag_own_scores_unused",
            "Own scores that were undeclared, out_of_range or not_a_number, or whose scorer "
            "failed, shed them or was interrupted.",
            ["service", "score", "reason"],
        )

        self.release_requests = counter("rag_release_requests", "Live requests.", _RELEASE)
        self.release_errors = counter(
            "rag_release_request_errors", "Live requests that failed.", _RELEASE
        )
        self.release_duration = histogram(
            "rag_release_duration_seconds", "Total latency.", _RELEASE, LATENCY_BOUNDS
        )
        self.release_scores = BatchSummary(
            "rag_release_score_ratio", "Live scores.", [*_RELEASE, "signal"], registry=registry
        )

        self.backlog = gauge("rag_scoring_backlog", "Answers that wait for a scorer, in the store.")
        self.scoring_duration = histogram(
            "rag_scoring_duration_seconds", "Time to score one answer.", [], _SCORING_BOUNDS
        )
        self.scoring_duration.observe((), [])
        self.last_score = gauge(
            "rag_last_score_timestamp_seconds", "When this replica last scored an answer."
        )
        self.scorer_restarts = counter("rag_scorer_restarts", "Scorers that died or hung.")
        self.store_up = gauge("rag_store_up", "0 while using the store fails.")
        self.store_size = gauge("rag_store_size_bytes", "Space that the store's data takes.")
        self.deleted_early = counter(
            "rag_store_deleted_early_rows", "Rows deleted to stay under `max_store_size`."
        )


class SkewMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        gauge = partial(Gauge, labelnames=_SERVICE, registry=registry)
        self.skew = gauge(
            "rag_event_skew_seconds",
            "How old a service's events are on arrival, while all are backfill. Negative while all "
            "are dated in the future.",
        )
        self.catching_up = gauge(
            "rag_backfill_catching_up",
            "1 while that age falls, as in a replay or a backlog. With a slow clock it does not.",
        )


class ErasureMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.pending = Gauge(
            "rag_erasure_pending_seconds",
            "For how long erased text may have been left in the store's files. 0 if none is.",
            registry=registry,
        )


class SinkMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.records = Counter(
            "rag_output_records",
            "Dead letters and scores that were sent on, or dropped.",
            ["output", "result"],
            registry=registry,
        )


class ScorerMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.up = Gauge("rag_scorer_up", "1 if the scorer is running.", registry=registry)


class KafkaMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        gauge = partial(Gauge, registry=registry)
        self.up = gauge(
            "rag_kafka_up",
            "1 if the brokers and topics are there, and no record waits for a schema.",
        )
        self.last_fetch = gauge(
            "rag_kafka_last_fetch_timestamp_seconds",
            "When records last came, or the broker confirmed that there are none.",
        )
        self.lag = gauge(
            "rag_kafka_consumer_lag",
            "Records not yet read, in this replica's partitions.",
            ["topic", "partition"],
        )
        self.gaps = Counter(
            "rag_kafka_gaps",
            "Times that the group lost its place in a partition, and resumed at the oldest record.",
            ["topic", "reason"],
            registry=registry,
        )
        self.missed = Counter(
            "rag_kafka_missed_records",
            "Offsets that are known to have been deleted unread.",
            ["topic"],
            registry=registry,
        )
        self.last_gap = gauge(
            "rag_kafka_last_gap_timestamp_seconds",
            "When this replica last found a gap.",
            ["topic", "reason"],
        )


class TraceMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        counter = partial(Counter, registry=registry)
        self.spans = counter(
            "rag_spans",
            "Spans that were stored, or were redelivered or too late for their trace.",
            ["result"],
        )
        self.traces = counter("rag_traces", "Assembled traces, by what they held.", ["result"])
        self.evicted = counter(
            "rag_traces_evicted", "Traces assembled early to stay under `max_waiting_spans_size`."
        )
        self.waiting = Gauge(
            "rag_traces_waiting",
            "Traces that wait for more spans, in the store.",
            registry=registry,
        )


DRIFT_SIGNAL_GAUGES = GaugeGroup(
    "rag_drift_",
    _SIGNAL,
    {
        "baseline": "The signal's baseline. Satisfaction is out of 5, and latency in seconds.",
        "current": "The signal's recent mean; while drift fires, its mean since the onset.",
        "scores": "How many scores the current value is a mean of.",
        "active": "1 while drift fires.",
        "paging": "1 while drift deserves a page: a paging signal fell, and the fall has "
        "persisted.",
        "ticket": "1 while drift of a kind that does not page fires.",
        "onset_timestamp_seconds": "When the drift that is firing is estimated to have begun.",
        "baseline_progress_ratio": "How far learning has come. At 1 the baseline is in use.",
        "baseline_version": "The baseline's version.",
        "baseline_timestamp_seconds": "When this version of the baseline was set, or began to "
        "learn.",
        "improved": "1 if the signal has been better than its baseline for long enough to "
        "accept it.",
        "expected_detection_seconds": "About how long a fall of twice the margin would take "
        "to detect at the present traffic, once the baseline is no longer provisional.",
    },
)
DRIFT_STATE_GAUGES = GaugeGroup(
    "rag_drift_",
    [*_SIGNAL, "state"],
    {"baseline_state": "1 for the baseline's state: learning, provisional, frozen or rescoring."},
)
DRIFT_INCIDENT_GAUGES = GaugeGroup(
    "rag_drift_",
    [*_SIGNAL, "cause", "stage", "suspect", "suspect_label", "suspect_value", "url"],
    {
        "incident_info": "The diagnosis of drift that is firing. It can change, so read it in "
        "annotations."
    },
)
DRIFT_WORKER_GAUGES = GaugeGroup(
    "rag_drift_",
    [],
    {
        "backlog": "Scores, answers and votes that wait to be tested for drift.",
        "up": "1 if this replica's latest pass over drift worked.",
    },
)
TIER_GAUGES = GaugeGroup(
    "rag_tier_",
    ["service", "scope", "tier"],
    {"info": "1 for the `tier` that is set. `scope` is `service` for its block, else `general`."},
)
OBJECTIVE_GAUGES = GaugeGroup(
    "rag_",
    ["service", "scope", "signal"],
    {"objective": "Each of the `objectives` that is set. Latency and silence are in seconds."},
)
AUDIT_GAUGES = GaugeGroup(
    "rag_audit_",
    _SERVICE,
    {
        "hallucination_ratio": "The true hallucination rate, from the latest audit.",
        "hallucination_low_ratio": "The lower end of that rate's 95% interval.",
        "hallucination_high_ratio": "The upper end of that rate's 95% interval.",
        "agreement_ratio": "The share of audit labels that the scorer agrees with.",
        "labels": "How many labelled draws the estimate rests on.",
        "timestamp_seconds": "The end of the period that the latest audit speaks for.",
    },
)
