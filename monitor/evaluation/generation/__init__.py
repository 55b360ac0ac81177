"""Drafting a golden set from documents, through the LLM of the judge."""
