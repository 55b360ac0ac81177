{{- with .Values.serviceMonitor }}
{{- if .enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "rag-monitor.metadata" (dict "root" $ "labels" .additionalLabels) }}
spec:
  selector:
    matchLabels:
      {{- include "rag-monitor.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .interval }}
      {{- with (include "rag-monitor.secretSettings" $ | fromYaml).metrics_token }}
      authorization:
        credentials: {name: {{ quote .secretName }}, key: {{ quote .key }}}
      {{- end }}
      {{- /* `service` names the watched service. The operator's label of that name must neither
             replace it, nor appear on the series that have none. */}}
      honorLabels: true
      relabelings: {{- prepend (.relabelings | default list) (dict "action" "labeldrop" "regex" "service") | toYaml | nindent 8 }}
      {{- with .metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
