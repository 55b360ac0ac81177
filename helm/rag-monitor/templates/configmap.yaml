apiVersion: v1
kind: ConfigMap
{{ include "rag-monitor.metadata" (dict "root" .) }}
data:
  settings.yaml: | {{- include "rag-monitor.settings" . | nindent 4 }}
