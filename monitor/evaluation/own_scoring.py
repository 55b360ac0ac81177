"""The values of a team's own signals for the answers of a file."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from monitor.evaluation.settings import EvaluationSettings
from monitor.events.schema import Content
from monitor.events.scores import EvaluatorError
from monitor.signals.own.readings import Fault, Readings, explain, read_answer
from monitor.signals.own.scorers import OwnScorer, Result
from monitor.signals.registry import Signal

_NOTED_NAMES = 20


@dataclass(frozen=True, slots=True)
class OwnInput:
    settings: EvaluationSettings  # Its service's.
    content: Content | None  # None for a request that failed.
    scores: Mapping[str, Any] | None


class OwnScoring:
    """Reads the scores that rows have, makes the checks, and runs the scorers and the judge."""

    def __init__(self, settings: EvaluationSettings, wanted: set[str] | None = None) -> None:
        """With `wanted`, the other signals' scorers and questions are spared."""
        self._settings = settings
        self._wanted = wanted
        self._scorer = cache(OwnScorer)
        self._unused: Counter[tuple[str, Fault]] = Counter()
        self._causes: dict[str, str] = {}  # Of each signal's first failure.

    def measure(self, answers: Sequence[OwnInput]) -> list[Readings]:
        found: list[Readings] = []
        asked: list[tuple[Readings, Signal, tuple[str, Content]]] = []
        for one in answers:
            own, content = one.settings.own, one.content
            answer = content.answer if content else None
            found.append(readings := read_answer(own, one.scores or {}, answer))
            if content is None or answer is None:
                continue
            for name in self._wanted_of(own.scorers):
                [result] = self._scorer(own.scorers[name]).score([content])
                self._add(readings, own.signals[name], result)
            asked += [
                (readings, own.signals[name], (own.questions[name], content))
                for name in self._wanted_of(own.questions)
            ]
        if asked:
            results = self._ask([question for _, _, question in asked])
            for (readings, signal, _), result in zip(asked, results, strict=True):
                self._add(readings, signal, result)
        for readings in found:
            self._unused.update(readings.faults.items())
        return found

    @property
    def unusable(self) -> Counter[str]:
        """By name, how many values could not be used."""
        return sum((Counter({name: count}) for (name, _), count in self._unused.items()), Counter())

    def notes(self) -> Iterator[str]:
        for (name, fault), count in self._unused.most_common(_NOTED_NAMES):
            finding, fix = explain(name, fault, count)
            cause = self._causes.get(name) if fault is Fault.FAILED else None
            yield f"{finding} The first time, {cause}." if cause else f"{finding} {fix}"

    def _wanted_of(self, names: Mapping[str, str]) -> list[str]:
        return [name for name in names if self._wanted is None or name in self._wanted]

    def _add(self, readings: Readings, signal: Signal, result: Result) -> None:
        readings.values.pop(signal.name, None)  # One from an earlier run must not hide a failure.
        readings.add(signal, result)
        if isinstance(result, EvaluatorError):
            self._causes.setdefault(signal.name, str(result))

    def _ask(self, questions: list[tuple[str, Content]]) -> list[Result]:
        from monitor.signals.own.questions import ask_judge  # aiohttp is slow to import.

        return asyncio.run(ask_judge(self._judge, questions))

    @cached_property
    def _judge(self) -> Any:
        from monitor.scoring.judge.client import Endpoint

        return Endpoint(self._settings.with_judge_share())
