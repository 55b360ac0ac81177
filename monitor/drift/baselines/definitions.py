"""Following a team's own signals as they are declared, changed and removed."""

from collections.abc import Mapping

from monitor.drift.baselines.baseline import Baseline
from monitor.drift.baselines.changes import install
from monitor.drift.detection.watch_state import WatchState
from monitor.drift.state import DriftState
from monitor.signals.registry import Signal


def adopt(state: DriftState, own: Mapping[str, Signal], now: float | None) -> list[str]:
    """Watch these own signals, and no others. Gives those whose alarm, if any, is ended by it.

    A removed signal keeps its baseline, and a changed one puts it aside, so that rolling back the
    settings loses nothing.
    """
    removed = [name for name in state.own if name not in own]
    state.own = dict(own)
    for name in removed:
        state.own_sessions.pop(name, None)
        if watch := state.watches.get(name):
            watch.restart(watch.baseline)
    changed = [
        name
        for name, signal in own.items()
        if state.definitions.get(name) not in (None, signal.field)
    ]
    for name in changed:
        if name in state.watches:
            _redefine(state, own[name], now)
    state.definitions |= {name: signal.field for name, signal in own.items()}
    return removed + changed


def _redefine(state: DriftState, signal: Signal, now: float | None) -> None:
    name, old = signal.name, state.watches[signal.name].baseline
    definition, baseline = state.set_aside.get(name, ("", old))
    reason = "The signal's earlier definition is back."
    if definition != signal.field:
        baseline, reason = Baseline(), "The signal's definition changed."
    if old.is_usable:
        state.set_aside[name] = (state.definitions[name], old)
    state.watches[name] = WatchState(baseline=old)  # Its trend and its days are void too.
    install(state, name, baseline, "learned", None, reason, now)
