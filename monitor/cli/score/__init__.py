"""What `rag-monitor score` does."""
