"""Settings of what the signals count."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from monitor.overrides import ByServiceSettings
from monitor.signals.ignoring import IgnoredSentences, compile_pattern
from monitor.signals.own.catalog import OwnSignals
from monitor.signals.own.declarations import CheckDeclaration, Name, ScoreDeclaration, folded
from monitor.signals.registry import SIGNALS, Signal

MAX_OWN_SIGNALS = 32  # Of one service. Each has its own series, and its own drift state.

_DEFINING = ("better", "must_match", "must_not_match", "ask")


class SignalSettings(ByServiceSettings):
    ignore_sentences: list[str] = Field(
        default=[],
        description="Patterns of sentences to leave out of all scores, such as a slogan. Each is "
        "an RE2 regular expression, sought in every sentence without regard to case.",
    )
    signals: dict[Name, ScoreDeclaration | None] = Field(
        default={},
        description="Your own scores, by name, such as `judge: {better: higher, range: [1, 5]}`. "
        "The range is 0 to 1 unless given, and drift opens a ticket unless `page: true`.",
    )
    checks: dict[Name, CheckDeclaration | None] = Field(
        default={},
        description="Tests of each answer, by name: the RE2 patterns `must_match` and "
        "`must_not_match`, or a question to `ask` the judge. Each is a signal: its pass rate.",
    )

    @model_validator(mode="before")
    @classmethod
    def _know_the_services_signals(cls, values: Any) -> Any:
        """Let a general margin or threshold name a signal that only some services have."""
        blocks: Any = values.get("services") if isinstance(values, dict) else None
        for setting in ("signals", "checks") if isinstance(blocks, dict) else ():
            maps = (block.get(setting) for block in blocks.values() if isinstance(block, dict))
            names = [name for one in maps if isinstance(one, dict) for name in one]
            if names and isinstance(general := values.get(setting, {}), dict):
                blocks = {key: _completed(block, setting, general) for key, block in blocks.items()}
                values = values | {setting: general | dict.fromkeys(names) | general}
                values["services"] = blocks
        return values

    @model_validator(mode="after")
    def _own_signals_are_distinct(self) -> Self:
        names = [name for name, one in (*self.signals.items(), *self.checks.items()) if one]
        if len(names) > MAX_OWN_SIGNALS:
            raise ValueError(f"a service has at most {MAX_OWN_SIGNALS} `signals` and `checks`")
        alike = [folded(name) for name in names]
        if twice := [name for name in names if alike.count(folded(name)) > 1]:
            raise ValueError(f"`signals` and `checks` have the name `{twice[-1]}` twice")
        if self.own.questions and not (getattr(self, "judge_url", None) and self._judge_model()):
            first = next(iter(self.own.questions))
            raise ValueError(f"the check `{first}` needs `judge_url` and `judge_model`")
        return self

    @field_validator("ignore_sentences")
    @classmethod
    def _sentence_patterns_compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            compile_pattern(pattern)
        return patterns

    @cached_property
    def own(self) -> OwnSignals:
        """The signals that `signals` and `checks` declare."""
        return OwnSignals(self.signals, self.checks, self._judge_model())

    @property
    def all_signals(self) -> dict[str, Signal]:
        return SIGNALS | self.own.signals

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("own", None)
        return copy

    def _judge_model(self) -> str | None:
        return getattr(self, "judge_model", None)  # Only the whole settings have the judge's.

    def ignored_sentences(self, sketches: Sequence[str] = ()) -> IgnoredSentences:
        return IgnoredSentences(self.ignore_sentences, sketches)


def _completed(block: Any, setting: str, general: Mapping[str, Any]) -> Any:
    """A service's block, in which an entry such as `{page: true}` changes the general one."""
    if not (isinstance(block, dict) and isinstance(entries := block.get(setting), dict)):
        return block
    whole = dict(entries)
    for name, entry in entries.items():
        if isinstance(entry, dict) and entry.keys().isdisjoint(_DEFINING) and general.get(name):
            is_readable = isinstance(general[name], dict | BaseModel)
            whole[name] = dict(general[name]) | entry if is_readable else entry
    return block | {setting: whole}


def declared_in(earlier_fields: Mapping[str, Any]) -> dict[str, Signal | None]:
    """For a field's validator: each own signal, or None for one that is only another service's."""
    scores, checks = earlier_fields.get("signals", {}), earlier_fields.get("checks", {})
    return dict.fromkeys([*scores, *checks]) | OwnSignals(scores, checks).signals
