{{- range $role, $own := include "rag-monitor.roles" . | fromYaml }}
{{- $component := dict "app.kubernetes.io/component" $role }}
{{- $selector := merge (include "rag-monitor.selector" $ | fromYaml) $component }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "rag-monitor.metadata" (dict "root" $ "suffix" $own.suffix "labels" $component) }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ int $own.replicaCount }}
  {{- end }}
  strategy:
    {{- if eq $role "all" }}
    {{- /* The old pod must let go of the volume first. */}}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $selector ($.Values.podLabels | default dict) (include "rag-monitor.labels" $ | fromYaml) | toYaml | nindent 8 }}
      annotations:
        {{- $checksum := dict "checksum/config" (include "rag-monitor.settings" $ | sha256sum) }}
        {{- merge $checksum ($.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      {{- include "rag-monitor.pod" (dict "root" $ "role" $role "resources" ($own.resources | default dict) "selector" $selector) | nindent 6 }}
{{- end }}
