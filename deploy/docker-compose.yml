# The whole chain on one machine, with traffic that goes bad after five minutes:
#
#   docker compose -f deploy/docker-compose.yml up --build
#
# Nothing here asks for a password, so every port is published on loopback only.
name: rag-monitor

x-ours: &ours
  build: ..
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      # A client is sent on to the advertised address, which differs inside and outside the stack.
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      # Healthy means that the topic exists.
      test: >-
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --topic rag-events --partitions 3
      interval: 15s
      timeout: 30s
      retries: 10

  monitor:
    <<: *ours
    restart: unless-stopped
    command: [serve, --kafka, "kafka:19092"]
    ports: ["127.0.0.1:9724:9724"]
    environment:
      RAG_MONITOR_ALLOW_UNAUTHENTICATED: "true"
      # These four squeeze days of watching into minutes. Remove them for real traffic.
      RAG_MONITOR_SAMPLE_RATE: "1"
      RAG_MONITOR_DRIFT_BASELINE_SCORES: "150"
      RAG_MONITOR_DRIFT_PROVISIONAL_DAYS: "0"
      RAG_MONITOR_DRIFT_PERSISTENCE_SECONDS: "0"
    volumes: ["monitor:/data"]
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9724/readyz")
      interval: 10s
      timeout: 10s
      retries: 12

  traffic:
    <<: *ours
    command: [demo-traffic, --kafka, "kafka:19092"]
    healthcheck: {disable: true}
    depends_on:
      monitor: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
      - --web.external-url=http://localhost:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/rag-service-quality.json
    volumes:
      - ./compose/grafana-datasources.yml:/etc/grafana/provisioning/datasources/rag-monitor.yml:ro
      - ./compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/rag-monitor.yml:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  kafka:
  monitor:
  prometheus:
  alertmanager:
