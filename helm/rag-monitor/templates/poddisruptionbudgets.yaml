{{- if .Values.podDisruptionBudget.enabled }}
{{- range $role, $own := include "rag-monitor.roles" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "rag-monitor.metadata" (dict "root" $ "suffix" $own.suffix) }}
spec:
  maxUnavailable: {{ $.Values.podDisruptionBudget.maxUnavailable }}
  {{- /* Else a database outage, which makes every pod unready, would block drains. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "rag-monitor.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
{{- end }}
