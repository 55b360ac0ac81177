"""One module per command. Each has a `register(app)`, and imports heavy parts only when run."""
