"""Keeping a record's cost in memory bounded: measured and cut up before it is parsed."""
