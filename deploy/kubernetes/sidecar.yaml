# An application with the monitor as a native sidecar (Kubernetes 1.29 or later). The sidecar only
# takes events. Install the chart on the same PostgreSQL for the scoring and the pages.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rag-app
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: rag-app}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rag-app
        rag-monitor/sidecar: "true"
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # It has no probes, on purpose. A startup probe would hold back the application, a readiness
        # probe would count toward the pod's, and a liveness probe's restart makes the pod unready.
        - name: rag-monitor
          image: registry.example.com/rag-monitor:0.2.0
          restartPolicy: Always
          # The pod is unready too while a sidecar that exited waits for its restart. So the shell
          # stays, whatever happens to the monitor, and passes on the signal to stop.
          command:
            - sh
            - -c
            - |
              trap 'kill $! 2>/dev/null; wait; exit 0' TERM INT
              while true; do
                rag-monitor "$@" & wait $!
                sleep 5 & wait $!
              done
            - sh
          args: [serve, --role, ingest]
          env:
            # Never the image's SQLite file: a store for each pod would split the baselines.
            - {name: RAG_MONITOR_STORE, value: ""}
            - {name: RAG_MONITOR_STORE_FILE, value: /etc/rag-monitor/store}
            - {name: RAG_MONITOR_INGEST_TOKEN_FILE, value: /etc/rag-monitor/ingest-token}
            # For Prometheus. The pages stay closed here, since there is no api_token.
            - {name: RAG_MONITOR_HOST, value: 0.0.0.0}
            # Repeat the chart's settings, but for Kafka and scoring. Every replica samples,
            # redacts, deletes old data and exports the links for alerts by its own.
            - {name: RAG_MONITOR_EXTERNAL_URL, value: "https://rag-monitor.example.com"}
            - {name: RAG_MONITOR_SAMPLE_RATE, value: "0.1"}
          ports:
            - {name: rag-monitor, containerPort: 9724}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: rag-monitor-secrets, mountPath: /etc/rag-monitor, readOnly: true}
            - {name: rag-monitor-tmp, mountPath: /tmp}
      containers:
        # It sends with monitor.client.Monitor("http://127.0.0.1:9724"), which reads this token.
        - name: app
          image: registry.example.com/rag-app:1.0.0
          env:
            - name: RAG_MONITOR_INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: rag-monitor-tokens, key: ingest-token, optional: true}
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        # Optional, because a pod does not start while a Secret that it requires is missing.
        - name: rag-monitor-secrets
          projected:
            sources:
              - secret:
                  name: rag-monitor-db-app
                  items: [{key: uri, path: store}]
                  optional: true
              - secret:
                  name: rag-monitor-tokens
                  items: [{key: ingest-token, path: ingest-token}]
                  optional: true
        - name: rag-monitor-tmp
          emptyDir: {}
