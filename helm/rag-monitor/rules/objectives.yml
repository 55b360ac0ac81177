# What each service is held to. Leave this file as it is: choose a tier, or change one value, with
# the settings `tier` and `objectives`, or by recording `rag:tier:choice` or `rag:objective:override`
# in a file of your own (docs/alerts.md).
groups:
  - name: rag-monitor.objectives
    rules:
      # Remembered, so that a service is still known when it has been silent since a restart.
      - record: service:rag_last_event_timestamp_seconds:max
        expr: max by (service) (rag_last_event_timestamp_seconds > 0)

      - record: service:rag_seen:info
        expr: group by (service) (last_over_time(service:rag_last_event_timestamp_seconds:max[3d]))

      # The monitor's settings. They are kept while it is down, since a day's means outlast it.
      - record: service_scope_tier:rag_tier:setting
        expr: |
          topk by (service) (1, group by (service, scope, tier) (rag_tier_info))
          or on (service) (
            service_scope_tier:rag_tier:setting
            and on (service) service:rag_seen:info
            unless on (service) rag_last_event_timestamp_seconds
          )
      - record: service_scope_signal:rag_objective:setting
        expr: |
          max by (service, scope, signal) (rag_objective)
          or on (service) (
            service_scope_signal:rag_objective:setting
            and on (service) service:rag_seen:info
            unless on (service) rag_last_event_timestamp_seconds
          )

      # The first that exists: a rule for the service, its block, a rule for all, the general setting.
      - record: service_tier:rag_tier:info
        expr: |
          group by (service, tier) (rag:tier:choice{service!=""})
          or on (service) group by (service, tier) (service_scope_tier:rag_tier:setting{scope="service"})
          or on (service) (
            service:rag_seen:info
            * on () group_left (tier) topk(1, group by (tier) (rag:tier:choice{service=""}))
          )
          or on (service) group by (service, tier) (service_scope_tier:rag_tier:setting)
          or on (service) label_replace(service:rag_seen:info, "tier", "customer-facing", "", "")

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

      # In the same order as the tier, and else the tier's value.
      - record: service_signal:rag_objective:value
        expr: |
          max by (service, signal) (rag:objective:override{service!=""})
          or max by (service, signal) (service_scope_signal:rag_objective:setting{scope="service"})
          or (
            0 * service_signal:rag_objective:preset
            + on (signal) group_left () max by (signal) (rag:objective:override{service=""})
          )
          or max by (service, signal) (service_scope_signal:rag_objective:setting)
          or service_signal:rag_objective:preset
