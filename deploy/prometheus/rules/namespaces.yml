# Only for the Helm chart. Each release's rules read its own namespace, and record that in
# rag:rules:namespace. This group alone reads every namespace.
groups:
  - name: rag-monitor.namespaces
    rules:
      # The chart gives `namespace` the release's own, so the other one needs another label.
      - alert: RagMonitorWithoutRules
        expr: |
          label_replace(
            group by (namespace) (rag_build_info{namespace!=""}) unless on (namespace) rag:rules:namespace,
            "monitor_namespace", "$1", "namespace", "(.+)"
          )
          and on () rag:rules:namespace
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A RAG monitor in another namespace has no alerting rules.
          description: >-
            Prometheus scrapes a monitor in {{ $labels.monitor_namespace }}, but nothing that it
            finds can raise an alert.
          runbook_url: docs/runbooks.md#ragmonitorwithoutrules
