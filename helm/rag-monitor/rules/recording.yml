# Counters are per process, so each is turned into a rate first and then summed over replicas.
groups:
  # Every signal is a sum over a weight. The two stay apart, so that means can be taken over any
  # window or set of services without averaging averages.
  - name: rag-monitor.signals
    rules:
      # A score weighs as much as the answers that it stands for, so that hours of shedding, or of
      # extra sampling by `min_per_hour` or of a new release, do not tilt a mean.
      - record: service_signal:rag_signal_sum:rate5m
        expr: |
          sum by (service, signal) (rate(rag_weighted_score_total[5m]))
          + max by (service, signal) (rag_own_signal_offset)
            * sum by (service, signal) (rate(rag_score_weight_total[5m]))
          or sum by (service, signal) (rate(rag_weighted_score_total[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: faithfulness}
        expr: sum by (service) (rate(rag_faithfulness_ratio_count[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: answer_relevancy}
        expr: sum by (service) (rate(rag_answer_relevancy_ratio_count[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: context_relevancy}
        expr: sum by (service) (rate(rag_context_relevancy_ratio_count[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: hallucination_rate}
        expr: sum by (service) (rate(rag_faithfulness_ratio_count[5m]))
      # These two are of all traffic, so each answer weighs 1. A team's own signals count the
      # answers that their values stand for.
      - record: service_signal:rag_signal_count:rate5m
        expr: |
          sum by (service, signal) (rate(rag_score_weight_total{signal=~"truncation_rate|empty_rate"}[5m]))
          or sum by (service, signal) (rate(rag_score_weight_total[5m]))
          and on (service, signal) rag_own_signal_offset

      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: refusal_rate}
        expr: sum by (service) (rate(rag_evaluations_total{outcome!~"shed|error|incomplete|no_text"}[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: no_context_rate}
        expr: sum by (service) (rate(rag_evaluations_total{outcome!~"shed|error|incomplete|no_text"}[5m]))

      - record: service_signal:rag_signal_sum:rate5m
        labels: {signal: satisfaction}
        expr: 5 * sum by (service) (rate(rag_feedback_total{rating="up"}[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: satisfaction}
        expr: sum by (service) (rate(rag_feedback_total[5m]))

      - record: service_signal:rag_signal_sum:rate5m
        labels: {signal: error_rate}
        expr: sum by (service) (rate(rag_request_errors_total[5m]))
      - record: service_signal:rag_signal_count:rate5m
        labels: {signal: error_rate}
        expr: sum by (service) (rate(rag_requests_total[5m]))

      - record: service_signal:rag_signal_weight:rate5m
        expr: |
          sum by (service, signal) (rate(rag_score_weight_total[5m]))
          or service_signal:rag_signal_count:rate5m

      # A mean is absent, never NaN, while there is nothing to count.
      - record: service_signal:rag_signal:mean5m
        expr: service_signal:rag_signal_sum:rate5m / (service_signal:rag_signal_weight:rate5m > 0)

      # Long windows add up one rate a minute, which is far cheaper than a day of raw samples.
      - record: service_signal:rag_signal_count:increase1h
        expr: 60 * sum_over_time(service_signal:rag_signal_count:rate5m[1h:1m])
      - record: service_signal:rag_signal:mean1h
        expr: |
          sum_over_time(service_signal:rag_signal_sum:rate5m[1h:1m])
          / (sum_over_time(service_signal:rag_signal_weight:rate5m[1h:1m]) > 0)
      - record: service_signal:rag_signal_count:increase1d
        expr: 60 * sum_over_time(service_signal:rag_signal_count:rate5m[1d:1m])
      - record: service_signal:rag_signal:mean1d
        expr: |
          sum_over_time(service_signal:rag_signal_sum:rate5m[1d:1m])
          / (sum_over_time(service_signal:rag_signal_weight:rate5m[1d:1m]) > 0)

  - name: rag-monitor.traffic
    rules:
      - record: service:rag_requests:rate5m
        expr: sum by (service) (rate(rag_requests_total[5m]))
      - record: service_outcome:rag_evaluations:rate5m
        expr: sum by (service, outcome) (rate(rag_evaluations_total[5m]))
      - record: service_kind:rag_tokens:rate5m
        expr: sum by (service, kind) (rate(rag_tokens_total[5m]))

  - name: rag-monitor.latency
    rules:
      - record: service_stage_le:rag_request_duration_seconds_bucket:rate5m
        expr: sum by (service, stage, le) (rate(rag_request_duration_seconds_bucket[5m]))
      - record: service_stage:rag_request_duration_seconds:mean5m
        expr: |
          sum by (service, stage) (rate(rag_request_duration_seconds_sum[5m]))
          / (sum by (service, stage) (rate(rag_request_duration_seconds_count[5m])) > 0)

      # `>= 0` drops the NaN of a window without requests.
      - record: service_stage_signal:rag_request_duration_seconds:quantile5m
        labels: {signal: latency_p50}
        expr: histogram_quantile(0.50, service_stage_le:rag_request_duration_seconds_bucket:rate5m) >= 0
      - record: service_stage_signal:rag_request_duration_seconds:quantile5m
        labels: {signal: latency_p95}
        expr: histogram_quantile(0.95, service_stage_le:rag_request_duration_seconds_bucket:rate5m) >= 0
      - record: service_stage_signal:rag_request_duration_seconds:quantile5m
        labels: {signal: latency_p99}
        expr: histogram_quantile(0.99, service_stage_le:rag_request_duration_seconds_bucket:rate5m) >= 0

      # For alerts: whole requests, and only where ten or more lie beyond the quantile.
      - record: service_le:rag_request_duration_seconds_bucket:increase30m
        expr: sum by (service, le) (increase(rag_request_duration_seconds_bucket{stage="total"}[30m]))
      - record: service_signal:rag_request_duration_seconds:quantile30m
        labels: {signal: latency_p50}
        expr: |
          histogram_quantile(0.50, service_le:rag_request_duration_seconds_bucket:increase30m)
          and on (service) service_le:rag_request_duration_seconds_bucket:increase30m{le="+Inf"} >= 20
      - record: service_signal:rag_request_duration_seconds:quantile30m
        labels: {signal: latency_p95}
        expr: |
          histogram_quantile(0.95, service_le:rag_request_duration_seconds_bucket:increase30m)
          and on (service) service_le:rag_request_duration_seconds_bucket:increase30m{le="+Inf"} >= 200
      - record: service_signal:rag_request_duration_seconds:quantile30m
        labels: {signal: latency_p99}
        expr: |
          histogram_quantile(0.99, service_le:rag_request_duration_seconds_bucket:increase30m)
          and on (service) service_le:rag_request_duration_seconds_bucket:increase30m{le="+Inf"} >= 1000
