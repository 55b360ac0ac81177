"""The documents at fault, and the topics that the corpus lacks."""
