"""Builds the scorer that the settings ask for. Importing this module loads nothing heavy."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from monitor.scoring.models.threads import cpu_limit
from monitor.scoring.results import Scorer
from monitor.scoring.settings import ScoringSettings

if TYPE_CHECKING:
    from monitor.scoring.local import LocalScorer

_MOST_WORKERS = 8  # Each takes memory, and a pod with no CPU limit sees all of its node's cores.


def load_scorer(
    settings: ScoringSettings, time_limit: float | None = None, beside: Sequence[Scorer] = ()
) -> Scorer:
    """Blocks while models download and load. Raises `UserError` if one cannot.

    A scorer that waits for an LLM ends each batch within `time_limit` seconds. It shares its
    models and the judge's budget with the scorers `beside` it, which are other services'.
    """
    if settings.asks_judge:
        from monitor.scoring.judge.scorer import load_judge

        return load_judge(settings, partial(load_local_scorer, beside=beside), time_limit, beside)
    return load_local_scorer(settings, beside)


def load_local_scorer(settings: ScoringSettings, beside: Sequence[Scorer] = ()) -> "LocalScorer":
    """The scorer of the profile. For `judge`, that is the `balanced` one."""
    from monitor.scoring.calibration.files import load_calibration
    from monitor.scoring.local import LocalScorer
    from monitor.scoring.models.toolkit import Toolkit
    from monitor.scoring.parallel import ParallelScorer

    calibration = load_calibration(settings.calibration)
    workers = settings.scoring_threads or min(cpu_limit(), _MOST_WORKERS)
    shared = getattr(beside[0], "toolkit", None) if beside else None
    toolkit = shared.with_settings(settings) if isinstance(shared, Toolkit) else Toolkit(settings)
    # Each set of workers takes memory, so only the first `fast` scorer has one.
    has_workers = any(isinstance(other, ParallelScorer) for other in beside)
    if settings.profile == "fast" and workers > 1 and not has_workers:
        return ParallelScorer(toolkit, calibration, workers)
    return LocalScorer(toolkit, calibration)
