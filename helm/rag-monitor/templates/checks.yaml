{{- /* Renders nothing. It refuses values that would lose data, leak a secret or do nothing. */}}
{{- $values := .Values }}
{{- $settings := $values.settings | default dict }}
{{- $usePostgres := "Name a Secret with a PostgreSQL URL in postgresql.existingSecret" }}

{{- if not $values.postgresql.existingSecret }}
  {{- if or (gt (int $values.replicaCount) 1) (gt (int $values.score.replicaCount) 1) (gt (int $values.ingest.replicaCount) 1) }}
    {{- fail (printf "SQLite allows one replica. %s, then set ingest.replicaCount and score.replicaCount." $usePostgres) }}
  {{- end }}
  {{- if or $values.ingest.autoscaling.enabled $values.score.autoscaling.enabled }}
    {{- fail (printf "SQLite allows one replica, so it cannot autoscale. %s." $usePostgres) }}
  {{- end }}
{{- else if ne (int $values.replicaCount) 1 }}
  {{- fail "With PostgreSQL, set ingest.replicaCount and score.replicaCount in place of replicaCount." }}
{{- end }}

{{- range $name := concat (keys $settings) (keys ($values.secretSettings | default dict)) }}
  {{- if has $name (list "store" "store_file") }}
    {{- fail (printf "The chart sets `store`. %s, or leave it for SQLite." $usePostgres) }}
  {{- else if has $name (list "host" "port" "role") }}
    {{- fail (printf "The chart sets `%s`. Remove it from your values." $name) }}
  {{- end }}
{{- end }}
{{- range $name := keys $settings }}
  {{- if regexMatch "_(token|password|secret|api_key|headers)$" $name }}
    {{- fail (printf "settings.%s would put a secret in a ConfigMap. Use secretSettings.%s: {secretName: ..., key: ...}." $name $name) }}
  {{- end }}
{{- end }}

{{- range kindIs "slice" $settings.tokens | ternary $settings.tokens (compact (list $settings.tokens)) }}
  {{- if not (and (kindIs "map" .) (or .token_file (get . "token-file")) (not .token)) }}
    {{- fail "settings.tokens would put a secret in a ConfigMap, unless each entry has only a token_file. Use tokens.named." }}
  {{- end }}
{{- end }}
{{- if and ($values.secretSettings).tokens (or $values.tokens.named $settings.tokens) }}
  {{- fail "secretSettings.tokens would replace tokens.named and settings.tokens. Keep all the entries in one place." }}
{{- end }}

{{- range $role := list "ingest" "score" }}
  {{- with (get $values $role).autoscaling }}
    {{- if .enabled }}
      {{- if not $values.keda.prometheusUrl }}
        {{- fail "Autoscaling reads from Prometheus. Set keda.prometheusUrl." }}
      {{- else if not (or .query $values.serviceMonitor.enabled) }}
        {{- fail (printf "Set serviceMonitor.enabled, or give %s.autoscaling.query for your own scrape job." $role) }}
      {{- else if gt (int .minReplicas) (int .maxReplicas) }}
        {{- fail (printf "%s.autoscaling.minReplicas is above maxReplicas." $role) }}
      {{- else if and (eq $role "ingest") (not (or .query $settings.kafka)) }}
        {{- fail "Ingest scales on Kafka lag. Set settings.kafka, or give ingest.autoscaling.query." }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and $values.ingress.enabled (not $values.ingress.host) }}
  {{- fail "An Ingress needs ingress.host." }}
{{- end }}
