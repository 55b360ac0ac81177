rule_files:
  - ../../../deploy/prometheus/rules/objectives.yml
  - ../../../deploy/prometheus/rules/recording.yml
  - ../../../deploy/prometheus/rules/monitor.yml
evaluation_interval: 1m
# Left to itself, promtool takes the groups in a random order.
group_eval_order:
  - rag-monitor.objectives
  - rag-monitor.signals
  - rag-monitor.traffic
  - rag-monitor.latency
  - rag-monitor.monitor

tests:
  - name: All replicas down is one page
    interval: 1m
    input_series:
      - series: up{job="monitor", instance="a"}
        values: 1x4 0x30
      - series: up{job="monitor", instance="b"}
        values: 1x4 0x30
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x4 stale
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x4 stale
    alert_rule_test:
      - {eval_time: 10m, alertname: RagMonitorDown, exp_alerts: []}
      - eval_time: 25m
        alertname: RagMonitorDown
        exp_alerts:
          - exp_labels: {job: monitor, severity: critical}
            exp_annotations:
              description: >-
                Prometheus has reached no replica of the monitor in job monitor for 10 minutes.
              runbook_url: docs/runbooks.md#ragmonitordown
              summary: The RAG monitor is down, so nothing is watching the answers.
      - {eval_time: 25m, alertname: RagMonitorReplicaDown, exp_alerts: []}

  - name: A monitor that was never found pages
    interval: 1m
    input_series:
      - series: up{job="other"}
        values: 1x30
    alert_rule_test:
      - eval_time: 15m
        alertname: RagMonitorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              description: Prometheus has reached no replica of the monitor for 10 minutes.
              runbook_url: docs/runbooks.md#ragmonitordown
              summary: The RAG monitor is down, so nothing is watching the answers.

  - name: One replica down is a ticket, and other jobs are none of ours
    interval: 1m
    input_series:
      - series: up{job="monitor", instance="a"}
        values: 1x4 0x30
      - series: up{job="monitor", instance="b"}
        values: 1x40
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x4 stale
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x40
      - series: up{job="other", instance="c"}
        values: 0x40
    alert_rule_test:
      - {eval_time: 25m, alertname: RagMonitorDown, exp_alerts: []}
      - eval_time: 25m
        alertname: RagMonitorReplicaDown
        exp_alerts:
          - exp_labels: {instance: a, job: monitor, severity: warning}
            exp_annotations:
              description: a has been down for 15 minutes. Others are still up.
              runbook_url: docs/runbooks.md#ragmonitorreplicadown
              summary: A replica of the RAG monitor is down.

  - name: A replica that was scaled away is not down
    interval: 1m
    input_series:
      - series: up{job="monitor", instance="a"}
        values: 1x4 stale
      - series: up{job="monitor", instance="b"}
        values: 1x40
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x4 stale
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x40
    alert_rule_test:
      - {eval_time: 25m, alertname: RagMonitorDown, exp_alerts: []}
      - {eval_time: 25m, alertname: RagMonitorReplicaDown, exp_alerts: []}

  - name: A busy service that falls silent opens a ticket
    interval: 1m
    input_series:
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x200
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x200
      - series: rag_last_event_timestamp_seconds{service="bot", instance="a"}
        values: 60+60x9 600x100
      - series: rag_last_event_timestamp_seconds{service="bot", instance="b"}
        values: 60+60x9 600x100
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+100x10 1000x100
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x10 1000x100
    alert_rule_test:
      - {eval_time: 35m, alertname: RagMonitorNoEvents, exp_alerts: []}
      - eval_time: 60m
        alertname: RagMonitorNoEvents
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: bot has sent nothing for 50m 0s.
              runbook_url: docs/runbooks.md#ragmonitornoevents
              summary: The RAG monitor is getting no events from bot.

  - name: A quiet service may pause
    interval: 1m
    input_series:
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x200
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x200
      - series: rag_last_event_timestamp_seconds{service="bot", instance="a"}
        values: 60+60x9 600x100
      - series: rag_last_event_timestamp_seconds{service="bot", instance="b"}
        values: 60+60x9 600x100
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+0.2x10 2x100
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+0.2x10 2x100
    alert_rule_test:
      - {eval_time: 60m, alertname: RagMonitorNoEvents, exp_alerts: []}

  - name: Silence is remembered across a restart
    interval: 1m
    input_series:
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x200
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x200
      - series: rag_last_event_timestamp_seconds{service="bot"}
        values: 60+60x9 stale
      - series: rag_requests_total{service="bot"}
        values: 0+100x9 stale
    alert_rule_test:
      - eval_time: 60m
        alertname: RagMonitorNoEvents
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: bot has sent nothing for 50m 0s.
              runbook_url: docs/runbooks.md#ragmonitornoevents
              summary: The RAG monitor is getting no events from bot.

  - name: Events that reach only one replica are enough
    interval: 1m
    input_series:
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x200
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x200
      - series: rag_last_event_timestamp_seconds{service="bot", instance="a"}
        values: 60x70
      - series: rag_last_event_timestamp_seconds{service="bot", instance="b"}
        values: 1+60x70
      - series: rag_requests_total{service="bot", instance="a"}
        values: 5x70
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+100x70
    alert_rule_test:
      - {eval_time: 60m, alertname: RagMonitorNoEvents, exp_alerts: []}

  - name: A monitor that never got an event opens a ticket
    interval: 1m
    input_series:
      - series: rag_build_info{job="monitor", instance="a"}
        values: 1x200
      - series: rag_build_info{job="monitor", instance="b"}
        values: 1x200
    alert_rule_test:
      - eval_time: 20m
        alertname: RagMonitorNoEvents
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              description: No service has sent anything.
              runbook_url: docs/runbooks.md#ragmonitornoevents
              summary: The RAG monitor is getting no events.

  - name: Requests without any score open a ticket
    interval: 1m
    input_series:
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+20x60
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+20x60
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0x60
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0x60
    alert_rule_test:
      - eval_time: 30m
        alertname: RagMonitorNoScores
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: >-
                None of about 1120 requests to bot was scored. The outcomes in rag_evaluations_total
                say why.
              runbook_url: docs/runbooks.md#ragmonitornoscores
              summary: Events of bot arrive, but no answer gets a faithfulness score.

  - name: One replica may ingest while another scores
    interval: 1m
    input_series:
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+40x60
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0x60
      - series: rag_faithfulness_ratio_count{service="bot", instance="a"}
        values: 0x60
      - series: rag_faithfulness_ratio_count{service="bot", instance="b"}
        values: 0+4x60
    alert_rule_test:
      - {eval_time: 30m, alertname: RagMonitorNoScores, exp_alerts: []}

  - name: A few requests may all miss the sample
    interval: 1m
    input_series:
      - series: rag_requests_total{service="bot", instance="a"}
        values: 0+1x60
      - series: rag_requests_total{service="bot", instance="b"}
        values: 0+1x60
    alert_rule_test:
      - {eval_time: 45m, alertname: RagMonitorNoScores, exp_alerts: []}

  - name: A lag of many minutes opens a ticket
    interval: 1m
    input_series:
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="a"}
        values: 50000x30
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="b"}
        values: 50000x30
      - series: rag_events_total{job="monitor", service="bot", instance="a"}
        values: 0+600x60
      - series: rag_events_total{job="monitor", service="bot", instance="b"}
        values: 0+600x60
    alert_rule_test:
      - eval_time: 20m
        alertname: RagMonitorConsumerLag
        exp_alerts:
          - exp_labels: {job: monitor, severity: warning}
            exp_annotations:
              description: monitor is 50000 records behind, so alerts will be late.
              runbook_url: docs/runbooks.md#ragmonitorconsumerlag
              summary: The RAG monitor has fallen behind its Kafka topics.

  - name: The same lag is seconds on a busy topic
    interval: 1m
    input_series:
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="a"}
        values: 50000x30
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="b"}
        values: 50000x30
      - series: rag_events_total{job="monitor", service="bot", instance="a"}
        values: 0+60000x60
      - series: rag_events_total{job="monitor", service="bot", instance="b"}
        values: 0+60000x60
    alert_rule_test:
      - {eval_time: 20m, alertname: RagMonitorConsumerLag, exp_alerts: []}

  - name: A partition that two replicas report counts once
    interval: 1m
    input_series:
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="a"}
        values: 600x30
      - series: rag_kafka_consumer_lag{job="monitor", topic="t", partition="0", instance="b"}
        values: 600x30
      - series: rag_events_total{job="monitor", service="bot", instance="a"}
        values: 0+0x60
      - series: rag_events_total{job="monitor", service="bot", instance="b"}
        values: 0+0x60
    alert_rule_test:
      - {eval_time: 20m, alertname: RagMonitorConsumerLag, exp_alerts: []}

  - name: Shedding a quarter of the sample opens a ticket
    interval: 1m
    input_series:
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="a"}
        values: 0+30x200
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="b"}
        values: 0+30x200
      - series: rag_evaluations_total{service="bot", outcome="shed", instance="a"}
        values: 0+10x200
      - series: rag_evaluations_total{service="bot", outcome="shed", instance="b"}
        values: 0+10x200
    alert_rule_test:
      - eval_time: 40m
        alertname: RagMonitorShedding
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: 25% of the sample of bot was shed in the last 30 minutes.
              runbook_url: docs/runbooks.md#ragmonitorshedding
              summary: The RAG monitor samples more answers of bot than it can score.

  - name: Scoring errors on a tenth of the sample open a ticket
    interval: 1m
    input_series:
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="a"}
        values: 0+9x200
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="b"}
        values: 0+9x200
      - series: rag_evaluations_total{service="bot", outcome="error", instance="a"}
        values: 0+1x200
      - series: rag_evaluations_total{service="bot", outcome="error", instance="b"}
        values: 0+1x200
    alert_rule_test:
      - eval_time: 40m
        alertname: RagMonitorScoringErrors
        exp_alerts:
          - exp_labels: {service: bot, severity: warning}
            exp_annotations:
              description: 10% of the sample of bot ended in an error in the last hour.
              runbook_url: docs/runbooks.md#ragmonitorscoringerrors
              summary: The scorer fails on many answers of bot.

  - name: A little shedding and a few errors are let be
    interval: 1m
    input_series:
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="a"}
        values: 0+98x200
      - series: rag_evaluations_total{service="bot", outcome="scored", instance="b"}
        values: 0+98x200
      - series: rag_evaluations_total{service="bot", outcome="shed", instance="a"}
        values: 0+1x200
      - series: rag_evaluations_total{service="bot", outcome="shed", instance="b"}
        values: 0+1x200
      - series: rag_evaluations_total{service="bot", outcome="error", instance="a"}
        values: 0+1x200
      - series: rag_evaluations_total{service="bot", outcome="error", instance="b"}
        values: 0+1x200
    alert_rule_test:
      - {eval_time: 40m, alertname: RagMonitorShedding, exp_alerts: []}
      - {eval_time: 40m, alertname: RagMonitorScoringErrors, exp_alerts: []}

  - name: Rejects open a ticket even if no event was ever valid
    interval: 1m
    input_series:
      - series: rag_events_rejected_total{job="monitor", reason="not_json", instance="a"}
        values: 0+5x60
      - series: rag_events_rejected_total{job="monitor", reason="not_json", instance="b"}
        values: 0+5x60
    alert_rule_test:
      - eval_time: 30m
        alertname: RagMonitorRejectingEvents
        exp_alerts:
          - exp_labels: {job: monitor, reason: not_json, severity: warning}
            exp_annotations:
              description: 300 records were rejected as not_json in the last 30 minutes.
              runbook_url: docs/runbooks.md#ragmonitorrejectingevents
              summary: The RAG monitor cannot read some of its events.

  - name: A rare reject in heavy traffic is let be
    interval: 1m
    input_series:
      - series: rag_events_rejected_total{job="monitor", reason="not_json", instance="a"}
        values: 0+5x60
      - series: rag_events_rejected_total{job="monitor", reason="not_json", instance="b"}
        values: 0+5x60
      - series: rag_events_total{job="monitor", service="bot", instance="a"}
        values: 0+1000x60
      - series: rag_events_total{job="monitor", service="bot", instance="b"}
        values: 0+1000x60
    alert_rule_test:
      - {eval_time: 30m, alertname: RagMonitorRejectingEvents, exp_alerts: []}

  - name: Evicted traces and dropped output open tickets once they go on
    interval: 1m
    input_series:
      - series: rag_traces_evicted_total{job="monitor", instance="a"}
        values: 0+0x19 5+5x40
      - series: rag_traces_evicted_total{job="monitor", instance="b"}
        values: 0+0x19 5+5x40
      - series: rag_output_records_total{job="monitor", output="scores_topic", result="dropped", instance="a"}
        values: 0+0x19 5+5x40
      - series: rag_output_records_total{job="monitor", output="scores_topic", result="dropped", instance="b"}
        values: 0+0x19 5+5x40
      - series: rag_output_records_total{job="monitor", output="dead_letter_topic", result="sent", instance="a"}
        values: 0+50x60
      - series: rag_output_records_total{job="monitor", output="dead_letter_topic", result="sent", instance="b"}
        values: 0+50x60
    alert_rule_test:
      - {eval_time: 19m, alertname: RagMonitorEvictingTraces, exp_alerts: []}
      - {eval_time: 19m, alertname: RagMonitorDroppingOutput, exp_alerts: []}
      - eval_time: 50m
        alertname: RagMonitorEvictingTraces
        exp_alerts:
          - exp_labels: {job: monitor, severity: warning}
            exp_annotations:
              description: >-
                300 traces were assembled early in the last 30 minutes, so their answers may have
                lacked contexts.
              runbook_url: docs/runbooks.md#ragmonitorevictingtraces
              summary: The RAG monitor has no room to wait for the spans of its traces.
      - eval_time: 50m
        alertname: RagMonitorDroppingOutput
        exp_alerts:
          - exp_labels: {job: monitor, output: scores_topic, severity: warning}
            exp_annotations:
              description: 300 records for scores_topic were dropped in the last 30 minutes.
              runbook_url: docs/runbooks.md#ragmonitordroppingoutput
              summary: The RAG monitor cannot send on its scores or dead letters.

  - name: A lost broker or store is reported for the replica that lost it
    interval: 1m
    input_series:
      - series: rag_kafka_up{job="monitor", instance="a"}
        values: 0x20
      - series: rag_kafka_up{job="monitor", instance="b"}
        values: 1x20
      - series: rag_store_up{job="monitor", instance="a"}
        values: 1x20
      - series: rag_store_up{job="monitor", instance="b"}
        values: 0x20
    alert_rule_test:
      - {eval_time: 4m, alertname: RagMonitorKafkaUnreachable, exp_alerts: []}
      - {eval_time: 4m, alertname: RagMonitorStoreUnavailable, exp_alerts: []}
      - eval_time: 15m
        alertname: RagMonitorKafkaUnreachable
        exp_alerts:
          - exp_labels: {instance: a, job: monitor, severity: warning}
            exp_annotations:
              description: a has not read from Kafka for 10 minutes. Its log says why.
              runbook_url: docs/runbooks.md#ragmonitorkafkaunreachable
              summary: The RAG monitor cannot read from Kafka.
      - eval_time: 15m
        alertname: RagMonitorStoreUnavailable
        exp_alerts:
          - exp_labels: {instance: b, job: monitor, severity: warning}
            exp_annotations:
              description: b has stored nothing for 5 minutes. Its log says why.
              runbook_url: docs/runbooks.md#ragmonitorstoreunavailable
              summary: The RAG monitor cannot use its store.

  - name: One working replica is enough for scoring and drift
    interval: 1m
    input_series:
      - series: rag_scorer_up{job="monitor", instance="a"}
        values: 0x60
      - series: rag_scorer_up{job="monitor", instance="b"}
        values: 1x19 0x40
      - series: rag_drift_up{job="monitor", instance="a"}
        values: 0x60
      - series: rag_drift_up{job="monitor", instance="b"}
        values: 1x19 0x40
    alert_rule_test:
      - {eval_time: 19m, alertname: RagMonitorScorerDown, exp_alerts: []}
      - {eval_time: 19m, alertname: RagMonitorDriftTestStalled, exp_alerts: []}
      - eval_time: 40m
        alertname: RagMonitorScorerDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              description: >-
                Nothing has been scored for 15 minutes. Sampled answers wait in the store.
              runbook_url: docs/runbooks.md#ragmonitorscorerdown
              summary: No replica of the RAG monitor has a working scorer.
      - eval_time: 40m
        alertname: RagMonitorDriftTestStalled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              description: >-
                For 15 minutes no drift alert could start or end. Scores wait in the store.
              runbook_url: docs/runbooks.md#ragmonitordriftteststalled
              summary: No replica of the RAG monitor is testing scores for drift.

  - name: Ignored records count towards the pace at which a lag is worked off
    interval: 1m
    input_series:
      - series: rag_kafka_consumer_lag{job="monitor", topic="events", partition="0"}
        values: 2000x30
      - series: rag_events_total{job="monitor", service="bot", type="exchange"}
        values: 0+60x30
      - series: rag_events_ignored_total{job="monitor", type="HEARTBEAT"}
        values: 0+6000x30
    alert_rule_test:
      - {eval_time: 25m, alertname: RagMonitorConsumerLag, exp_alerts: []}
