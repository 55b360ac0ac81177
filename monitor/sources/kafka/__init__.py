"""Kafka: reading events and traces from it, and writing dead letters and scores."""
