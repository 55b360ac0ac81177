"""A team's own scores and checks in the rows of a file."""

from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from monitor.drift.observations import Observation
from monitor.events.fields import read_failed, read_id
from monitor.events.scores import read_scores
from monitor.signals.own.readings import Fault, explain, read_answer
from monitor.signals.settings import SignalSettings

_REMEMBERED_ANSWERS = 50_000
_NOTED_NAMES = 20


@dataclass(slots=True)
class _Answer:
    first: Observation | None = None  # Its own row, once that has come.
    counted: set[str] = field(default_factory=set)


class OwnRecords:
    """Adds each row's own levels to its observation. A `score` row gets its answer's labels."""

    def __init__(self, settings: SignalSettings) -> None:
        self._settings = settings
        self._answers: OrderedDict[tuple[str, str], _Answer] = OrderedDict()
        self._unused: Counter[tuple[str, Fault]] = Counter()

    def add_to(self, observation: Observation, service: str, record: Mapping[str, Any]) -> None:
        """Raises `BadEventError`."""
        if "scores" not in record and "answer" not in record:
            return
        own, text = self._settings.for_service(service).own, record.get("answer")
        has_answer = type(text) is str and not read_failed(record.get("error"))
        readings = read_answer(own, read_scores(record.get("scores")), text if has_answer else None)
        self._unused.update(readings.faults.items())
        values = readings.values
        if own and (event_id := read_id(record.get("id"), "id")):
            answer = self._answer(service, event_id)
            if str(record.get("type")).strip().lower() != "score":
                answer.first = observation
            else:
                values = {name: one for name, one in values.items() if name not in answer.counted}
                if first := answer.first:
                    observation.segments, observation.session_id = first.segments, first.session_id
                    observation.question = first.question
            answer.counted.update(values)
        observation.levels |= {name: own.signals[name].level(one) for name, one in values.items()}

    def notes(self) -> Iterator[str]:
        for (name, fault), count in self._unused.most_common(_NOTED_NAMES):
            yield " ".join(explain(name, fault, count))

    def _answer(self, service: str, event_id: str) -> _Answer:
        if len(self._answers) > _REMEMBERED_ANSWERS:
            self._answers.popitem(last=False)
        return self._answers.setdefault((service, event_id), _Answer())
