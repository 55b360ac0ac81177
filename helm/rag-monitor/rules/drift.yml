# The monitor tests for drift and decides what deserves a page, after its own time of persistence.
# These rules only carry the verdict. Every replica exports the same gauges, hence `max`.
groups:
  - name: rag-monitor.drift
    rules:
      - record: service_signal:rag_drift_paging:max
        expr: max by (service, signal) (rag_drift_paging)
      - record: service_signal:rag_drift_ticket:max
        expr: max by (service, signal) (rag_drift_ticket)

      # `last_over_time` bridges a restart of the monitor, which would otherwise resolve the alert
      # and page a second time. The diagnosis is in annotations for a like reason: it can change
      # as evidence comes in, and an alert whose labels change is a new alert.
      - alert: RagQualityDrift
        expr: last_over_time(service_signal:rag_drift_paging:max[15m]) == 1
        labels: {severity: critical}
        annotations:
          # The same for all of a service's signals: Alertmanager gives a group a common summary
          # only if its alerts agree on it.
          summary: >-
            {{- $blamed := printf `rag_drift_incident_info{service=%q, suspect!="", cause!="mix"}` $labels.service -}}
            {{- $paging := "on (service, signal) service_signal:rag_drift_paging:max == 1" -}}
            The answers of {{ $labels.service }} have got worse.
            {{- with query (printf "group by (suspect) (%s and %s)" $blamed $paging) }} Suspect:
            {{ range $index, $each := sortByLabel "suspect" . }}{{ if $index }}, {{ end }}{{ label "suspect" $each }}{{ end }}.{{ end }}
          runbook_url: docs/runbooks.md#ragqualitydrift
          <<: &diagnosis
            description: >-
              {{- $of := printf "{service=%q, signal=%q}" $labels.service $labels.signal -}}
              {{ $labels.signal }} of {{ $labels.service }} has drifted
              {{- with query (printf "max(rag_drift_baseline%s)" $of) }} from {{ first . | value | printf "%.2f" }}{{ end }}
              {{- with query (printf "max(rag_drift_current%s)" $of) }} to {{ first . | value | printf "%.2f" }}{{ end }}
              {{- with query (printf "max(rag_drift_scores%s)" $of) }} over {{ first . | value | printf "%.0f" }} answers{{ end }}
              {{- with query (printf "max(rag_drift_onset_timestamp_seconds%s)" $of) }} since {{ (first . | value | toTime).Format "2006-01-02 15:04 MST" }}{{ end }}.
              {{- with query (printf "topk(1, rag_drift_incident_info%s)" $of) }}{{ with (first .).Labels }}
              {{- if and (eq .cause "mix") (match "^question=" .suspect) }} One badly answered question is much of the traffic.
              {{- else if eq .signal "recurring_sentence" }} One unsupported sentence recurs across unrelated questions{{ with .suspect }}, and came with {{ . }}{{ end }}.
              {{- else if eq .cause "mix" }} The traffic mix has shifted{{ with .suspect }} towards {{ . }}{{ end }}; no segment got worse.
              {{- else if .suspect }} Suspect: {{ .suspect }}.{{ end }}
              {{- if ne .stage "unknown" }} Stage: {{ .stage }}.{{ end }}
              {{- if eq .stage "corpus" }} A few documents explain it; correct or remove those that the incident names.{{ end }}
              Worst answers: {{ .url }}{{ end }}{{ end }}
            baseline: >-
              {{ with query (printf "rag_drift_baseline{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | value | printf "%.3f" }}{{ end }}
            current: >-
              {{ with query (printf "rag_drift_current{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | value | printf "%.3f" }}{{ end }}
            count: >-
              {{ with query (printf "rag_drift_scores{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | value | printf "%.0f" }}{{ end }}
            onset: >-
              {{ with query (printf "rag_drift_onset_timestamp_seconds{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ (first . | value | toTime).Format "2006-01-02T15:04:05Z" }}{{ end }}
            suspect: >-
              {{ with query (printf "rag_drift_incident_info{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | label "suspect" }}{{ end }}
            stage: >-
              {{ with query (printf "rag_drift_incident_info{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | label "stage" }}{{ end }}
            answers_url: >-
              {{ with query (printf "rag_drift_incident_info{service=%q, signal=%q}" $labels.service $labels.signal) -}}
              {{ first . | label "url" }}{{ end }}

      - alert: RagSignalDrift
        expr: last_over_time(service_signal:rag_drift_ticket:max[15m]) == 1
        labels: {severity: warning}
        annotations:
          summary: A signal of {{ $labels.service }} has moved away from its baseline.
          runbook_url: docs/runbooks.md#ragsignaldrift
          <<: *diagnosis

      - alert: RagBaselineOutgrown
        expr: max by (service, signal) (rag_drift_improved) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The service {{ $labels.service }} has stayed better than its baseline.
          description: >-
            {{ $labels.signal }} of {{ $labels.service }} has improved for good. Until that is
            accepted as the new normal, a fall back to the old level raises no alert.
          runbook_url: docs/runbooks.md#ragbaselineoutgrown

      # Only faithfulness: a service without votes rightly never learns a satisfaction baseline.
      - alert: RagBaselineIncomplete
        expr: |
          max by (service) (
            max_over_time(
              rag_drift_baseline_state{signal="faithfulness", state=~"learning|rescoring"}[15m]
            )
          ) == 1
        for: 3d
        labels: {severity: warning}
        annotations:
          summary: The service {{ $labels.service }} has no baseline, so its drift cannot be detected.
          description: >-
            {{ $labels.service }} has been without a usable faithfulness baseline for three days.
            Score more of its answers, or set a baseline from past scores.
          runbook_url: docs/runbooks.md#ragbaselineincomplete

      # A whole day, so that a quiet night does not count.
      - alert: RagDetectionSlow
        expr: max by (service) (rag_drift_expected_detection_seconds{signal="faithfulness"}) > 86400
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Too few answers of {{ $labels.service }} are scored to notice a fall within a day.
          description: >-
            At its present traffic, a fall in the faithfulness of {{ $labels.service }} would take
            about {{ $value | humanizeDuration }} to detect. Set min_per_hour, or raise sample_rate.
          runbook_url: docs/runbooks.md#ragdetectionslow
