rule_files:
  - ../../../deploy/prometheus/rules/drift.yml
evaluation_interval: 1m

tests:
  - name: Two replicas bring one page, which carries the diagnosis
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness", instance="a"}
        values: 0x4 1x10 0x10
      - series: rag_drift_paging{service="bot", signal="faithfulness", instance="b"}
        values: 0x4 1x10 0x10
      - series: rag_drift_ticket{service="bot", signal="faithfulness", instance="a"}
        values: 0x30
      - series: rag_drift_ticket{service="bot", signal="faithfulness", instance="b"}
        values: 0x30
      - series: rag_drift_baseline{service="bot", signal="faithfulness", instance="a"}
        values: 0.93x30
      - series: rag_drift_baseline{service="bot", signal="faithfulness", instance="b"}
        values: 0.93x30
      - series: rag_drift_current{service="bot", signal="faithfulness", instance="a"}
        values: 0.71x30
      - series: rag_drift_current{service="bot", signal="faithfulness", instance="b"}
        values: 0.71x30
      - series: rag_drift_scores{service="bot", signal="faithfulness", instance="a"}
        values: 42x30
      - series: rag_drift_scores{service="bot", signal="faithfulness", instance="b"}
        values: 42x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="faithfulness", instance="a"}
        values: 1800000000x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="faithfulness", instance="b"}
        values: 1800000000x30
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="segment", stage="generation", suspect="prompt=v8", url="https://monitor.example/incidents/7", instance="a"}
        values: 1x30
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="segment", stage="generation", suspect="prompt=v8", url="https://monitor.example/incidents/7", instance="b"}
        values: 1x30
    alert_rule_test:
      - {eval_time: 4m, alertname: RagQualityDrift, exp_alerts: []}
      - eval_time: 5m
        alertname: RagQualityDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: faithfulness}
            exp_annotations:
              answers_url: https://monitor.example/incidents/7
              baseline: "0.930"
              count: "42"
              current: "0.710"
              description: >-
                faithfulness of bot has drifted from 0.93 to 0.71 over 42 answers since 2027-01-15
                08:00 UTC. Suspect: prompt=v8. Stage: generation. Worst answers:
                https://monitor.example/incidents/7
              onset: "2027-01-15T08:00:00Z"
              runbook_url: docs/runbooks.md#ragqualitydrift
              stage: generation
              summary: "The answers of bot have got worse. Suspect: prompt=v8."
              suspect: prompt=v8
      - {eval_time: 5m, alertname: RagSignalDrift, exp_alerts: []}
      - {eval_time: 16m, alertname: RagQualityDrift, exp_alerts: []}

  - name: The signals of one page share a summary, which a ticket's suspect stays out of
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness"}
        values: 1x5
      - series: rag_drift_paging{service="bot", signal="hallucination_rate"}
        values: 1x5
      - series: rag_drift_paging{service="bot", signal="refusal_rate"}
        values: 0x5
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="segment", stage="unknown", suspect="prompt=v8", url="/7"}
        values: 1x5
      - series: rag_drift_incident_info{service="bot", signal="refusal_rate", cause="segment", stage="unknown", suspect="index=2", url="/7"}
        values: 1x5
    alert_rule_test:
      - eval_time: 1m
        alertname: RagQualityDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: faithfulness}
            exp_annotations:
              <<: &shared
                baseline: ""
                count: ""
                current: ""
                onset: ""
                runbook_url: docs/runbooks.md#ragqualitydrift
                summary: "The answers of bot have got worse. Suspect: prompt=v8."
              answers_url: /7
              description: "faithfulness of bot has drifted. Suspect: prompt=v8. Worst answers: /7"
              stage: unknown
              suspect: prompt=v8
          - exp_labels: {service: bot, severity: critical, signal: hallucination_rate}
            exp_annotations:
              <<: *shared
              answers_url: ""
              description: hallucination_rate of bot has drifted.
              stage: ""
              suspect: ""

  - name: A page names no suspect and no stage where none stands out
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness"}
        values: 1x5
      - series: rag_drift_baseline{service="bot", signal="faithfulness", instance="a"}
        values: 0.93x30
      - series: rag_drift_baseline{service="bot", signal="faithfulness", instance="b"}
        values: 0.93x30
      - series: rag_drift_current{service="bot", signal="faithfulness", instance="a"}
        values: 0.71x30
      - series: rag_drift_current{service="bot", signal="faithfulness", instance="b"}
        values: 0.71x30
      - series: rag_drift_scores{service="bot", signal="faithfulness", instance="a"}
        values: 42x30
      - series: rag_drift_scores{service="bot", signal="faithfulness", instance="b"}
        values: 42x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="faithfulness", instance="a"}
        values: 1800000000x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="faithfulness", instance="b"}
        values: 1800000000x30
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="service", stage="unknown", url="https://monitor.example/incidents/7", instance="a"}
        values: 1x30
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="service", stage="unknown", url="https://monitor.example/incidents/7", instance="b"}
        values: 1x30
    alert_rule_test:
      - eval_time: 1m
        alertname: RagQualityDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: faithfulness}
            exp_annotations:
              answers_url: https://monitor.example/incidents/7
              baseline: "0.930"
              count: "42"
              current: "0.710"
              description: >-
                faithfulness of bot has drifted from 0.93 to 0.71 over 42 answers since 2027-01-15
                08:00 UTC. Worst answers: https://monitor.example/incidents/7
              onset: "2027-01-15T08:00:00Z"
              runbook_url: docs/runbooks.md#ragqualitydrift
              stage: unknown
              summary: The answers of bot have got worse.
              suspect: ""

  - name: A page outlasts a restart of the monitor, but not its removal
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness"}
        values: 1x5 stale
    alert_rule_test:
      - eval_time: 15m
        alertname: RagQualityDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: faithfulness}
            exp_annotations:
              answers_url: ""
              baseline: ""
              count: ""
              current: ""
              description: faithfulness of bot has drifted.
              onset: ""
              runbook_url: docs/runbooks.md#ragqualitydrift
              stage: ""
              summary: The answers of bot have got worse.
              suspect: ""
      - {eval_time: 25m, alertname: RagQualityDrift, exp_alerts: []}

  - name: A replica that left while drift fired does not keep the page open
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness", instance="a"}
        values: 1x5 stale
      - series: rag_drift_paging{service="bot", signal="faithfulness", instance="b"}
        values: 1x7 0x10
    alert_rule_test:
      - {eval_time: 9m, alertname: RagQualityDrift, exp_alerts: []}

  - name: The tickets for a hard question and for a recurring sentence say what they are
    interval: 1m
    input_series:
      - series: rag_drift_ticket{service="bot", signal="faithfulness"}
        values: 1x5
      - series: rag_drift_ticket{service="bot", signal="recurring_sentence"}
        values: 1x5
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="mix", stage="unknown", suspect="question=3fa9", url="/7"}
        values: 1x5
      - series: rag_drift_incident_info{service="bot", signal="recurring_sentence", cause="segment", stage="unknown", suspect="prompt=v8", url="/7"}
        values: 1x5
    alert_rule_test:
      - eval_time: 1m
        alertname: RagSignalDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: faithfulness}
            exp_annotations:
              <<: &ticket
                answers_url: /7
                baseline: ""
                count: ""
                current: ""
                onset: ""
                runbook_url: docs/runbooks.md#ragsignaldrift
                stage: unknown
                summary: A signal of bot has moved away from its baseline.
              description: >-
                faithfulness of bot has drifted. One badly answered question is much of the
                traffic. Worst answers: /7
              suspect: question=3fa9
          - exp_labels: {service: bot, severity: warning, signal: recurring_sentence}
            exp_annotations:
              <<: *ticket
              description: >-
                recurring_sentence of bot has drifted. One unsupported sentence recurs across
                unrelated questions, and came with prompt=v8. Worst answers: /7
              suspect: prompt=v8

  - name: A shift in the traffic mix is a ticket
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="refusal_rate", instance="a"}
        values: 0x30
      - series: rag_drift_paging{service="bot", signal="refusal_rate", instance="b"}
        values: 0x30
      - series: rag_drift_ticket{service="bot", signal="refusal_rate", instance="a"}
        values: 0x4 1x10
      - series: rag_drift_ticket{service="bot", signal="refusal_rate", instance="b"}
        values: 0x4 1x10
      - series: rag_drift_baseline{service="bot", signal="refusal_rate", instance="a"}
        values: 0.04x30
      - series: rag_drift_baseline{service="bot", signal="refusal_rate", instance="b"}
        values: 0.04x30
      - series: rag_drift_current{service="bot", signal="refusal_rate", instance="a"}
        values: 0.19x30
      - series: rag_drift_current{service="bot", signal="refusal_rate", instance="b"}
        values: 0.19x30
      - series: rag_drift_scores{service="bot", signal="refusal_rate", instance="a"}
        values: 42x30
      - series: rag_drift_scores{service="bot", signal="refusal_rate", instance="b"}
        values: 42x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="refusal_rate", instance="a"}
        values: 1800000000x30
      - series: rag_drift_onset_timestamp_seconds{service="bot", signal="refusal_rate", instance="b"}
        values: 1800000000x30
      - series: rag_drift_incident_info{service="bot", signal="refusal_rate", cause="mix", stage="new_questions", suspect="locale=de", url="https://monitor.example/incidents/7", instance="a"}
        values: 1x30
      - series: rag_drift_incident_info{service="bot", signal="refusal_rate", cause="mix", stage="new_questions", suspect="locale=de", url="https://monitor.example/incidents/7", instance="b"}
        values: 1x30
    alert_rule_test:
      - {eval_time: 4m, alertname: RagSignalDrift, exp_alerts: []}
      - eval_time: 5m
        alertname: RagSignalDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: warning, signal: refusal_rate}
            exp_annotations:
              answers_url: https://monitor.example/incidents/7
              baseline: "0.040"
              count: "42"
              current: "0.190"
              description: >-
                refusal_rate of bot has drifted from 0.04 to 0.19 over 42 answers since 2027-01-15
                08:00 UTC. The traffic mix has shifted towards locale=de; no segment got worse.
                Stage: new_questions. Worst answers: https://monitor.example/incidents/7
              onset: "2027-01-15T08:00:00Z"
              runbook_url: docs/runbooks.md#ragsignaldrift
              stage: new_questions
              summary: A signal of bot has moved away from its baseline.
              suspect: locale=de
      - {eval_time: 5m, alertname: RagQualityDrift, exp_alerts: []}

  - name: A fall that documents explain comes with advice, and leaves their ids to the incident
    interval: 1m
    input_series:
      - series: rag_drift_paging{service="bot", signal="faithfulness"}
        values: 1x5
      - series: rag_drift_incident_info{service="bot", signal="faithfulness", cause="service", stage="corpus", url="/7"}
        values: 1x5
    alert_rule_test:
      - eval_time: 2m
        alertname: RagQualityDrift
        exp_alerts:
          - exp_labels: {service: bot, severity: critical, signal: faithfulness}
            exp_annotations:
              answers_url: /7
              description: >-
                faithfulness of bot has drifted. Stage: corpus. A few documents explain it; correct
                or remove those that the incident names. Worst answers: /7
              runbook_url: docs/runbooks.md#ragqualitydrift
              stage: corpus
              baseline: ""
              current: ""
              count: ""
              onset: ""
              suspect: ""
              summary: The answers of bot have got worse.
