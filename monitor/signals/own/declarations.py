"""The entries of the settings `signals` and `checks`."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from monitor.signals.own.patterns import compile_check
from monitor.signals.registry import SIGNALS

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,47}")
_SEPARATORS = re.compile(r"[\W_]+")
# The review queue's orders and the canary's verdict use these beside the names of signals.
_RESERVED = ("newest", "relevancy", "error_rate")
_LARGEST_VALUE = 1e12


def folded(name: str) -> str:
    """A name without its case and separators, since evaluators write `IntentResolution`."""
    return _SEPARATORS.sub("", name).casefold()


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a name is a letter, then up to 47 letters, digits, `_` or `-`")
    if folded(name) in map(folded, (*SIGNALS, *_RESERVED)):
        raise ValueError(taken_name(name))
    return name


def taken_name(name: str) -> str:
    return (
        f"rag-monitor uses the name `{name}` itself. Choose another, such as `own_{name}`, and "
        f"add `sent_as: {name}` if your events have it under this one"
    )


Name = Annotated[str, AfterValidator(_check_name)]
_Bound = Annotated[float, Field(ge=-_LARGEST_VALUE, le=_LARGEST_VALUE)]
_Text = Annotated[str, Field(min_length=1, max_length=2000)]


class _Declaration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    page: bool = False


class ScoreDeclaration(_Declaration):
    better: Literal["higher", "lower"]
    range: tuple[_Bound, _Bound] = (0.0, 1.0)
    stage: Literal["retrieval", "generation"] | None = None
    sent_as: _Text | None = None
    scorer: _Text | None = None  # An entry point, which computes it.

    @field_validator("range")
    @classmethod
    def _range_rises(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] >= bounds[1]:
            raise ValueError("write the lowest value and then the highest, such as [1, 5]")
        return bounds

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.scorer and self.sent_as:
            raise ValueError("a signal with a `scorer` is not sent, so it takes no `sent_as`")
        return self


class CheckDeclaration(_Declaration):
    must_match: _Text | None = None
    must_not_match: _Text | None = None
    ask: _Text | None = None  # A question for the judge, to which yes is a pass.

    @field_validator("must_match", "must_not_match")
    @classmethod
    def _pattern_compiles(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            compile_check(pattern)
        return pattern

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if bool(self.ask) == bool(self.must_match or self.must_not_match):
            raise ValueError("a check has patterns (`must_match`, `must_not_match`), or else `ask`")
        return self
