"""The documents of answers: recording them, and reading them for the pages."""
