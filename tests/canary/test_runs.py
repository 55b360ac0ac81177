import numpy as np

from monitor.canary.runs import present_run
from monitor.durations import DAY


def test_a_small_canary_on_a_quiet_service_is_never_taken_to_have_left():
    random = np.random.default_rng(0)
    for _ in range(50):
        everyone = np.sort(random.random(3000)) * 7 * DAY
        is_own = (random.random(600) < 0.05).repeat(5)
        assert present_run(everyone[is_own], everyone, turns=5) == (0, False)


def test_the_latest_of_several_returns_begins_the_run():
    everyone = np.arange(20_000.0)
    own = np.concatenate([np.arange(start, start + 2000.0, 10) for start in (0, 6000, 12_000)])
    assert present_run(own, everyone[:14_000], turns=1) == (400, False)
    assert present_run(own, everyone, turns=1) == (400, True)
