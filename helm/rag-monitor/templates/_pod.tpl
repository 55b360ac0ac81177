{{/* A pod's spec. Takes a dict of root, role, resources and selector. */}}
{{- define "rag-monitor.pod" -}}
{{- $values := .root.Values }}
{{- $account := $values.serviceAccount.create | ternary (include "rag-monitor.fullname" .root) "default" -}}
serviceAccountName: {{ $values.serviceAccount.name | default $account }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- range $name := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $name }}
{{ dict $name . | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  {{- $byNode := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
  {{- $constraints := list }}
  {{- range $values.topologySpreadConstraints | default (list $byNode) }}
    {{- $constraints = append $constraints (merge (dict) . (dict "labelSelector" (.labelSelector | default (dict "matchLabels" $.selector)))) }}
  {{- end }}
  {{- toYaml $constraints | nindent 2 }}
containers:
  - name: rag-monitor
    {{- with $values.image }}
    {{- $version := empty .digest | ternary (printf ":%v" (.tag | default $.root.Chart.AppVersion)) (printf "@%s" .digest) }}
    image: {{ print .repository $version | quote }}
    imagePullPolicy: {{ .pullPolicy }}
    {{- end }}
    args: [serve, --role, {{ .role }}, --config, /etc/rag-monitor/config/settings.yaml]
    env: {{- include "rag-monitor.env" . | trim | nindent 6 }}
    ports:
      - {name: http, containerPort: 9724}
      {{- if and (ne .role "score") ($values.settings).grpc_port }}
      - {name: grpc, containerPort: {{ int $values.settings.grpc_port }}}
      {{- end }}
    {{- range $name := list "startupProbe" "livenessProbe" "readinessProbe" "securityContext" }}
    {{- with get $values $name }}
    {{- dict $name . | toYaml | nindent 4 }}
    {{- end }}
    {{- end }}
    {{- if and (eq .role "ingest") (semverCompare ">=1.30.0-0" .root.Capabilities.KubeVersion.Version) }}
    {{- /* Requests keep coming until every node has heard that the pod is leaving. */}}
    lifecycle:
      preStop:
        sleep: {seconds: 5}
    {{- end }}
    resources: {{- toYaml .resources | nindent 6 }}
    volumeMounts:
      - {name: config, mountPath: /etc/rag-monitor/config, readOnly: true}
      - {name: data, mountPath: /data}
      - {name: tmp, mountPath: /tmp}
      {{- range $name, $_ := include "rag-monitor.kafkaVolumes" .root | fromYaml }}
      - {name: {{ $name }}, mountPath: /etc/rag-monitor/{{ $name }}, readOnly: true}
      {{- end }}
      {{- if $values.tokens.named }}
      - {name: named-tokens, mountPath: /etc/rag-monitor/tokens, readOnly: true}
      {{- end }}
      {{- with $values.extraVolumeMounts }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
volumes:
  - name: config
    configMap:
      name: {{ include "rag-monitor.fullname" .root }}
  - name: data
    {{- if and (eq .role "all") (or $values.persistence.enabled $values.persistence.existingClaim) }}
    persistentVolumeClaim:
      claimName: {{ $values.persistence.existingClaim | default (include "rag-monitor.fullname" .root) }}
    {{- else }}
    emptyDir: {}
    {{- end }}
  - name: tmp
    emptyDir: {}
  {{- range $name, $secret := include "rag-monitor.kafkaVolumes" .root | fromYaml }}
  - name: {{ $name }}
    secret: {{- toYaml $secret | nindent 6 }}
  {{- end }}
  {{- with $values.tokens.named }}
  - name: named-tokens
    projected:
      sources:
        {{- range $index, $entry := . }}
        - secret:
            name: {{ quote $entry.secretName }}
            items: [{key: {{ quote $entry.key }}, path: {{ quote $index }}}]
        {{- end }}
  {{- end }}
  {{- with $values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "rag-monitor.env" -}}
{{- $values := .root.Values }}
{{- if eq .role "all" }}
- name: RAG_MONITOR_STORE
  value: /data/rag-monitor.db
{{- end }}
{{- range $name, $source := include "rag-monitor.secretSettings" .root | fromYaml }}
- name: RAG_MONITOR_{{ upper $name }}
  valueFrom:
    secretKeyRef: {name: {{ quote $source.secretName }}, key: {{ quote $source.key }}}
{{- end }}
{{- /* With no CPU limit to go by, the models would start a thread for each core of the node. */}}
{{- if and (ne .role "ingest") (.resources.requests).cpu (not (.resources.limits).cpu) (not ($values.settings).scoring_threads) }}
- name: RAG_MONITOR_SCORING_THREADS
  valueFrom:
    resourceFieldRef: {resource: requests.cpu, divisor: "1"}
{{- end }}
{{- with $values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Certificates are files and not variables, so that a renewed one arrives without a restart. */}}
{{- define "rag-monitor.kafkaVolumes" -}}
{{- with .Values.kafkaSecrets.user }}
{{- if and .existingSecret (eq .authentication "tls") }}
kafka-user:
  secretName: {{ quote .existingSecret }}
  items:
    - {key: {{ quote .certKey }}, path: user.crt}
    - {key: {{ quote .keyKey }}, path: user.key}
{{- end }}
{{- end }}
{{- with .Values.kafkaSecrets.clusterCa }}
{{- if .existingSecret }}
kafka-ca:
  secretName: {{ quote .existingSecret }}
  items:
    - {key: {{ quote .key }}, path: ca.crt}
{{- end }}
{{- end }}
{{- end }}
