"""SQL of releases: the rows that they are judged on, and their verdicts."""
