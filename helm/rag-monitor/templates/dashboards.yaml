{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
{{- $suffix := base $path | trimSuffix ".json" | replace "rag-" "dashboard-" }}
---
apiVersion: v1
kind: ConfigMap
{{ include "rag-monitor.metadata" (dict "root" $ "suffix" $suffix "labels" $.Values.dashboards.labels "annotations" $.Values.dashboards.annotations) }}
data: {{- ($.Files.Glob $path).AsConfig | nindent 2 }}
{{- else }}
{{- fail "The chart's dashboards/ is empty. Fill it with `make dashboards`." }}
{{- end }}
{{- end }}
