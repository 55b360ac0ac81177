# Each sidecar counts the requests that it takes, so Prometheus must scrape them all.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: rag-monitor-sidecars
  labels:
    release: kube-prometheus-stack  # Whatever your Prometheus selects.
spec:
  selector:
    matchLabels:
      rag-monitor/sidecar: "true"
  podMetricsEndpoints:
    - port: rag-monitor
      interval: 30s
      honorLabels: true
