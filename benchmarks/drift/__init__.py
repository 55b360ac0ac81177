"""The seeded simulation behind docs/methods.md. Run it with `python -m benchmarks.drift`."""
