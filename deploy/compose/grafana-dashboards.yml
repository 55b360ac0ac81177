apiVersion: 1
providers:
  - name: rag-monitor
    folder: RAG
    type: file
    options:
      path: /etc/grafana/dashboards
