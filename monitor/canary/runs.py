"""Telling when a label's value began its present run, so that a fixed release is judged anew."""

import numpy as np

from monitor.canary.series import Floats
from monitor.durations import MINUTE

AWAY_SECONDS = 10 * MINUTE

# A value is away once this many of its sessions should have begun. By chance that is e⁻¹⁵.
_MISSED_SESSIONS = 15
_NEIGHBOURS = 50


def has_pause(own: Floats, now: float) -> bool:
    return bool((np.diff(own, append=now) >= AWAY_SECONDS).any())


def present_run(own: Floats, everyone: Floats, turns: float) -> tuple[int, bool]:
    """The index of the request that began the value's latest run, and whether it is away now.

    It was away if it paused while the service went on. A quiet night is therefore no absence.
    Both arrays are times in order, and `turns` is the mean length of its sessions.
    """
    ends = np.append(own[1:], max(own[-1], everyone.max(initial=0)))
    between = np.searchsorted(everyone, ends) - np.searchsorted(everyone, own, side="right")
    between = np.maximum(between, 0)
    is_away = False
    for index in np.flatnonzero(ends - own >= AWAY_SECONDS)[::-1]:
        before = between[max(0, index - _NEIGHBOURS) : index]
        near = np.append(before, between[index + 1 : -1][:_NEIGHBOURS])
        if not len(near) or between[index] < _MISSED_SESSIONS * turns * (1 + near.mean()):
            continue
        if index < len(own) - 1:
            return int(index) + 1, is_away
        is_away = True
    return 0, is_away
