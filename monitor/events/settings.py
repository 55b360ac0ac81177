"""Settings of decoding, sampling and redaction."""

import re
from typing import Literal

from pydantic import ByteSize, Field, field_validator

from monitor.events.mapping import check_target
from monitor.overrides import ByServiceSettings


class EventSettings(ByServiceSettings):
    sample_rate: float = Field(
        default=0.1, ge=0, le=1, description="The share of answers that is scored."
    )
    min_per_hour: int = Field(
        default=0,
        ge=0,
        description="Raise a quiet service's sample rate to score about this many answers an "
        "hour. 0 turns it off.",
    )
    max_event_size: ByteSize = Field(
        default=ByteSize(4 * 2**20), gt=0, description="A larger event is rejected."
    )
    mapping: dict[str, str] = Field(
        default={}, description="Where your own JSON keeps each event field, as dotted paths."
    )
    type_mapping: dict[
        str, Literal["exchange", "request", "response", "feedback", "score", "ignore"]
    ] = Field(
        default={},
        description="The event type that each of your own type names stands for, or `ignore`.",
    )
    contexts_from_prompt: bool = Field(
        default=False,
        description="Where a trace has no other contexts, take the passages in the system or user "
        "message.",
    )
    rating_scale: Literal["thumbs", "stars"] = Field(
        default="thumbs", description="Whether a `rating` of 1 is a thumbs-up or one star."
    )
    redact: bool = Field(
        default=True,
        description="Replace e-mail addresses, phone and card numbers and secrets before storage.",
    )
    redact_patterns: dict[str, str] = Field(
        default={}, description="More to redact, as a map from a name to a regular expression."
    )

    @property
    def numbers_are_stars(self) -> bool:
        return self.rating_scale == "stars"

    def takes_contexts_from_prompt(self, service: str | None) -> bool:
        return self.for_service(service).contexts_from_prompt

    @field_validator("mapping")
    @classmethod
    def _targets_exist(cls, mapping: dict[str, str]) -> dict[str, str]:
        for target in mapping:
            check_target(target)
        return mapping

    @field_validator("redact_patterns")
    @classmethod
    def _patterns_compile(cls, patterns: dict[str, str]) -> dict[str, str]:
        for name, pattern in patterns.items():
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
                raise ValueError(f"the name {name!r} must be letters, digits and underscores")
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{name} is not a regular expression: {error}") from None
        return patterns
