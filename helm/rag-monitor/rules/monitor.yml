# The monitor itself. While one of these fires, silence from the other alerts proves little.
# No rule names a job: the monitor's targets are those that have exported rag_build_info.
groups:
  - name: rag-monitor.monitor
    rules:
      # The second part covers targets that were never found, or have left service discovery.
      - alert: RagMonitorDown
        expr: |
          max by (job) (up and on (job, instance) last_over_time(rag_build_info[1d])) == 0
          or on () absent(rag_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The RAG monitor is down, so nothing is watching the answers.
          description: >-
            Prometheus has reached no replica of the monitor{{ with $labels.job }} in job
            {{ . }}{{ end }} for 10 minutes.
          runbook_url: docs/runbooks.md#ragmonitordown

      - alert: RagMonitorReplicaDown
        expr: |
          up == 0
          and on (job, instance) last_over_time(rag_build_info[1d])
          and on (job) rag_build_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replica of the RAG monitor is down.
          description: "{{ $labels.instance }} has been down for 15 minutes. Others are still up."
          runbook_url: docs/runbooks.md#ragmonitorreplicadown

      # A quiet service gets longer: as long as it usually takes to send 100 requests.
      - alert: RagMonitorNoEvents
        expr: |
          (
            time() - max_over_time(service:rag_last_event_timestamp_seconds:max[3d])
              > on (service) service_signal:rag_objective:value{signal="silence_seconds"}
              > on (service) 100 / avg_over_time(service:rag_requests:rate5m[3d])
          ) or (
            group(rag_build_info)
            unless on () last_over_time(service:rag_last_event_timestamp_seconds:max[3d])
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor is getting no events{{ with $labels.service }} from {{ . }}{{ end }}.
          description: >-
            {{ if $labels.service }}{{ $labels.service }} has sent nothing for
            {{ $value | humanizeDuration }}.{{ else }}No service has sent anything.{{ end }}
          runbook_url: docs/runbooks.md#ragmonitornoevents

      # At a 10% sample, 200 requests give no score by chance about once in a billion times.
      - alert: RagMonitorNoScores
        expr: |
          max by (service) (
            (
              service_signal:rag_signal_count:increase1h{signal="error_rate"} >= 200
              unless on (service) service_signal:rag_signal_count:increase1h{signal="faithfulness"} > 0
            ) or (
              service_signal:rag_signal_count:increase1d{signal="error_rate"} >= 200
              unless on (service) service_signal:rag_signal_count:increase1d{signal="faithfulness"} > 0
            )
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Events of {{ $labels.service }} arrive, but no answer gets a faithfulness score.
          description: >-
            None of about {{ $value | printf "%.0f" }} requests to {{ $labels.service }} was
            scored. The outcomes in rag_evaluations_total say why.
          runbook_url: docs/runbooks.md#ragmonitornoscores

      # The second part is for a service with only a few requests an hour. Late votes alone, a
      # replay beside live traffic, and events that gain on the present are no cause for alarm.
      - alert: RagMonitorAllBackfill
        expr: |
          (
            (
              sum by (service) (increase(rag_backfill_events_total[10m])) >= 3
              unless sum by (service) (increase(rag_requests_total[10m])) > 0
              unless max by (service) (rag_backfill_catching_up) == 1
            ) or (
              sum by (service) (increase(rag_backfill_events_total[1h])) > 0
              and sum by (service) (increase(rag_backfill_events_total[1h] offset 1h)) > 0
              unless sum by (service) (increase(rag_requests_total[2h])) > 0
              unless max by (service) (max_over_time(rag_backfill_catching_up[2h])) == 1
            )
          )
          unless sum by (service) (increase(rag_backfill_events_total[10m]))
            < 0.9 * sum by (service) (increase(rag_events_total{type!~"feedback|score"}[10m]))
          unless sum by (service) (increase(rag_events_total{type!~"feedback|score"}[1h])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: All events of {{ $labels.service }} arrive as backfill, so nothing can page.
          description: >-
            Events of {{ $labels.service }} keep coming, but each is dated more than backfill_after
            ago. A producer's clock may be slow, or its timestamps may lack a time zone.
          runbook_url: docs/runbooks.md#ragmonitorallbackfill

      # The gauge stays for an hour after the last such event, so one stray batch is no ticket.
      - alert: RagMonitorClockAhead
        expr: -min by (service) (rag_event_skew_seconds) > 0
        for: 90m
        labels: {severity: warning}
        annotations:
          summary: All events of {{ $labels.service }} are dated in the future.
          description: >-
            The timestamps of {{ $labels.service }} are {{ $value | humanizeDuration }} ahead of
            the monitor's clock.
          runbook_url: docs/runbooks.md#ragmonitorclockahead

      # A gap is mostly found at start, before a scrape has seen its counter at zero.
      - alert: RagMonitorKafkaGap
        expr: |
          time() - max by (job, topic, reason) (
            max_over_time(rag_kafka_last_gap_timestamp_seconds[1h])
          ) < 3600
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor has lost its place in Kafka, and may have missed events.
          description: >-
            It found a gap in {{ $labels.topic }} ({{ $labels.reason }}), and resumed at the oldest
            record that is there.
          runbook_url: docs/runbooks.md#ragmonitorkafkagap

      # Over five minutes' worth of records. In a rebalance two replicas may report one partition.
      - alert: RagMonitorConsumerLag
        expr: |
          sum by (job) (max by (job, topic, partition) (rag_kafka_consumer_lag)) > 1000
          unless sum by (job) (max by (job, topic, partition) (rag_kafka_consumer_lag))
            < 300 * sum by (job) (rate(rag_events_total[5m]) or rate(rag_events_ignored_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor has fallen behind its Kafka topics.
          description: >-
            {{ $labels.job }} is {{ $value | printf "%.0f" }} records behind, so alerts will be late.
          runbook_url: docs/runbooks.md#ragmonitorconsumerlag

      - alert: RagMonitorShedding
        expr: |
          sum by (service) (increase(rag_evaluations_total{outcome="shed"}[30m]))
            / sum by (service) (increase(rag_evaluations_total[30m])) > 0.1
          and sum by (service) (increase(rag_evaluations_total{outcome="shed"}[30m])) >= 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor samples more answers of {{ $labels.service }} than it can score.
          description: >-
            {{ $value | humanizePercentage }} of the sample of {{ $labels.service }} was shed in
            the last 30 minutes.
          runbook_url: docs/runbooks.md#ragmonitorshedding

      - alert: RagMonitorScoringErrors
        expr: |
          sum by (service) (increase(rag_evaluations_total{outcome="error"}[1h]))
            / sum by (service) (increase(rag_evaluations_total[1h])) > 0.05
          and sum by (service) (increase(rag_evaluations_total{outcome="error"}[1h])) >= 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The scorer fails on many answers of {{ $labels.service }}.
          description: >-
            {{ $value | humanizePercentage }} of the sample of {{ $labels.service }} ended in an
            error in the last hour.
          runbook_url: docs/runbooks.md#ragmonitorscoringerrors

      # Over 1% of what arrives. Written with `unless`, so that it fires if nothing was ever valid.
      - alert: RagMonitorRejectingEvents
        expr: |
          sum by (job, reason) (increase(rag_events_rejected_total[30m])) >= 10
          unless sum by (job, reason) (increase(rag_events_rejected_total[30m]))
            <= on (job) group_left () 0.01 * sum by (job) (increase(rag_events_total[30m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor cannot read some of its events.
          description: >-
            {{ $value | printf "%.0f" }} records were rejected as {{ $labels.reason }} in the last
            30 minutes.
          runbook_url: docs/runbooks.md#ragmonitorrejectingevents

      - alert: RagMonitorEvictingTraces
        expr: sum by (job) (increase(rag_traces_evicted_total[30m])) >= 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor has no room to wait for the spans of its traces.
          description: >-
            {{ $value | printf "%.0f" }} traces were assembled early in the last 30 minutes, so
            their answers may have lacked contexts.
          runbook_url: docs/runbooks.md#ragmonitorevictingtraces

      - alert: RagMonitorDroppingOutput
        expr: sum by (job, output) (increase(rag_output_records_total{result="dropped"}[30m])) >= 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor cannot send on its scores or dead letters.
          description: >-
            {{ $value | printf "%.0f" }} records for {{ $labels.output }} were dropped in the last
            30 minutes.
          runbook_url: docs/runbooks.md#ragmonitordroppingoutput

      - alert: RagMonitorKafkaUnreachable
        expr: rag_kafka_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor cannot read from Kafka.
          description: "{{ $labels.instance }} has not read from Kafka for 10 minutes. Its log says why."
          runbook_url: docs/runbooks.md#ragmonitorkafkaunreachable

      - alert: RagMonitorStoreUnavailable
        expr: rag_store_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The RAG monitor cannot use its store.
          description: "{{ $labels.instance }} has stored nothing for 5 minutes. Its log says why."
          runbook_url: docs/runbooks.md#ragmonitorstoreunavailable

      - alert: RagMonitorErasurePending
        expr: max by (job) (rag_erasure_pending_seconds) > 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Erased text may still be in the files of the RAG monitor's store.
          description: An erasure has been unfinished for {{ $value | humanizeDuration }}.
          runbook_url: docs/runbooks.md#ragmonitorerasurepending

      # Replicas share these two kinds of work, so one that works is enough.
      - alert: RagMonitorScorerDown
        expr: max(rag_scorer_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica of the RAG monitor has a working scorer.
          description: Nothing has been scored for 15 minutes. Sampled answers wait in the store.
          runbook_url: docs/runbooks.md#ragmonitorscorerdown

      - alert: RagMonitorDriftTestStalled
        expr: max(rag_drift_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica of the RAG monitor is testing scores for drift.
          description: For 15 minutes no drift alert could start or end. Scores wait in the store.
          runbook_url: docs/runbooks.md#ragmonitordriftteststalled
