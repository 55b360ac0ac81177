{{- $own := .Values.prometheusRule }}
{{- if $own.enabled }}

{{- $here := dict "namespace" .Release.Namespace }}
{{- $isScoped := not $own.allNamespaces }}
{{- /* A series with no namespace is a record of the user's own, or from outside Kubernetes. */}}
{{- $matcher := printf "namespace=~'%s|'" .Release.Namespace }}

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
{{- if $isScoped }}
  {{- $choices = append $choices (dict "record" "rag:rules:namespace" "expr" "vector(1)") }}
  {{- range $rule := $choices }}
    {{- $_ := set $rule "labels" (merge (dict) ($rule.labels | default dict) $here) }}
  {{- end }}
{{- end }}
{{- $groups := list (dict "name" "rag-monitor.choices" "rules" $choices) }}

{{- /* The files are never given to `tpl`, so Prometheus's own templates pass through. */}}
{{- $alerts := list }}
{{- range $path, $_ := .Files.Glob "rules/*.yml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $rules := list }}
    {{- range $rule := $group.rules }}
      {{- if and $isScoped (ne $group.name "rag-monitor.namespaces") }}
        {{- $_ := set $rule "expr" (include "rag-monitor.scopedExpression" (dict "expr" $rule.expr "matcher" $matcher)) }}
        {{- range $name, $text := $rule.annotations }}
          {{- $_ := set $rule.annotations $name (include "rag-monitor.scopedAnnotation" (dict "text" $text "matcher" $matcher)) }}
        {{- end }}
      {{- end }}
      {{- if $rule.alert }}
        {{- $alerts = append $alerts $rule.alert }}
        {{- /* An AlertmanagerConfig's route matches only alerts with its namespace. */}}
        {{- $_ := set $rule "labels" (merge (dict) $rule.labels ($own.alertLabels | default dict) $here) }}
        {{- with $own.repositoryUrl }}
          {{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" .) $rule.annotations.runbook_url) }}
        {{- end }}
      {{- else if $isScoped }}
        {{- $_ := set $rule "labels" (merge (dict) ($rule.labels | default dict) $here) }}
      {{- end }}
      {{- if not (has $rule.alert $own.disabledAlerts) }}
        {{- $rules = append $rules $rule }}
      {{- end }}
    {{- end }}
    {{- $groups = append $groups (set $group "rules" $rules) }}
  {{- end }}
{{- end }}

{{- if not $alerts }}
  {{- fail "The chart's rules/ is empty. Fill it with `make dashboards`." }}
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
