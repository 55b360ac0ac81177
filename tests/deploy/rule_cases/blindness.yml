rule_files:
  - ../../../deploy/prometheus/rules/monitor.yml
evaluation_interval: 1m

tests:
  - name: A slow clock is a ticket, and a replay, a backlog and late votes are none
    interval: 1m
    input_series:
      - {series: 'rag_backfill_events_total{service="slow"}', values: 0x20 10+10x60}
      - {series: 'rag_requests_total{service="slow"}', values: 0+10x20 200x60}
      - {series: 'rag_events_total{service="slow", type="exchange"}', values: 0+10x81}
      - {series: 'rag_events_total{service="slow", type="feedback"}', values: 0+4x81}
      - {series: 'rag_backfill_catching_up{service="slow"}', values: _x20 0x60}
      # A long replay beside a little live traffic.
      - {series: 'rag_backfill_events_total{service="replay"}', values: 0+9000x81}
      - {series: 'rag_requests_total{service="replay"}', values: 0+1x81}
      - {series: 'rag_events_total{service="replay", type="exchange"}', values: 0+9001x81}
      # One short replay, and nothing else.
      - {series: 'rag_backfill_events_total{service="import"}', values: 0x10 900+900x2 2700x70}
      - {series: 'rag_events_total{service="import", type="exchange"}', values: 0x10 900+900x2 2700x70}
      - {series: 'rag_backfill_events_total{service="backlog"}', values: 0+500x81}
      - {series: 'rag_events_total{service="backlog", type="exchange"}', values: 0+500x81}
      - {series: 'rag_backfill_catching_up{service="backlog"}', values: 0x4 1x80}
      - {series: 'rag_backfill_events_total{service="votes"}', values: 0+5x81}
      - {series: 'rag_events_total{service="votes", type="feedback"}', values: 0+5x81}
      - {series: 'rag_events_total{service="votes", type="exchange"}', values: 0x81}
    alert_rule_test:
      - {eval_time: 30m, alertname: RagMonitorAllBackfill, exp_alerts: []}
      - &slow
        eval_time: 46m
        alertname: RagMonitorAllBackfill
        exp_alerts:
          - exp_labels: {service: slow, severity: warning}
            exp_annotations:
              summary: All events of slow arrive as backfill, so nothing can page.
              description: >-
                Events of slow keep coming, but each is dated more than backfill_after ago. A
                producer's clock may be slow, or its timestamps may lack a time zone.
              runbook_url: docs/runbooks.md#ragmonitorallbackfill
      - {<<: *slow, eval_time: 80m}

  - name: A slow clock is found in a service with a request each half hour
    interval: 5m
    input_series:
      - {series: 'rag_backfill_events_total{service="slow"}', values: 0x5 1x5 2x5 3x5 4x5}
      - {series: 'rag_events_total{service="slow", type="exchange"}', values: 0x5 1x5 2x5 3x5 4x5}
    alert_rule_test:
      - {eval_time: 80m, alertname: RagMonitorAllBackfill, exp_alerts: []}
      - {<<: *slow, eval_time: 120m}

  - name: A clock that stays ahead is a ticket
    interval: 1m
    input_series:
      - {series: 'rag_event_skew_seconds{service="shop", instance="a"}', values: -7200x100}
      - {series: 'rag_event_skew_seconds{service="shop", instance="b"}', values: -7200x100}
      - {series: 'rag_event_skew_seconds{service="slow", instance="a"}', values: 7200x100}
    alert_rule_test:
      - {eval_time: 60m, alertname: RagMonitorClockAhead, exp_alerts: []}
      - eval_time: 95m
        alertname: RagMonitorClockAhead
        exp_alerts:
          - exp_labels: {service: shop, severity: warning}
            exp_annotations:
              summary: All events of shop are dated in the future.
              description: The timestamps of shop are 2h 0m 0s ahead of the monitor's clock.
              runbook_url: docs/runbooks.md#ragmonitorclockahead

  - name: A gap that is found before the first scrape is a ticket, and outlasts a restart
    interval: 1m
    input_series:
      - series: rag_kafka_last_gap_timestamp_seconds{job="monitor", topic="events", reason="deleted"}
        values: _x9 590x5 stale
    alert_rule_test:
      - {eval_time: 5m, alertname: RagMonitorKafkaGap, exp_alerts: []}
      - &gap
        eval_time: 11m
        alertname: RagMonitorKafkaGap
        exp_alerts:
          - exp_labels: {job: monitor, topic: events, reason: deleted, severity: warning}
            exp_annotations:
              summary: The RAG monitor has lost its place in Kafka, and may have missed events.
              description: >-
                It found a gap in events (deleted), and resumed at the oldest record that is there.
              runbook_url: docs/runbooks.md#ragmonitorkafkagap
      - {<<: *gap, eval_time: 60m}
      - {eval_time: 71m, alertname: RagMonitorKafkaGap, exp_alerts: []}

  - name: An erasure that is unfinished after a day is a ticket
    interval: 1m
    input_series:
      - {series: 'rag_erasure_pending_seconds{job="monitor"}', values: 85800+60x40}
    alert_rule_test:
      - {eval_time: 9m, alertname: RagMonitorErasurePending, exp_alerts: []}
      - eval_time: 30m
        alertname: RagMonitorErasurePending
        exp_alerts:
          - exp_labels: {job: monitor, severity: warning}
            exp_annotations:
              summary: Erased text may still be in the files of the RAG monitor's store.
              description: An erasure has been unfinished for 1d 0h 20m 0s.
              runbook_url: docs/runbooks.md#ragmonitorerasurepending
