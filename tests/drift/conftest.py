import numpy as np
import pytest

from tests.drift.replicas import new_replica  # noqa: F401


@pytest.fixture
def random():
    return np.random.default_rng(0)
