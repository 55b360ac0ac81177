{{- if and (not .Values.tokens.existingSecret) (or .Values.tokens.api .Values.tokens.ingest .Values.tokens.metrics) }}
{{- /* An upgrade keeps the tokens that clients already have. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "rag-monitor.tokenSecret" .)).data | default dict -}}
apiVersion: v1
kind: Secret
{{ include "rag-monitor.metadata" (dict "root" . "suffix" "tokens") }}
type: Opaque
data:
  {{- range list "api-token" "ingest-token" "metrics-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
