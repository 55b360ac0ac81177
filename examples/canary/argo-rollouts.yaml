# Argo Rollouts 1.8 or later holds a canary at 10% until rag-monitor has a verdict on it.
#
# The application sends its RELEASE variable with each event, as "labels": {"release": ...}.
# Add `release` to the monitor's drift_release_labels, so that a new one is sampled more heavily.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: rag-monitor
spec:
  args:
    - name: service
    - name: canary
    - name: stable
    - name: token
      valueFrom:
        secretKeyRef: {name: rag-monitor, key: api-token}
  metrics:
    - name: verdict
      interval: 1m
      # `wait` meets neither condition. After four hours of it, the rollout pauses for a person.
      count: 240
      inconclusiveLimit: 240
      successCondition: result == "promote"
      consecutiveSuccessLimit: 1
      failureCondition: result == "rollback"
      failureLimit: 0
      provider:
        web:
          url: "http://rag-monitor.monitoring.svc:9724/api/v1/services/{{args.service}}/canary?label=release&value={{args.canary}}&against={{args.stable}}"
          headers:
            - {key: Authorization, value: "Bearer {{args.token}}"}
          jsonPath: "{$.verdict}"
          timeoutSeconds: 30
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  replicas: 10
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: registry.example.com/shop:2.0
          env:
            - name: RELEASE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['rollouts-pod-template-hash']"}
  strategy:
    canary:
      steps:
        - setWeight: 10
        - analysis:
            templates:
              - templateName: rag-monitor
            args:
              - {name: service, value: shop}
              - {name: canary, valueFrom: {podTemplateHashValue: Latest}}
              - {name: stable, valueFrom: {podTemplateHashValue: Stable}}
