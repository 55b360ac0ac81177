apiVersion: v2
name: rag-monitor
description: A production monitor for RAG systems, with local scoring, Prometheus metrics and drift alerts.
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.27.0-0"
keywords: [rag, monitoring, prometheus, kafka]
