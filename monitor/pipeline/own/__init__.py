"""A team's own signals in the running service: taking, computing and counting their values."""
