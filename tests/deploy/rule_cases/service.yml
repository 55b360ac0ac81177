rule_files:
  - ../../../deploy/prometheus/rules/objectives.yml
  - ../../../deploy/prometheus/rules/recording.yml
  - ../../../deploy/prometheus/rules/service.yml
evaluation_interval: 1m
# Left to itself, promtool takes the groups in a random order.
group_eval_order:
  - rag-monitor.objectives
  - rag-monitor.signals
  - rag-monitor.traffic
  - rag-monitor.latency
  - rag-monitor.service

tests:
  - name: Means clearly under their floors open tickets
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+400x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+400x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag_answer_relevancy_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_answer_relevancy_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="answer_relevancy", instance="a"}
        values: 0+350x200
      - series: rag_weighted_score_total{service="bot", signal="answer_relevancy", instance="b"}
        values: 0+350x200
      - series: rag_score_weight_total{service="bot", signal="answer_relevancy", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="answer_relevancy", instance="b"}
        values: 0+500x200
    alert_rule_test:
      - {eval_time: 20m, alertname: RagQualityBelowFloor, exp_alerts: []}
      - eval_time: 45m
        alertname: RagQualityBelowFloor
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: answer_relevancy}
            exp_annotations:
              description: >-
                answer_relevancy of bot averaged 0.70 over the last day, clearly under its
                objective.
              runbook_url: docs/runbooks.md#ragqualitybelowfloor
              summary: The quality of bot is under the floor of its tier.
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              description: >-
                faithfulness of bot averaged 0.80 over the last day, clearly under its objective.
              runbook_url: docs/runbooks.md#ragqualitybelowfloor
              summary: The quality of bot is under the floor of its tier.
      - {eval_time: 45m, alertname: RagFaithfulnessRedFlag, exp_alerts: []}

  - name: Replicas weigh by their counts, so a small bad one breaks no floor
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+100x60
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+5x60
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+950x60
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+10x60
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+1000x60
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+50x60
    alert_rule_test:
      - {eval_time: 45m, alertname: RagQualityBelowFloor, exp_alerts: []}
      - {eval_time: 45m, alertname: RagFaithfulnessRedFlag, exp_alerts: []}

  - name: A bad spell that was sampled heavily weighs only as much as its traffic
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x90
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x90
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+475x9 4750+25x80
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+475x9 4750+25x80
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x9 5000+50x80
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x9 5000+50x80
    alert_rule_test:
      - {eval_time: 45m, alertname: RagFaithfulnessRedFlag, exp_alerts: []}

  - name: Too few scores prove nothing, however bad
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+0.2x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+0.2x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+0.2x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+0.2x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+2x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+2x200
    alert_rule_test:
      - {eval_time: 60m, alertname: RagQualityBelowFloor, exp_alerts: []}
      - {eval_time: 60m, alertname: RagFaithfulnessRedFlag, exp_alerts: []}

  - name: A mean within noise of the floor is let be
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+1x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+1x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+8.3x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+8.3x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+10x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+10x200
    alert_rule_test:
      - {eval_time: 60m, alertname: RagQualityBelowFloor, exp_alerts: []}

  - name: A tier chosen for all services lowers the floor
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+400x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+400x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag:tier:choice{tier="internal"}
        values: 1x60
    alert_rule_test:
      - {eval_time: 45m, alertname: RagQualityBelowFloor, exp_alerts: []}

  - name: A service's own tier wins over the one for all
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+435x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+435x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag:tier:choice{tier="internal"}
        values: 1x60
      - series: rag:tier:choice{service="bot", tier="high-stakes"}
        values: 1x60
    alert_rule_test:
      - eval_time: 45m
        alertname: RagQualityBelowFloor
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              description: >-
                faithfulness of bot averaged 0.87 over the last day, clearly under its objective.
              runbook_url: docs/runbooks.md#ragqualitybelowfloor
              summary: The quality of bot is under the floor of its tier.

  - name: An override for all services wins over the tier
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+450x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+450x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag:objective:override{signal="faithfulness"}
        values: 0.95x60
    alert_rule_test:
      - eval_time: 45m
        alertname: RagQualityBelowFloor
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              description: >-
                faithfulness of bot averaged 0.90 over the last day, clearly under its objective.
              runbook_url: docs/runbooks.md#ragqualitybelowfloor
              summary: The quality of bot is under the floor of its tier.

  - name: A service's own override wins over the one for all
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+400x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+400x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag:objective:override{signal="faithfulness"}
        values: 0.95x60
      - series: rag:objective:override{service="bot", signal="faithfulness"}
        values: 0.6x60
    alert_rule_test:
      - {eval_time: 45m, alertname: RagQualityBelowFloor, exp_alerts: []}

  - name: Faithfulness under 0.75 is a red flag in any tier
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+50x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+50x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+360x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+360x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+500x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+500x200
      - series: rag:tier:choice{tier="internal"}
        values: 1x60
    alert_rule_test:
      - eval_time: 45m
        alertname: RagFaithfulnessRedFlag
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              description: Faithfulness of bot is 0.72. Under 0.75 is a red flag at any baseline.
              runbook_url: docs/runbooks.md#ragfaithfulnessredflag
              summary: Over a quarter of the claims of bot lack support.
      - {eval_time: 45m, alertname: RagQualityBelowFloor, exp_alerts: []}

  - name: A quiet service raises the red flag over hours
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0+0.2x200
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+0.2x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+0.8x200
      - series: rag_weighted_score_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+0.8x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="a"}
        values: 0+2x200
      - series: rag_score_weight_total{service="bot", signal="faithfulness", instance="b"}
        values: 0+2x200
    alert_rule_test:
      - eval_time: 100m
        alertname: RagFaithfulnessRedFlag
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              description: Faithfulness of bot is 0.40. Under 0.75 is a red flag at any baseline.
              runbook_url: docs/runbooks.md#ragfaithfulnessredflag
              summary: Over a quarter of the claims of bot lack support.

  - name: An audited hallucination rate over the ceiling opens a ticket
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="a"}
        values: 0.08x30
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="b"}
        values: 0.08x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="a"}
        values: 0x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="b"}
        values: 0x30
    alert_rule_test:
      - eval_time: 20m
        alertname: RagHallucinationRateHigh
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: >-
                By its latest audit, at least 8% of the answers of bot have an unsupported claim.
              runbook_url: docs/runbooks.md#raghallucinationratehigh
              summary: An audit found more hallucinations in bot than its tier allows.

  - name: An audit whose interval reaches under the ceiling opens none
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="a"}
        values: 0.04x30
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="b"}
        values: 0.04x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="a"}
        values: 0x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="b"}
        values: 0x30
    alert_rule_test:
      - {eval_time: 20m, alertname: RagHallucinationRateHigh, exp_alerts: []}

  - name: An audit of over a month ago opens none
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="a"}
        values: 0.08x30
      - series: rag_audit_hallucination_low_ratio{service="bot", instance="b"}
        values: 0.08x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="a"}
        values: -3000000x30
      - series: rag_audit_timestamp_seconds{service="bot", instance="b"}
        values: -3000000x30
    alert_rule_test:
      - {eval_time: 20m, alertname: RagHallucinationRateHigh, exp_alerts: []}

  - name: Low satisfaction opens a ticket
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_feedback_total{service="bot", rating="up", instance="a"}
        values: 0+3x200
      - series: rag_feedback_total{service="bot", rating="up", instance="b"}
        values: 0+3x200
      - series: rag_feedback_total{service="bot", rating="down", instance="a"}
        values: 0+2x200
      - series: rag_feedback_total{service="bot", rating="down", instance="b"}
        values: 0+2x200
    alert_rule_test:
      - eval_time: 45m
        alertname: RagSatisfactionLow
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: satisfaction}
            exp_annotations:
              description: >-
                Satisfaction with bot was 3.0 out of 5 over the last day, clearly under its
                objective.
              runbook_url: docs/runbooks.md#ragsatisfactionlow
              summary: The users of bot are not satisfied.

  - name: Satisfied users open none
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_feedback_total{service="bot", rating="up", instance="a"}
        values: 0+9x200
      - series: rag_feedback_total{service="bot", rating="up", instance="b"}
        values: 0+9x200
      - series: rag_feedback_total{service="bot", rating="down", instance="a"}
        values: 0+1x200
      - series: rag_feedback_total{service="bot", rating="down", instance="b"}
        values: 0+1x200
    alert_rule_test:
      - {eval_time: 45m, alertname: RagSatisfactionLow, exp_alerts: []}

  - name: Satisfaction is not judged under 50 votes
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_feedback_total{service="bot", rating="up", instance="a"}
        values: 0+0x200
      - series: rag_feedback_total{service="bot", rating="up", instance="b"}
        values: 0+0x200
      - series: rag_feedback_total{service="bot", rating="down", instance="a"}
        values: 0+0.3x200
      - series: rag_feedback_total{service="bot", rating="down", instance="b"}
        values: 0+0.3x200
    alert_rule_test:
      - {eval_time: 70m, alertname: RagSatisfactionLow, exp_alerts: []}

  - name: A slow tail breaks p95 alone
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="a"}
        values: 0+80x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="b"}
        values: 0+80x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="a"}
        values: 0+90x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="b"}
        values: 0+90x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="a"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="b"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="a"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="b"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="a"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="b"}
        values: 0+100x200
    alert_rule_test:
      - eval_time: 30m
        alertname: RagLatencyHigh
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: latency_p95}
            exp_annotations:
              description: latency_p95 of bot was 4.0 s over the last 30 minutes.
              runbook_url: docs/runbooks.md#raglatencyhigh
              summary: The service bot is slower than its objective.

  - name: A slow service breaks all three objectives
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="a"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="b"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="a"}
        values: 0+100x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="b"}
        values: 0+100x200
    alert_rule_test:
      - eval_time: 30m
        alertname: RagLatencyHigh
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: latency_p50}
            exp_annotations:
              description: latency_p50 of bot was 7.5 s over the last 30 minutes.
              runbook_url: docs/runbooks.md#raglatencyhigh
              summary: The service bot is slower than its objective.
          - exp_labels: {service: bot, severity: warning, signal: latency_p95}
            exp_annotations:
              description: latency_p95 of bot was 9.8 s over the last 30 minutes.
              runbook_url: docs/runbooks.md#raglatencyhigh
              summary: The service bot is slower than its objective.
          - exp_labels: {service: bot, severity: warning, signal: latency_p99}
            exp_annotations:
              description: latency_p99 of bot was 9.9 s over the last 30 minutes.
              runbook_url: docs/runbooks.md#raglatencyhigh
              summary: The service bot is slower than its objective.

  - name: Latency just inside every objective is let be
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="a"}
        values: 0+510x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="b"}
        values: 0+510x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="a"}
        values: 0+951x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="b"}
        values: 0+951x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="a"}
        values: 0+991x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="b"}
        values: 0+991x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="a"}
        values: 0+1000x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="b"}
        values: 0+1000x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="a"}
        values: 0+1000x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="b"}
        values: 0+1000x200
    alert_rule_test:
      - {eval_time: 30m, alertname: RagLatencyHigh, exp_alerts: []}

  - name: A handful of slow requests is let be
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="a"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="b"}
        values: 0+0x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="a"}
        values: 0+0.2x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="b"}
        values: 0+0.2x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="a"}
        values: 0+0.2x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="b"}
        values: 0+0.2x200
    alert_rule_test:
      - {eval_time: 45m, alertname: RagLatencyHigh, exp_alerts: []}

  - name: A spike of latency that is over opens no ticket
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="a"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="2.0", instance="b"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="a"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="3.0", instance="b"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="a"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="5.0", instance="b"}
        values: 0x2 100+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="a"}
        values: 0+100x2 300+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="10.0", instance="b"}
        values: 0+100x2 300+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="a"}
        values: 0+100x2 300+100x60
      - series: rag_request_duration_seconds_bucket{service="bot", stage="total", le="+Inf", instance="b"}
        values: 0+100x2 300+100x60
    alert_rule_test:
      - {eval_time: 20m, alertname: RagLatencyHigh, exp_alerts: []}

  - name: Errors on one replica page for the service, and resolve when they stop
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+100x200
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x200
      - series: rag_request_errors_total{service="bot", instance="a"}
        values: 0+60x20 1200x20
      - series: rag_request_errors_total{service="bot", instance="b"}
        values: 0x60
    alert_rule_test:
      - eval_time: 15m
        alertname: RagErrorsSurging
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: error_rate}
            exp_annotations:
              description: >-
                30% of the requests to bot failed in the last hour, and they are still failing.
              runbook_url: docs/runbooks.md#ragerrorssurging
              summary: Many requests to bot are failing.
      - {eval_time: 27m, alertname: RagErrorsSurging, exp_alerts: []}

  - name: A few failures of a quiet service do not page
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+0.1x200
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+0.1x200
      - series: rag_request_errors_total{service="bot", instance="a"}
        values: 0+0.1x90
      - series: rag_request_errors_total{service="bot", instance="b"}
        values: 0+0.1x90
    alert_rule_test:
      - {eval_time: 60m, alertname: RagErrorsSurging, exp_alerts: []}
      - {eval_time: 60m, alertname: RagErrorsElevated, exp_alerts: []}

  - name: A total outage pages under a lax objective too
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+100x200
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x200
      - series: rag_request_errors_total{service="bot", instance="a"}
        values: 0+100x20
      - series: rag_request_errors_total{service="bot", instance="b"}
        values: 0+100x20
      - series: rag:objective:override{signal="error_rate"}
        values: 0.1x60
    alert_rule_test:
      - eval_time: 15m
        alertname: RagErrorsSurging
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: error_rate}
            exp_annotations:
              description: >-
                100% of the requests to bot failed in the last hour, and they are still failing.
              runbook_url: docs/runbooks.md#ragerrorssurging
              summary: Many requests to bot are failing.

  - name: A steady 5% of errors is a ticket and no page
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+100x200
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x200
      - series: rag_request_errors_total{service="bot", instance="a"}
        values: 0+5x60
      - series: rag_request_errors_total{service="bot", instance="b"}
        values: 0+5x60
    alert_rule_test:
      - eval_time: 45m
        alertname: RagErrorsElevated
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: error_rate}
            exp_annotations:
              description: 5% of the requests to bot failed in the last day.
              runbook_url: docs/runbooks.md#ragerrorselevated
              summary: The service bot is spending its error budget too fast.
      - {eval_time: 45m, alertname: RagErrorsSurging, exp_alerts: []}

  - name: Errors within the objective are let be
    interval: 1m
    input_series:
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 1+60x200
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+100x200
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x200
      - series: rag_request_errors_total{service="bot", instance="a"}
        values: 0+0.5x60
      - series: rag_request_errors_total{service="bot", instance="b"}
        values: 0+0.5x60
    alert_rule_test:
      - {eval_time: 45m, alertname: RagErrorsElevated, exp_alerts: []}
