# PostgreSQL, a Strimzi cluster with SCRAM, kube-prometheus-stack, KEDA and an Ingress.
image:
  repository: registry.example.com/rag-monitor

settings:
  kafka: events-kafka-bootstrap.kafka:9093
  topic: [rag-events]
  sample_rate: 0.1

tokens: {existingSecret: rag-monitor-tokens}
postgresql: {existingSecret: rag-monitor-db-app, key: uri}
kafkaSecrets:
  user: {existingSecret: rag-monitor, authentication: scram-sha-512}
  clusterCa: {existingSecret: events-cluster-ca-cert}

ingest:
  autoscaling: {enabled: true}
score:
  autoscaling: {enabled: true}
keda:
  prometheusUrl: http://prometheus-operated.monitoring:9090

ingress:
  enabled: true
  host: rag-monitor.example.com
  tlsSecret: rag-monitor-tls
networkPolicy:
  enabled: true
  from:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [monitoring, ingress]}

serviceMonitor:
  enabled: true
  additionalLabels: {release: kube-prometheus-stack}
prometheusRule:
  enabled: true
  additionalLabels: {release: kube-prometheus-stack}
  repositoryUrl: https://git.example.com/rag-monitor/blob/main
  alertLabels: {team: search}
  objectives: {latency_p99: 10}
  services:
    claims-assistant:
      tier: high-stakes
      objectives: {faithfulness: 0.95}
dashboards:
  enabled: true
