"""Settings that differ by service."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

# A name belongs here once all the code that reads it goes through `for_service`.
BY_SERVICE = frozenset(
    {
        *(
            "sample_rate",
            "min_per_hour",
            "canary_extra_scores",
            "contexts_from_prompt",
            "rating_scale",
        ),
        *("redact", "redact_patterns", "keep_text", "feedback_window"),
        *("text_retention", "score_retention"),
        *("profile", "multilingual", "calibration", "context_similarity", "judge_second_opinion"),
        *("nli_model", "relevancy_model", "answering_model", "embedding_model", "word_model"),
        *("ignore_sentences", "signals", "checks"),
        *("drift_margin", "drift_margins", "drift_latency_margin", "drift_page_signals"),
        *("drift_false_pages_per_year", "drift_persistence_seconds", "drift_release_labels"),
        *("drift_baseline_scores", "drift_provisional_days"),
        *("tier", "objectives", "thresholds"),
        *("relevance_level", "max_error_rate", "regression_margin"),
        "trace_url",
    }
)


class ByServiceSettings(BaseModel):
    services: dict[str, dict[str, Any]] = Field(
        default={},
        description="Settings that differ for one service, under its name. A map is merged with "
        "the general one, where `null` takes an entry away. Any other value replaces it.",
    )

    _by_service: dict[str, Any] = PrivateAttr(default_factory=dict)

    def for_service(self, service: str | None) -> Self:
        """The settings that apply to a service. Quick enough to call for each event.

        Call it on the general settings: the result knows nothing of other services.
        """
        if service is None or service not in self.services:
            return self
        by_service = self._by_service
        if service not in by_service:
            by_service[service] = self._overridden(self.services[service])
        overridden: Self = by_service[service]
        return overridden

    def variants(self) -> list[Self]:
        """The general settings, and those of each service that has a block."""
        return [self, *map(self.for_service, self.services)]

    def overruled(self, values: Mapping[str, Any]) -> Self:
        """A copy in which these values hold for every service, whatever its block says."""
        own = {name: value for name, value in values.items() if name in BY_SERVICE}
        blocks = {service: _merged(block, own) for service, block in self.services.items()}
        return self._overridden({**values, "services": blocks})

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        copy._by_service = {}
        return copy

    def _overridden(self, overrides: Mapping[str, Any]) -> Self:
        # Only what was set is handed on, since a margin left at its default means something else.
        general = {name: getattr(self, name) for name in self.model_fields_set - {"services"}}
        values = _merged(general, overrides)
        # In these, null stays: it turns a tier's value off, or a signal that others may name.
        for name in overrides.keys() - {"thresholds", "signals", "checks"}:
            if isinstance(values[name], dict):
                values[name] = {key: one for key, one in values[name].items() if one is not None}
        return self.model_validate(values)

    @field_validator("services", mode="before")
    @classmethod
    def _read_blocks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it must be a map such as `legal: {sample_rate: 1}`")
        blocks = {}
        for key, block in given.items():
            if not (service := str(key).strip()):
                raise ValueError("a service needs a name. Events without one belong to `default`")
            if service in blocks:
                raise ValueError(f"the service `{service}` is given twice")
            blocks[service] = cls._read_block(service, {} if block is None else block)
        return blocks

    @classmethod
    def _read_block(cls, service: str, block: Any) -> dict[str, Any]:
        fields = cls.model_fields
        if not isinstance(block, dict):
            if setting_name(service) in fields:
                raise ValueError(f"`{service}` is a setting. Put it under the name of a service")
            raise ValueError(f"the service `{service}` needs settings, as in `{{sample_rate: 1}}`")
        values = {}
        for key, value in block.items():
            name = setting_name(key)
            _check_differs(service, name, fields)
            # An empty value is not given, unless the setting can be unset, as `calibration` can.
            if value is not None or (name in fields and fields[name].default is None):
                values[name] = value
        return values

    @model_validator(mode="after")
    def _blocks_are_valid(self) -> Self:
        for service in self.services:
            try:
                self.for_service(service)
            except ValidationError as error:
                raise _placed(error, "services", service) from None
        return self


def setting_name(key: object) -> str:
    """A setting's name, however a file spells it."""
    return str(key).lower().replace("-", "_")


def _check_differs(service: str, name: str, known: Collection[str]) -> None:
    if name in BY_SERVICE:
        return
    if name in known or name.removesuffix("_file") in known:
        raise ValueError(
            f"`{name}` cannot differ by service. Move it from `{service}` to the top level"
        )
    close = difflib.get_close_matches(name, BY_SERVICE, n=1)
    advice = f"Did you mean `{close[0]}`?" if close else "docs/settings.md lists them all."
    raise ValueError(f"the service `{service}` has the unknown setting `{name}`. {advice}")


def _merged(general: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(general)
    for name, value in own.items():
        if isinstance(before := values.get(name), dict) and isinstance(value, dict):
            # Its own entries come last, so that they also win over another name for the same one.
            value = {key: one for key, one in before.items() if key not in value} | value
        values[name] = value
    return values


def _placed(error: ValidationError, *place: str) -> ValidationError:
    """The first problem again, as found at this place among the settings."""
    problem = error.errors()[0]
    cause = ValueError(problem["msg"].removeprefix("Value error, "))
    where = (*place, *problem["loc"])
    return ValidationError.from_exception_data(
        error.title, [{"type": "value_error", "loc": where, "input": None, "ctx": {"error": cause}}]
    )
