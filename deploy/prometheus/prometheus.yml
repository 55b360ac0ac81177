# Scrapes one monitor on this machine, and sends its alerts to an Alertmanager on this machine.
# For links from graphs to traces, start Prometheus with --enable-feature=exemplar-storage.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: rag-monitor
    # The monitor's `service` label names the watched service. A target's label must not replace it.
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9724"]
