# docs/deployment.md explains the choices, and helm/examples/ has a whole set-up.

# No image is published. Build one from the Dockerfile, and push it where your nodes can pull it.
image:
  repository: rag-monitor
  tag: ""  # Default: the chart's appVersion.
  digest: ""  # Wins over the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""

# Any setting of docs/settings.md that is not a secret. A change restarts the pods.
settings: {}
#  kafka: events-kafka-bootstrap.kafka:9092
#  topic: [rag-events]
#  sample_rate: 0.1
#  grpc_port: 4317  # OTLP over gRPC. The Service and the network policy get the port too.

# Secret settings, each from a key of a Secret that exists.
secretSettings: {}
#  judge_api_key: {secretName: llm, key: api-key}

tokens:
  # A Secret with the keys `api-token` and `ingest-token`. Without it the chart makes random ones.
  # Argo CD and `helm template` cannot read those back, and make new ones each time: name a Secret.
  existingSecret: ""
  # Without its token a route is refused, unless settings.allow_unauthenticated is true.
  api: true
  ingest: true
  # true closes /metrics, which names every service, with the key `metrics-token`. The
  # ServiceMonitor sends it.
  metrics: false
  # Tokens for one team, each from a key of a Secret that exists. A new value needs a restart.
  named: []
  #  - {name: legal team, services: [legal], access: review, secretName: legal, key: token}

# Secrets for Kafka. The keys are those that Strimzi writes.
kafkaSecrets:
  # A KafkaUser's Secret.
  user:
    existingSecret: ""
    # scram-sha-512, scram-sha-256 and plain read passwordKey; tls reads certKey and keyKey.
    authentication: scram-sha-512
    username: ""  # Default: the Secret's name.
    passwordKey: password
    certKey: user.crt
    keyKey: user.key
  # What signs the brokers: `<cluster>-cluster-ca-cert`. The ca.crt in the user's Secret does not.
  clusterCa:
    existingSecret: ""
    key: ca.crt

# --- With SQLite, the default: one pod does everything.

replicaCount: 1  # 0 stops it. More are refused.
# For the default models: see docs/sizing.md. The multilingual ones need more memory.
resources:
  requests: {cpu: 1, memory: 1536Mi}
  limits: {memory: 2Gi}
persistence:
  enabled: true  # If false, baselines and scores are lost with the pod.
  size: 15Gi  # The default of max_store_size becomes two thirds of this.
  storageClass: ""  # It must be a block device. SQLite's locks do not work over NFS.
  existingClaim: ""

# --- With PostgreSQL: pods that take events and serve the pages, and pods that score.

postgresql:
  existingSecret: ""  # Holds a postgresql:// URL. Naming it turns this mode on.
  key: uri

ingest:
  replicaCount: 1  # With 2 or more, a node's drain does not interrupt HTTP ingest.
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  # On Kafka lag. Replicas beyond the number of partitions read nothing.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    threshold: 20000  # Records of lag for each replica.
    query: ""  # Default: the lag as this chart's ServiceMonitor labels it.

score:
  replicaCount: 1
  # The models get a thread for each CPU of the limit, or of the request if there is no limit.
  resources:
    requests: {cpu: 1, memory: 1536Mi}
    limits: {memory: 2Gi}
  # On the backlog. Answers are shed once it reaches max_backlog, which is 5000 by default.
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 8
    threshold: 250  # Waiting answers for each replica.
    query: ""  # Default: the backlog as this chart's ServiceMonitor labels it.

# Autoscaling needs KEDA, which reads both figures from this Prometheus.
keda:
  prometheusUrl: ""
  authModes: ""  # Such as bearer or basic, with the TriggerAuthentication that is named next.
  authenticationRef: {}

# --- Network

service:
  type: ClusterIP
  port: 9724
  annotations: {}

# It also becomes the default of external_url, with which the links in alerts start.
ingress:
  enabled: false
  className: ""
  host: ""
  path: /
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  # Who may connect besides this namespace: Prometheus, the ingress controller, your applications.
  from: []
  #  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # If there are rules here, only they and DNS are allowed out.
  egress: []

# --- Prometheus Operator and Grafana

serviceMonitor:
  enabled: false
  additionalLabels: {}  # kube-prometheus-stack wants `release: <its release's name>`.
  interval: 30s  # The rules need one scrape a minute at least.
  relabelings: []
  metricRelabelings: []

# Enable it in one release for each namespace. Its alerts get the label `namespace`.
prometheusRule:
  enabled: false
  allNamespaces: false  # true covers every monitor that Prometheus scrapes. Enable no other then.
  additionalLabels: {}  # As for the ServiceMonitor.
  repositoryUrl: ""  # Goes before docs/runbooks.md: https://git.example.com/rag-monitor/blob/main
  alertLabels: {}  # Added to every alert, for routing.
  disabledAlerts: []
  # The rules follow `tier`, `objectives` and `services` under `settings`. These win over them.
  tier: ""
  objectives: {}
  services: {}

dashboards:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}

# --- Pods

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1  # Of each Deployment. A single replica never blocks a node's drain.

serviceAccount:
  create: true
  name: ""
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# The port opens after SQLite's migrations, which can take minutes on a large store.
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 120
# This depends on nothing outside the process, so an outage restarts no pod.
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
# This depends on the store alone.
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []  # Default: each Deployment's pods prefer different nodes.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
