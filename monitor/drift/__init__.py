"""Baselines, the sequential test and diagnosis, as plain functions with no I/O."""
