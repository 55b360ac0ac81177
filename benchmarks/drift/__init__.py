"""The seeded simulation behind docs/drift.md. Run it with `python -m benchmarks.drift`."""
