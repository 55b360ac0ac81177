"""One service's own signals, and where the values of each come from."""

import json
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from monitor.signals.own.declarations import CheckDeclaration, ScoreDeclaration, folded
from monitor.signals.own.patterns import PatternCheck
from monitor.signals.registry import Signal, Source, title_from


class OwnSignals:
    def __init__(
        self,
        scores: Mapping[str, ScoreDeclaration | None],
        checks: Mapping[str, CheckDeclaration | None],
        judge_model: str | None = None,
    ) -> None:
        """An entry that is None is switched off."""
        self.signals: dict[str, Signal] = {}
        self.patterns: dict[str, PatternCheck] = {}
        self.scorers: dict[str, str] = {}  # The name of each one's entry point.
        self.questions: dict[str, str] = {}
        self._sent: dict[str, Signal] = {}  # By the name in events, as written and folded.
        for name, score in scores.items():
            if score is not None:
                self._add_score(name, score)
        for name, check in checks.items():
            if check is not None:
                self._add_check(name, check, judge_model)

    def __bool__(self) -> bool:
        return bool(self.signals)

    def sent_as(self, name: str) -> Signal | None:
        """The signal that an event's score of this name is a value of."""
        return self._sent.get(name) or self._sent.get(folded(name))

    def check(self, answer: str) -> dict[str, bool | None]:
        """Whether the answer passes each check that has patterns. None where it was too slow."""
        if not self.patterns:
            return {}
        text = answer.encode(errors="replace")
        return {name: check.passes(text) for name, check in self.patterns.items()}

    def _add_score(self, name: str, score: ScoreDeclaration) -> None:
        self.signals[name] = signal = Signal(
            name,
            title_from(name),
            field=_key(name, score.better, score.range, score.scorer),
            source=Source.OWN,
            unit="number",
            low=score.range[0],
            scale=score.range[1],
            lower_is_better=score.better == "lower",
            pages=score.page,
            stage=score.stage,
        )
        if score.scorer:
            self.scorers[name] = score.scorer
            return
        sent = score.sent_as or name
        if other := self.sent_as(sent):
            raise ValueError(f"`{other.name}` and `{name}` would both read the score `{sent}`")
        self._sent |= {sent: signal, folded(sent): signal}

    def _add_check(self, name: str, check: CheckDeclaration, judge_model: str | None) -> None:
        meaning = (
            (check.ask, judge_model) if check.ask else (check.must_match, check.must_not_match)
        )
        self.signals[name] = Signal(
            name,
            title_from(name),
            field=_key(name, bool(check.ask), *meaning),
            source=Source.OWN,
            unit="rate",
            pages=check.page,
            stage="generation",
        )
        if check.ask:
            self.questions[name] = check.ask
        else:
            self.patterns[name] = PatternCheck(check.must_match, check.must_not_match)


def _key(name: str, *meaning: Any) -> str:
    """What its values are stored under. They compare only while their meaning stays the same."""
    return f"{name}@{blake2b(json.dumps(meaning).encode(), digest_size=4).hexdigest()}"
