rule_files: [../../../deploy/prometheus/rules/objectives.yml]
evaluation_interval: 1m
tests:
  - name: The settings choose tiers and objectives, for a service or for all
    interval: 1m
    input_series:
      - {series: 'rag_last_event_timestamp_seconds{service="legal"}', values: 1x5}
      - {series: 'rag_last_event_timestamp_seconds{service="wiki"}', values: 1x5}
      - {series: 'rag_last_event_timestamp_seconds{service="shop"}', values: 1x5}
      - {series: 'rag_last_event_timestamp_seconds{service="other"}', values: 1x5}
      - {series: 'rag_tier_info{service="legal", scope="service", tier="high-stakes", instance="a"}', values: 1x5}
      - {series: 'rag_tier_info{service="legal", scope="service", tier="high-stakes", instance="b"}', values: 1x5}
      - {series: 'rag_tier_info{service="wiki", scope="general", tier="internal"}', values: 1x5}
      - {series: 'rag_objective{service="shop", scope="service", signal="faithfulness"}', values: 0.95x5}
    alert_rule_test: []
    promql_expr_test:
      - expr: sum by (service) (service_signal:rag_objective:value{signal="faithfulness"})
        eval_time: 3m
        exp_samples:
          - {labels: '{service="legal"}', value: 0.9}
          - {labels: '{service="wiki"}', value: 0.7}
          - {labels: '{service="shop"}', value: 0.95}
          - {labels: '{service="other"}', value: 0.85}

  - name: What is said of one service wins over what is said of all, and then a rule over a setting
    interval: 1m
    input_series:
      - {series: 'rag_last_event_timestamp_seconds{service="ruled"}', values: 1x5}
      - {series: 'rag_last_event_timestamp_seconds{service="block"}', values: 1x5}
      - {series: 'rag_last_event_timestamp_seconds{service="plain"}', values: 1x5}
      - {series: 'rag:tier:choice{tier="internal"}', values: 1x5}
      - {series: 'rag:tier:choice{service="ruled", tier="customer-facing"}', values: 1x5}
      - {series: 'rag_tier_info{service="ruled", scope="service", tier="high-stakes"}', values: 1x5}
      - {series: 'rag_tier_info{service="block", scope="service", tier="high-stakes"}', values: 1x5}
      - {series: 'rag_tier_info{service="plain", scope="general", tier="high-stakes"}', values: 1x5}
      - {series: 'rag:objective:override{signal="latency_p99"}', values: 10x5}
      - {series: 'rag:objective:override{service="ruled", signal="latency_p99"}', values: 20x5}
      - {series: 'rag_objective{service="ruled", scope="service", signal="latency_p99"}', values: 30x5}
      - {series: 'rag_objective{service="block", scope="service", signal="latency_p99"}', values: 30x5}
      - {series: 'rag_objective{service="plain", scope="general", signal="latency_p99"}', values: 30x5}
    alert_rule_test: []
    promql_expr_test:
      - expr: service_tier:rag_tier:info + 0
        eval_time: 3m
        exp_samples:
          - {labels: '{service="ruled", tier="customer-facing"}', value: 1}
          - {labels: '{service="block", tier="high-stakes"}', value: 1}
          - {labels: '{service="plain", tier="internal"}', value: 1}
      - expr: sum by (service) (service_signal:rag_objective:value{signal="latency_p99"})
        eval_time: 3m
        exp_samples:
          - {labels: '{service="ruled"}', value: 20}
          - {labels: '{service="block"}', value: 30}
          - {labels: '{service="plain"}', value: 10}

  - name: A setting holds while the monitor is down, and ends when it is back without it
    interval: 1m
    input_series:
      - {series: 'rag_last_event_timestamp_seconds{service="wiki"}', values: 1x2 stale _x20 1x5}
      - {series: 'rag_tier_info{service="wiki", scope="service", tier="internal"}', values: 1x2 stale}
      - {series: 'rag_objective{service="wiki", scope="service", signal="latency_p99"}', values: 30x2 stale}
    alert_rule_test: []
    promql_expr_test:
      - expr: &held sum by (signal) (service_signal:rag_objective:value{signal=~"faithfulness|latency_p99"})
        eval_time: 20m
        exp_samples:
          - {labels: '{signal="faithfulness"}', value: 0.7}
          - {labels: '{signal="latency_p99"}', value: 30}
      - expr: *held
        eval_time: 26m
        exp_samples:
          - {labels: '{signal="faithfulness"}', value: 0.85}
          - {labels: '{signal="latency_p99"}', value: 5}
