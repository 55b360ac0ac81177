from tests.pipeline.drift.replicas import new_replica  # noqa: F401
