rule_files:
  - ../../../deploy/prometheus/rules/namespaces.yml
evaluation_interval: 1m

tests:
  - name: A namespace with a monitor and no rules is named
    interval: 1m
    input_series:
      - {series: 'rag_build_info{namespace="shop"}', values: 1x40}
      - {series: 'rag_build_info{namespace="legal"}', values: 1x40}
      - {series: 'rag_build_info{instance="outside-kubernetes"}', values: 1x40}
      - {series: 'rag:rules:namespace{namespace="shop"}', values: 1x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: RagMonitorWithoutRules
        exp_alerts:
          - exp_labels: {severity: warning, namespace: legal, monitor_namespace: legal}
            exp_annotations:
              summary: A RAG monitor in another namespace has no alerting rules.
              description: >-
                Prometheus scrapes a monitor in legal, but nothing that it finds can raise an alert.
              runbook_url: docs/runbooks.md#ragmonitorwithoutrules

  - name: Rules that read every namespace leave none out
    interval: 1m
    input_series:
      - {series: 'rag_build_info{namespace="legal"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 35m, alertname: RagMonitorWithoutRules, exp_alerts: []}
