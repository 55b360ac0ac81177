"""The release drill of docs/methods.md. Run it with `python -m benchmarks.drill DATA_FOLDER`."""
