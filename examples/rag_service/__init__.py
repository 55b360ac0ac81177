"""A small RAG service to try the monitor on: the help desk of a made-up maker of e-bikes."""
