rule_files:
  - ../../../deploy/prometheus/rules/recording.yml
  - ../../../deploy/prometheus/rules/own-signals.yml
evaluation_interval: 5m
group_eval_order:
  - rag-monitor.signals
  - rag-monitor.traffic
  - rag-monitor.latency
  - rag-monitor.own-signals

tests:
  - name: Scores that keep going unused open a ticket, and a few do not
    interval: 1m
    input_series:
      - series: rag_own_scores_unused_total{service="bot", score="tone", reason="undeclared"}
        values: 0+2x70
      - series: rag_own_scores_unused_total{service="bot", score="judge", reason="out_of_range"}
        values: 0x10 3x60
    alert_rule_test:
      - {eval_time: 10m, alertname: RagOwnScoresUnused, exp_alerts: []}
      - eval_time: 60m
        alertname: RagOwnScoresUnused
        exp_alerts:
          - exp_labels: {service: bot, score: tone, reason: undeclared, severity: warning}
            exp_annotations:
              summary: Some own scores of bot are not being used.
              description: "60 scores of tone from bot went unused in the last 30 minutes: undeclared."
              runbook_url: docs/runbooks.md#ragownscoresunused

  - name: A signal without values opens a ticket, and a mean below 0 is recorded as it is
    interval: 1m
    input_series:
      - {series: 'rag_requests_total{service="bot"}', values: 0+60x240}
      - {series: 'rag_own_signal_offset{service="bot", signal="judge"}', values: 0x240}
      - {series: 'rag_score_weight_total{service="bot", signal="judge"}', values: 0x240}
      - {series: 'rag_score_weight_total{service="bot", signal="empty_rate"}', values: 0x240}
      - {series: 'rag_own_signal_offset{service="bot", signal="mood"}', values: -1+0x240}
      - {series: 'rag_score_weight_total{service="bot", signal="mood"}', values: 0+60x240}
      - {series: 'rag_weighted_score_total{service="bot", signal="mood"}', values: 0+30x240}
    promql_expr_test:
      - expr: round(service_signal:rag_signal:mean5m{signal="mood"}, 0.01)
        eval_time: 30m
        exp_samples: [{labels: '{service="bot", signal="mood"}', value: -0.5}]
    alert_rule_test:
      - {eval_time: 2h, alertname: RagOwnSignalSilent, exp_alerts: []}
      - eval_time: 4h
        alertname: RagOwnSignalSilent
        exp_alerts:
          - exp_labels: {service: bot, signal: judge, severity: warning}
            exp_annotations:
              summary: An own signal of bot gets no values, so it cannot drift.
              description: bot has had requests for a day, and no value of judge.
              runbook_url: docs/runbooks.md#ragownsignalsilent
