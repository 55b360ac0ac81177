"""Builds the scorer that the settings ask for. Importing this module loads nothing heavy."""

from typing import TYPE_CHECKING

from monitor.errors import UserError
from monitor.scoring.results import Scorer
from monitor.scoring.settings import ScoringSettings

if TYPE_CHECKING:
    from monitor.scoring.local import LocalScorer


def load_scorer(settings: ScoringSettings) -> Scorer:
    """Blocks while models download and load. Raises `UserError` if one cannot."""
    if settings.profile == "judge":
        raise UserError("The `judge` profile is not available. Use `balanced` or `fast`.")
    return load_local_scorer(settings)


def load_local_scorer(settings: ScoringSettings) -> "LocalScorer":
    """The `fast` scorer if that is the profile, else the `balanced` one."""
    from monitor.scoring.calibration import load_calibration
    from monitor.scoring.local import LocalScorer
    from monitor.scoring.toolkit import Toolkit

    calibration = load_calibration(settings.calibration)
    return LocalScorer(Toolkit(settings), calibration)
