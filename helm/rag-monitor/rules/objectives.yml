# What each service is held to. Leave this file as it is: choose a tier, or change one value, by
# recording `rag:tier:choice` or `rag:objective:override` in a file of your own (docs/alerts.md).
groups:
  - name: rag-monitor.objectives
    rules:
      # Remembered, so that a service is still known when it has been silent since a restart.
      - record: service:rag_last_event_timestamp_seconds:max
        expr: max by (service) (rag_last_event_timestamp_seconds > 0)

      - record: service_tier:rag_tier:info
        expr: |
          group by (service) (last_over_time(service:rag_last_event_timestamp_seconds:max[3d]))
          * on () group_left (tier) (
            topk(1, group by (tier) (rag:tier:choice{service=""}))
            or on () label_replace(vector(1), "tier", "customer-facing", "", "")
          )
          unless on (service) rag:tier:choice
          or group by (service, tier) (rag:tier:choice{service!=""})

      - record: service_signal:rag_objective:preset
        labels: {signal: faithfulness}
        expr: |
          max by (service) (
               0.70 * service_tier:rag_tier:info{tier="internal"}
            or 0.85 * service_tier:rag_tier:info{tier="customer-facing"}
            or 0.90 * service_tier:rag_tier:info{tier="high-stakes"}
          )
      - record: service_signal:rag_objective:preset
        labels: {signal: answer_relevancy}
        expr: |
          max by (service) (
               0.70 * service_tier:rag_tier:info{tier="internal"}
            or 0.80 * service_tier:rag_tier:info{tier="customer-facing"}
            or 0.85 * service_tier:rag_tier:info{tier="high-stakes"}
          )
      - record: service_signal:rag_objective:preset
        labels: {signal: hallucination_rate}
        expr: |
          max by (service) (
               0.10 * service_tier:rag_tier:info{tier="internal"}
            or 0.05 * service_tier:rag_tier:info{tier="customer-facing"}
            or 0.02 * service_tier:rag_tier:info{tier="high-stakes"}
          )
      - record: service_signal:rag_objective:preset
        labels: {signal: satisfaction}
        expr: |
          max by (service) (
               3.5 * service_tier:rag_tier:info{tier="internal"}
            or 4.0 * service_tier:rag_tier:info{tier="customer-facing"}
            or 4.2 * service_tier:rag_tier:info{tier="high-stakes"}
          )

      # Seconds. Each lies on a bucket bound, where comparing an estimated quantile is exact.
      - record: service_signal:rag_objective:preset
        labels: {signal: latency_p50}
        expr: 2 * max by (service) (service_tier:rag_tier:info)
      - record: service_signal:rag_objective:preset
        labels: {signal: latency_p95}
        expr: |
          max by (service) (
               5 * service_tier:rag_tier:info{tier="internal"}
            or 3 * service_tier:rag_tier:info{tier="customer-facing"}
            or 2 * service_tier:rag_tier:info{tier="high-stakes"}
          )
      - record: service_signal:rag_objective:preset
        labels: {signal: latency_p99}
        expr: 5 * max by (service) (service_tier:rag_tier:info)

      - record: service_signal:rag_objective:preset
        labels: {signal: error_rate}
        expr: 0.01 * max by (service) (service_tier:rag_tier:info)
      - record: service_signal:rag_objective:preset
        labels: {signal: silence_seconds}
        expr: 1800 * max by (service) (service_tier:rag_tier:info)

      # The first that exists: an override for the service, one for all services, the tier's value.
      - record: service_signal:rag_objective:value
        expr: |
          max by (service, signal) (rag:objective:override{service!=""})
          or (
            0 * service_signal:rag_objective:preset
            + on (signal) group_left () max by (signal) (rag:objective:override{service=""})
          )
          or service_signal:rag_objective:preset
