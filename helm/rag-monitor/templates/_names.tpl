{{- define "rag-monitor.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* 55 characters leave room for the longest suffix of a Service's name, "-metrics". */}}
{{- define "rag-monitor.fullname" -}}
{{- $name := include "rag-monitor.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $full | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "rag-monitor.selector" -}}
app.kubernetes.io/name: {{ include "rag-monitor.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rag-monitor.labels" -}}
{{ include "rag-monitor.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 }}
{{- end }}

{{/* Takes a dict of root and, optionally, suffix, labels and annotations. */}}
{{- define "rag-monitor.metadata" -}}
metadata:
  name: {{ list (include "rag-monitor.fullname" .root) .suffix | compact | join "-" }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge (dict) (.labels | default dict) (include "rag-monitor.labels" .root | fromYaml) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "rag-monitor.tokenSecret" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "rag-monitor.fullname" .)) }}
{{- end }}

{{/* The Deployments, by the --role that each runs with. */}}
{{- define "rag-monitor.roles" -}}
{{- if .Values.postgresql.existingSecret }}
ingest: {{ merge (dict "suffix" "ingest") .Values.ingest | toJson }}
score: {{ merge (dict "suffix" "score") .Values.score | toJson }}
{{- else }}
all: {{ dict "replicaCount" .Values.replicaCount "resources" .Values.resources "autoscaling" dict | toJson }}
{{- end }}
{{- end }}
