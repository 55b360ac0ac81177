"""The second act of the demo: one monitor for the two services of a company."""
