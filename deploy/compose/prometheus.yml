# ../prometheus/prometheus.yml, with the addresses of the compose stack.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: rag-monitor
    # The monitor's `service` label names the watched service. A target's label must not replace it.
    honor_labels: true
    static_configs:
      - targets: ["monitor:9724"]
