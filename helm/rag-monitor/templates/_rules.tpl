{{/*
A rule's expression, as if Prometheus scraped only this namespace. Takes `expr` and `matcher`.

Recorded series carry the namespace, so that releases do not overwrite each other's. They lose it
when they are read, since the rules match them with sums that have none.
*/}}
{{- define "rag-monitor.scopedExpression" -}}
{{- $metric := `(^|[^\w:"])((?:\w+:)?rag[_:][\w:]+|up)\b` }}
{{- $recorded := `\w+:[\w:]+\{[^}]*\}` }}
{{- $readOfRecorded := printf `\w+\(\s*%s\[[^\]]+\]\s*\)|%s` $recorded $recorded }}
{{- $scoped := regexReplaceAll $metric .expr (printf "${1}${2}{%s}" .matcher) }}
{{- $scoped = replace (printf "{%s}{" .matcher) (printf "{%s, " .matcher) $scoped }}
{{- regexReplaceAll $readOfRecorded $scoped "max without (namespace) (${0})" }}
{{- end }}

{{/* The same for the queries in an annotation. Takes `text` and `matcher`. */}}
{{- define "rag-monitor.scopedAnnotation" -}}
{{- $scoped := replace "{service=%q" (printf "{%s, service=%%q" .matcher) .text }}
{{- regexReplaceAll `(\w+:rag_[\w:]+) ` $scoped (printf "${1}{%s} " .matcher) }}
{{- end }}
