{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not $.Values.postgresql.existingSecret) -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{- /* Baselines and people's labels cannot be made again, so they outlive the release. */}}
{{ include "rag-monitor.metadata" (dict "root" $ "annotations" (dict "helm.sh/resource-policy" "keep")) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .size }}
{{- end }}
{{- end }}
