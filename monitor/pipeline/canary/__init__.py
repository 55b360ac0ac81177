"""Releases: sampling new ones more heavily, and judging them on what the store holds."""
