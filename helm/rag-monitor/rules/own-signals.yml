# A team's own signals drift through drift.yml. These alerts say when one is going blind.
groups:
  - name: rag-monitor.own-signals
    rules:
      - alert: RagOwnScoresUnused
        expr: sum by (service, score, reason) (increase(rag_own_scores_unused_total[30m])) >= 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some own scores of {{ $labels.service }} are not being used.
          description: >-
            {{ $value | printf "%.0f" }} scores of {{ $labels.score }} from {{ $labels.service }} went
            unused in the last 30 minutes: {{ $labels.reason }}.
          runbook_url: docs/runbooks.md#ragownscoresunused

      # Over a day, so that a judge that runs each night does not count.
      - alert: RagOwnSignalSilent
        expr: |
          service_signal:rag_signal_count:increase1d == 0
          and on (service, signal) rag_own_signal_offset
          and on (service) service_signal:rag_signal_count:increase1d{signal="error_rate"} >= 200
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: An own signal of {{ $labels.service }} gets no values, so it cannot drift.
          description: >-
            {{ $labels.service }} has had requests for a day, and no value of {{ $labels.signal }}.
          runbook_url: docs/runbooks.md#ragownsignalsilent
