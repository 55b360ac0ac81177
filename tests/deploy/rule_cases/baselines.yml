rule_files:
  - ../../../deploy/prometheus/rules/drift.yml
evaluation_interval: 5m

tests:
  - name: A lasting improvement suggests a new baseline
    interval: 5m
    input_series:
      - series: rag_drift_improved{service="bot", signal="faithfulness", instance="a"}
        values: 0x11 1x24
      - series: rag_drift_improved{service="bot", signal="faithfulness", instance="b"}
        values: 0x11 1x24
    alert_rule_test:
      - {eval_time: 90m, alertname: RagBaselineOutgrown, exp_alerts: []}
      - eval_time: 130m
        alertname: RagBaselineOutgrown
        exp_alerts:
          - exp_labels: {service: bot, severity: info, signal: faithfulness}
            exp_annotations:
              description: >-
                faithfulness of bot has improved for good. Until that is accepted as the new normal,
                a fall back to the old level raises no alert.
              runbook_url: docs/runbooks.md#ragbaselineoutgrown
              summary: The service bot has stayed better than its baseline.

  - name: A baseline still learning after three days opens a ticket, across a restart
    interval: 5m
    input_series:
      - series: rag_drift_baseline_state{service="bot", signal="faithfulness", state="learning", instance="a"}
        values: 1x400 stale 1x500
      - series: rag_drift_baseline_state{service="bot", signal="faithfulness", state="learning", instance="b"}
        values: 1x400 stale 1x500
    alert_rule_test:
      - {eval_time: 2d, alertname: RagBaselineIncomplete, exp_alerts: []}
      - eval_time: 73h
        alertname: RagBaselineIncomplete
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: >-
                bot has been without a usable faithfulness baseline for three days. Score more of
                its answers, or set a baseline from past scores.
              runbook_url: docs/runbooks.md#ragbaselineincomplete
              summary: The service bot has no baseline, so its drift cannot be detected.

  - name: A provisional baseline is complete enough, and satisfaction may learn for ever
    interval: 5m
    input_series:
      - series: rag_drift_baseline_state{service="bot", signal="faithfulness", state="learning"}
        values: 0x900
      - series: rag_drift_baseline_state{service="bot", signal="faithfulness", state="provisional"}
        values: 1x900
      - series: rag_drift_baseline_state{service="bot", signal="satisfaction", state="learning"}
        values: 1x900
    alert_rule_test:
      - {eval_time: 73h, alertname: RagBaselineIncomplete, exp_alerts: []}

  - name: A service too quiet to watch is reported after a day
    interval: 5m
    input_series:
      - series: rag_drift_expected_detection_seconds{service="bot", signal="faithfulness", instance="a"}
        values: 432000x310
      - series: rag_drift_expected_detection_seconds{service="bot", signal="faithfulness", instance="b"}
        values: 432000x310
    alert_rule_test:
      - {eval_time: 12h, alertname: RagDetectionSlow, exp_alerts: []}
      - eval_time: 25h
        alertname: RagDetectionSlow
        exp_alerts:
          - exp_labels: {service: bot, severity: info}
            exp_annotations:
              description: >-
                At its present traffic, a fall in the faithfulness of bot would take about 5d 0h 0m
                0s to detect. Set min_per_hour, or raise sample_rate.
              runbook_url: docs/runbooks.md#ragdetectionslow
              summary: Too few answers of bot are scored to notice a fall within a day.

  - name: Replicas' times to detect are not added up
    interval: 5m
    input_series:
      - series: rag_drift_expected_detection_seconds{service="bot", signal="faithfulness", instance="a"}
        values: 50000x310
      - series: rag_drift_expected_detection_seconds{service="bot", signal="faithfulness", instance="b"}
        values: 50000x310
    alert_rule_test:
      - {eval_time: 25h, alertname: RagDetectionSlow, exp_alerts: []}
