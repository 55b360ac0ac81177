"""Canaries on traffic whose requests go together, put to the whole of the product's judging."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from benchmarks.canary.traffic import SETTINGS, SIGNALS
from monitor.canary.judging import Evidence, judge
from monitor.canary.series import Series
from monitor.durations import HOUR

POLLS = np.geomspace(60, 3000, 16).astype(int)


@dataclass(frozen=True)
class Traffic:
    share: float = 0.3
    turns: int = 1  # Of a session. Half of the chance of a flaw is the session's.
    questions: int | None = None  # Asked by Zipf's law. Half of the chance is the question's.
    flood: float = 0  # The share of the canary's requests that are one question, answered alike.
    ramps: bool = False  # The share goes from 5% to 50%, as the service gets worse for everyone.
    shed: float = 1  # The chance of being scored in every other hour.


def trial(service, canary, traffic, random):
    """The verdict at each poll."""
    count = int(POLLS[-1] / traffic.share * 1.6 / traffic.shed**0.5)
    times = np.arange(count) * 6 * HOUR / count
    sessions = np.arange(count) // traffic.turns
    is_late = times > HOUR
    share = np.where(is_late, 0.5, 0.05) if traffic.ramps else traffic.share
    is_canary = random.random(count)[sessions] < share
    questions, common = np.arange(count), random.normal(size=count)[sessions]
    if traffic.questions:
        popularity = 1 / np.arange(1, traffic.questions + 1)
        questions = random.choice(traffic.questions, count, p=popularity / popularity.sum())
        common = random.normal(size=traffic.questions)[questions]
    luck = ndtr((common + random.normal(size=count)) / 2**0.5)
    if traffic.ramps:
        luck = np.where(is_late, luck / 2.5, luck)
    own, other = (one.draw(random, count, luck) for one in (canary, service))
    levels = {name: np.where(is_canary, own[name], other[name]) for name in SIGNALS}
    is_flood = is_canary & (random.random(count) < traffic.flood)
    questions[is_flood] = -1
    for level in levels.values():
        level[is_flood] = level[is_flood][:1]
    inclusion = np.where(times // HOUR % 2, traffic.shed, 1.0)
    is_kept = random.random(count) < inclusion
    series = {
        name: Series(level, times, 1 / inclusion, sessions, questions)
        for name, level in levels.items()
    }

    given, earlier = [], "wait"
    for end in np.searchsorted(np.cumsum(is_canary & is_kept), POLLS):
        evidence = []
        for name, whole in series.items():
            is_seen = is_kept & (np.arange(count) <= end) & ~np.isnan(whole.levels)
            sides = whole.select(is_seen & is_canary), whole.select(is_seen & ~is_canary)
            evidence.append(Evidence(SIGNALS[name], *sides, is_concurrent=True))
        given.append(judge(evidence, SETTINGS, earlier).verdict)
        earlier = earlier if given[-1] == "wait" else given[-1]
    return given
