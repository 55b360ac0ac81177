"""A production monitor for RAG systems."""

__version__ = "0.2.0"
