# A watched service against fixed objectives (objectives.yml).
#
# A mean of sampled scores wobbles, so it counts as under a floor only when it is two standard
# errors under. Scores in 0..k with mean m have a variance of at most m * (k - m), which is used
# here: with 100 scores, a floor of 0.85 is broken by 0.76 and not by 0.80.
groups:
  - name: rag-monitor.service
    rules:
      - alert: RagQualityBelowFloor
        expr: |
          service_signal:rag_signal:mean1d{signal=~"faithfulness|answer_relevancy"}
          and service_signal:rag_signal_count:increase1d >= 30
          and service_signal:rag_signal:mean1d + 2 * sqrt(
            service_signal:rag_signal:mean1d * (1 - service_signal:rag_signal:mean1d)
            / service_signal:rag_signal_count:increase1d
          ) < service_signal:rag_objective:value
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The quality of {{ $labels.service }} is under the floor of its tier.
          description: >-
            {{ $labels.signal }} of {{ $labels.service }} averaged {{ $value | printf "%.2f" }}
            over the last day, clearly under its objective.
          runbook_url: docs/runbooks.md#ragqualitybelowfloor

      # Catches what drift cannot: a service that was already bad when its baseline was learned.
      # The hour is for busy services and the day for quiet ones.
      - alert: RagFaithfulnessRedFlag
        expr: |
          (
            service_signal:rag_signal:mean1h{signal="faithfulness"}
            and service_signal:rag_signal_count:increase1h >= 30
            and service_signal:rag_signal:mean1h + 2 * sqrt(
              service_signal:rag_signal:mean1h * (1 - service_signal:rag_signal:mean1h)
              / service_signal:rag_signal_count:increase1h
            ) < 0.75
          ) or (
            service_signal:rag_signal:mean1d{signal="faithfulness"}
            and service_signal:rag_signal_count:increase1d >= 30
            and service_signal:rag_signal:mean1d + 2 * sqrt(
              service_signal:rag_signal:mean1d * (1 - service_signal:rag_signal:mean1d)
              / service_signal:rag_signal_count:increase1d
            ) < 0.75
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the claims of {{ $labels.service }} lack support.
          description: >-
            Faithfulness of {{ $labels.service }} is {{ $value | printf "%.2f" }}. Under 0.75 is a
            red flag at any baseline.
          runbook_url: docs/runbooks.md#ragfaithfulnessredflag

      # The scorer's own false flags can pass any ceiling, so this reads the rate that an audit has
      # corrected, at the low end of its interval. An audit speaks for 30 days.
      - alert: RagHallucinationRateHigh
        expr: |
          max by (service) (rag_audit_hallucination_low_ratio)
            > on (service) service_signal:rag_objective:value{signal="hallucination_rate"}
          and time() - max by (service) (rag_audit_timestamp_seconds) < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An audit found more hallucinations in {{ $labels.service }} than its tier allows.
          description: >-
            By its latest audit, at least {{ $value | humanizePercentage }} of the answers of
            {{ $labels.service }} have an unsupported claim.
          runbook_url: docs/runbooks.md#raghallucinationratehigh

      - alert: RagSatisfactionLow
        expr: |
          service_signal:rag_signal:mean1d{signal="satisfaction"}
          and service_signal:rag_signal_count:increase1d >= 50
          and service_signal:rag_signal:mean1d + 2 * sqrt(
            service_signal:rag_signal:mean1d * (5 - service_signal:rag_signal:mean1d)
            / service_signal:rag_signal_count:increase1d
          ) < service_signal:rag_objective:value
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The users of {{ $labels.service }} are not satisfied.
          description: >-
            Satisfaction with {{ $labels.service }} was {{ $value | printf "%.1f" }} out of 5 over
            the last day, clearly under its objective.
          runbook_url: docs/runbooks.md#ragsatisfactionlow

      # The short window ends the alert soon after the trouble does.
      - alert: RagLatencyHigh
        expr: |
          service_signal:rag_request_duration_seconds:quantile30m > service_signal:rag_objective:value
          unless on (service, signal) (
            service_stage_signal:rag_request_duration_seconds:quantile5m{stage="total"}
            <= on (service, signal) service_signal:rag_objective:value
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The service {{ $labels.service }} is slower than its objective.
          description: >-
            {{ $labels.signal }} of {{ $labels.service }} was {{ $value | printf "%.1f" }} s over
            the last 30 minutes.
          runbook_url: docs/runbooks.md#raglatencyhigh

      # At 14.4 times the allowed rate, an hour spends 2% of a 30-day error budget. The cap keeps
      # the alert possible under a lax objective, where that product would pass 100%.
      - alert: RagErrorsSurging
        expr: |
          service_signal:rag_signal:mean1h{signal="error_rate"}
            > clamp_max(14.4 * service_signal:rag_objective:value, 0.9)
          and service_signal:rag_signal:mean1h * service_signal:rag_signal_count:increase1h >= 20
          unless service_signal:rag_signal:mean5m
            <= clamp_max(14.4 * service_signal:rag_objective:value, 0.9)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Many requests to {{ $labels.service }} are failing.
          description: >-
            {{ $value | humanizePercentage }} of the requests to {{ $labels.service }} failed in
            the last hour, and they are still failing.
          runbook_url: docs/runbooks.md#ragerrorssurging

      # At 3 times the allowed rate, a day spends 10% of that budget.
      - alert: RagErrorsElevated
        expr: |
          service_signal:rag_signal:mean1d{signal="error_rate"} > 3 * service_signal:rag_objective:value
          and service_signal:rag_signal:mean1d * service_signal:rag_signal_count:increase1d >= 20
          unless service_signal:rag_signal:mean1h <= service_signal:rag_objective:value
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The service {{ $labels.service }} is spending its error budget too fast.
          description: >-
            {{ $value | humanizePercentage }} of the requests to {{ $labels.service }} failed in
            the last day.
          runbook_url: docs/runbooks.md#ragerrorselevated
