"""The scorer of each service, all in one process."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Self

from monitor.errors import UserError
from monitor.events.schema import Content
from monitor.overrides import BY_SERVICE
from monitor.scoring.results import Score, Scorer
from monitor.scoring.settings import ScoringSettings

# Like `load_scorer`. It is given `beside` from the second scorer on.
Loader = Callable[..., Scorer]

_CHOICES = sorted(BY_SERVICE & ScoringSettings.model_fields.keys())


def scorer_choice(settings: ScoringSettings) -> tuple[object, ...]:
    """What two services must have in common to have the same scorer."""
    return tuple(getattr(settings, name) for name in _CHOICES)


def distinct_scorers(settings: ScoringSettings) -> list[list[str | None]]:
    """The services that have each scorer. None, first of all, stands for those without a block."""
    groups = defaultdict(list)
    for service in (None, *settings.services):
        groups[scorer_choice(settings.for_service(service))].append(service)
    return list(groups.values())


class ServiceScorers:
    """Loads each distinct scorer once, when it is first needed. They share their models."""

    def __init__(self, settings: ScoringSettings, load: Loader) -> None:
        self._settings = settings
        self._load = load
        self._loaded: dict[tuple[object, ...], Scorer] = {}

    @classmethod
    def loaded(cls, settings: ScoringSettings, load: Loader) -> Self:
        """With every scorer ready. Raises `UserError` if one cannot load."""
        scorers = cls(settings, load)
        scorers.fingerprints()
        return scorers

    def of(self, service: str | None) -> Scorer:
        own = self._settings.for_service(service)
        choice = scorer_choice(own)
        if choice not in self._loaded:
            shared = {"beside": list(self._loaded.values())} if self._loaded else {}
            try:
                self._loaded[choice] = self._load(own, **shared)
            except UserError as error:
                if choice == scorer_choice(self._settings):
                    raise
                raise UserError(f"The scorer of the service `{service}`: {error}") from None
        return self._loaded[choice]

    def fingerprints(self) -> dict[str | None, str]:
        """By service, and under None for those without a block."""
        return {name: self.of(name).fingerprint for name in (None, *self._settings.services)}

    def score(self, answers: Sequence[Content], services: Sequence[str]) -> list[Score]:
        """Score each answer with the scorer of its service, and keep their order."""
        scorers = {service: self.of(service) for service in dict.fromkeys(services)}
        places = defaultdict(list)
        for place, service in enumerate(services):
            places[id(scorers[service])].append(place)
        scores: dict[int, Score] = {}
        for own in places.values():
            found = scorers[services[own[0]]].score([answers[place] for place in own])
            scores.update(zip(own, found, strict=True))
        return [scores[place] for place in range(len(answers))]
