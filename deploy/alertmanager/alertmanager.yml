# An example to start from, or to merge into your own. Replace the two webhooks with your pager and
# your ticket queue.
route:
  receiver: tickets
  group_by: [alertname, namespace, service]
  group_wait: 5m
  group_interval: 30m
  repeat_interval: 2d
  routes:
    # One incident moves several signals. Grouped by service, they make one page, and a
    # signal that joins later updates that page.
    - matchers: ['severity="critical"']
      receiver: pager
      group_by: [namespace, service]
      group_wait: 30s
      group_interval: 10m
      repeat_interval: 4h
    - matchers: ['severity="info"']
      receiver: tickets
      repeat_interval: 5d

inhibit_rules:
  # Whoever was paged needs no tickets for other symptoms of the same fall.
  - source_matchers: ['alertname="RagQualityDrift"']
    target_matchers:
      - alertname=~"RagSignalDrift|RagQualityBelowFloor|RagFaithfulnessRedFlag|RagSatisfactionLow"
    equal: [namespace, service]
  - source_matchers: ['alertname="RagFaithfulnessRedFlag"']
    target_matchers: ['alertname="RagQualityBelowFloor"']
    equal: [namespace, service, signal]
  - source_matchers: ['alertname="RagErrorsSurging"']
    target_matchers: ['alertname="RagErrorsElevated"']
    equal: [namespace, service]
  # A broken part of the monitor explains the symptoms that follow from it.
  - source_matchers:
      - alertname=~"RagMonitorDown|RagMonitorKafkaUnreachable|RagMonitorStoreUnavailable"
    target_matchers: ['alertname=~"RagMonitorNoEvents|RagMonitorNoScores|RagMonitorConsumerLag"']
    equal: [namespace]
  - source_matchers: ['alertname="RagMonitorScorerDown"']
    target_matchers: ['alertname=~"RagMonitorNoScores|RagMonitorShedding"']
    equal: [namespace]

receivers:
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/pages
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/tickets
