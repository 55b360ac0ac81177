{{- $own := .Values.prometheusRule }}
{{- if $own.enabled }}

{{- $choices := list }}
{{- range $service, $wanted := merge (dict "" (pick $own "tier" "objectives")) ($own.services | default dict) }}
  {{- $labels := empty $service | ternary dict (dict "service" $service) }}
  {{- with $wanted.tier }}
    {{- $choices = append $choices (dict "record" "rag:tier:choice" "labels" (merge (dict "tier" .) $labels) "expr" "vector(1)") }}
  {{- end }}
  {{- range $signal, $value := $wanted.objectives }}
    {{- $choices = append $choices (dict "record" "rag:objective:override" "labels" (merge (dict "signal" $signal) $labels) "expr" (printf "vector(%v)" $value)) }}
  {{- end }}
{{- end }}
{{- $groups := list (dict "name" "rag-monitor.choices" "rules" $choices) }}

{{- /* The files are never given to `tpl`, so Prometheus's own templates pass through. */}}
{{- $alerts := list }}
{{- range $path, $_ := .Files.Glob "rules/*.yml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $rules := list }}
    {{- range $rule := $group.rules }}
      {{- if $rule.alert }}
        {{- $alerts = append $alerts $rule.alert }}
        {{- $_ := set $rule "labels" (merge (dict) $rule.labels ($own.alertLabels | default dict)) }}
        {{- with $own.repositoryUrl }}
          {{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" .) $rule.annotations.runbook_url) }}
        {{- end }}
      {{- end }}
      {{- if not (has $rule.alert $own.disabledAlerts) }}
        {{- $rules = append $rules $rule }}
      {{- end }}
    {{- end }}
    {{- $groups = append $groups (set $group "rules" $rules) }}
  {{- end }}
{{- end }}

{{- if not $alerts }}
  {{- fail "The chart's rules/ is empty. It is a symbolic link: check out with core.symlinks=true." }}
{{- end }}
{{- range $own.disabledAlerts }}
  {{- if not (has . $alerts) }}
    {{- fail (printf "prometheusRule.disabledAlerts names %s, which is no alert. docs/alerts.md lists them." .) }}
  {{- end }}
{{- end -}}

apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "rag-monitor.metadata" (dict "root" . "labels" $own.additionalLabels) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
