"""The running service's work: ingest, scoring, drift, retention and exported metrics."""
