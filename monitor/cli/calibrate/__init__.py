"""What `rag-monitor calibrate` does."""
