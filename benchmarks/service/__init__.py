"""Benchmarks of the running service, on a real broker and real stores."""
