"""A team's own scorers, which its packages offer as entry points."""

from collections.abc import Callable, Sequence
from importlib.metadata import EntryPoint, entry_points
from numbers import Real
from typing import Any

import numpy as np
import structlog

from monitor.errors import UserError, format_frames
from monitor.events.schema import Content
from monitor.events.scores import EvaluatorError
from monitor.phrasing import listed

log = structlog.get_logger(__name__)

GROUP = "rag_monitor.scorers"

Result = float | bool | EvaluatorError | None  # None where it has nothing to say of an answer.


def find_scorer(name: str) -> EntryPoint:
    """Raises `UserError`. Nothing of the package is imported yet."""
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        others = f"These are: {listed(sorted(installed.names))}." if installed else "None is."
        raise UserError(
            f"The scorer `{name}` is not installed. {others} Install the package that has it as "
            f"an entry point in the group `{GROUP}`."
        )
    return installed[name]


class OwnScorer:
    """Calls the function of an entry point. A class is instantiated once, to load its model."""

    def __init__(self, name: str) -> None:
        self.fingerprint = name
        self._logged: set[type] = set()
        entry_point = find_scorer(name)
        try:
            loaded = entry_point.load()
            self._call: Callable[..., Any] = loaded() if isinstance(loaded, type) else loaded
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise UserError(f"The scorer `{name}` could not load ({cause}).") from None

    def score(self, answers: Sequence[Content]) -> list[Result]:
        return [self._score(answer) for answer in answers]

    def _score(self, content: Content) -> Result:
        contexts = [context.text for context in content.contexts]
        try:
            value = self._call(query=content.query or "", answer=content.answer, contexts=contexts)
            if isinstance(value, Real | np.bool_):
                return bool(value) if isinstance(value, bool | np.bool_) else float(value)
        except (Exception, SystemExit) as error:
            # Only the type and the frames, since a message may quote the user's text.
            if type(error) not in self._logged:
                self._logged.add(type(error))
                log.error("An own scorer raised an exception.", exception=format_frames(error))
            return EvaluatorError(f"it raised {type(error).__name__}")
        return None if value is None else EvaluatorError(f"it gave a {type(value).__name__}")
