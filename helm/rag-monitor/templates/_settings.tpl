{{/* The settings file: what the user wrote, over what follows from the other values. */}}
{{- define "rag-monitor.settings" -}}
{{- $settings := dict "host" "0.0.0.0" "port" 9724 }}

{{- if not (or .Values.postgresql.existingSecret .Values.persistence.existingClaim) }}
  {{- $size := .Values.persistence.size }}
  {{- $unit := get (dict "Mi" 1 "Gi" 1024 "Ti" 1048576 "M" 0.953 "G" 953 "T" 953674) (regexFind "[A-Za-z]+" $size) }}
  {{- $mebibytes := mulf (regexFind "[0-9.]+" $size) $unit | int64 }}
  {{- $_ := set $settings "max_store_size" (printf "%dMiB" (div (mul $mebibytes 2) 3)) }}
{{- end }}

{{- with .Values.ingress }}
  {{- if .enabled }}
    {{- $scheme := empty .tlsSecret | ternary "http" "https" }}
    {{- $_ := set $settings "external_url" (printf "%s://%s%s" $scheme .host .path | trimSuffix "/") }}
  {{- end }}
{{- end }}

{{- with .Values.kafkaSecrets.user }}
  {{- if and .existingSecret (eq .authentication "tls") }}
    {{- $_ := set $settings "kafka_cert_file" "/etc/rag-monitor/kafka-user/user.crt" }}
    {{- $_ := set $settings "kafka_key_file" "/etc/rag-monitor/kafka-user/user.key" }}
  {{- else if .existingSecret }}
    {{- $_ := set $settings "kafka_sasl_mechanism" (upper .authentication) }}
    {{- $_ := set $settings "kafka_username" (.username | default .existingSecret) }}
  {{- end }}
{{- end }}
{{- if .Values.kafkaSecrets.clusterCa.existingSecret }}
  {{- $_ := set $settings "kafka_ca_file" "/etc/rag-monitor/kafka-ca/ca.crt" }}
{{- end }}

{{- $settings = mergeOverwrite $settings (.Values.settings | default dict) }}
{{- range $index, $entry := .Values.tokens.named }}
  {{- $token := set (omit $entry "secretName" "key") "token_file" (printf "/etc/rag-monitor/tokens/%d" $index) }}
  {{- $_ := set $settings "tokens" (append ($settings.tokens | default list) $token) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* Every secret setting, as a map from its name to a secretName and a key. */}}
{{- define "rag-monitor.secretSettings" -}}
{{- $secrets := dict }}
{{- range $kind := list "api" "ingest" "metrics" }}
  {{- if get $.Values.tokens $kind }}
    {{- $source := dict "secretName" (include "rag-monitor.tokenSecret" $) "key" (printf "%s-token" $kind) }}
    {{- $_ := set $secrets (printf "%s_token" $kind) $source }}
  {{- end }}
{{- end }}
{{- with .Values.postgresql }}
  {{- if .existingSecret }}
    {{- $_ := set $secrets "store" (dict "secretName" .existingSecret "key" .key) }}
  {{- end }}
{{- end }}
{{- with .Values.kafkaSecrets.user }}
  {{- if and .existingSecret (ne .authentication "tls") }}
    {{- $_ := set $secrets "kafka_password" (dict "secretName" .existingSecret "key" .passwordKey) }}
  {{- end }}
{{- end }}
{{- mergeOverwrite $secrets (.Values.secretSettings | default dict) | toYaml }}
{{- end }}
