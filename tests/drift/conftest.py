from tests.drift.replicas import new_replica  # noqa: F401
