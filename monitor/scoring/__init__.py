"""Scores for one answer: its claims, their evidence, faithfulness and relevancy."""
