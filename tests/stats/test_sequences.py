import numpy as np
import pytest

from monitor.stats.sequences import clustered_sample, radius


def test_the_bound_holds_at_every_look_where_a_fixed_interval_does_not():
    counts = np.arange(1, 1001)
    means = np.random.default_rng(0).normal(size=(2000, 1000)).cumsum(axis=1) / counts
    crossed = (means > radius(1 / counts, 0.05, 0.2, {0.5: 1, 1: 4, 2: 1})).any(axis=1).mean()
    assert 0.03 < crossed <= 0.05
    assert (means > 1.645 / counts**0.5).any(axis=1).mean() > 0.4


def test_copies_within_a_cluster_add_nothing():
    scores = np.random.default_rng(0).random(50)
    once = clustered_sample(scores, np.ones(50), np.arange(50))
    copied = clustered_sample(scores.repeat(9), np.ones(450), np.arange(50).repeat(9))
    assert (copied.variance, copied.units) == pytest.approx((once.variance, 50))


def test_a_score_weighs_as_much_as_the_answers_it_stands_for():
    sample = clustered_sample(np.array([1.0, 0, 0]), np.array([8.0, 1, 1]), np.arange(3))
    assert (sample.mean, sample.units) == pytest.approx((0.8, 100 / 66))
