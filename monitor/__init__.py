"""A production monitor for RAG systems."""

__version__ = "0.1.0"
