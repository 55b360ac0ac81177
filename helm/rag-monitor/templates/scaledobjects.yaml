{{- $fullname := include "rag-monitor.fullname" . }}
{{- $ours := printf "{namespace=%q, job=\"%s-metrics\"}" .Release.Namespace $fullname }}
{{- /* In a rebalance two replicas may report one partition. All report the one backlog. */}}
{{- $queries := dict
  "ingest" (printf "sum(max by (topic, partition) (rag_kafka_consumer_lag%s))" $ours)
  "score" (printf "max(rag_scoring_backlog%s)" $ours)
}}
{{- range $role, $own := include "rag-monitor.roles" . | fromYaml }}
{{- with $own.autoscaling }}
{{- if .enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "rag-monitor.metadata" (dict "root" $ "suffix" $role) }}
spec:
  scaleTargetRef:
    name: {{ $fullname }}-{{ $role }}
  minReplicaCount: {{ int .minReplicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      {{- /* KEDA's own name adds a prefix, and may pass 63 characters. */}}
      name: {{ $fullname }}-{{ $role }}
      behavior:
        {{- /* A queue that is kept up with is empty, which does not show that fewer would do. */}}
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusUrl }}
        query: {{ .query | default (get $queries $role) | quote }}
        threshold: {{ int .threshold | quote }}
        {{- with $.Values.keda.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $.Values.keda.authenticationRef }}
      authenticationRef: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
