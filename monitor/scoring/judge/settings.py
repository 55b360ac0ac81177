"""Settings of the LLM judge."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, JsonValue, SecretStr, field_validator, model_validator

from monitor.durations import DAY, MINUTE, Duration

_OUR_FIELDS = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")


class JudgeSettings(BaseModel):
    judge_url: str | None = Field(
        default=None,
        description="The base URL of an OpenAI-compatible API, such as "
        "`http://localhost:11434/v1`. The judge sends questions, answers and contexts there.",
    )
    judge_model: str | None = Field(
        default=None, min_length=1, description="The model's name at `judge_url`."
    )
    judge_api_key: SecretStr | None = Field(
        default=None, description="The key for `judge_url`, sent as a bearer token."
    )
    judge_second_opinion: bool = Field(
        default=False,
        description="With a local profile, let the judge decide the claims of doubtful answers.",
    )
    judge_doubt_from: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="The lowest `hallucination_probability` that gets a second opinion.",
    )
    judge_doubt_to: float = Field(
        default=0.75,
        ge=0,
        le=1,
        description="The highest `hallucination_probability` that gets a second opinion.",
    )
    judge_concurrency: int = Field(
        default=4, ge=1, le=256, description="The most requests to the judge at one time."
    )
    judge_token_budget: int = Field(
        default=10_000_000,
        ge=1,
        description="The most tokens, sent and received, that one process spends in any "
        "`judge_budget_period`.",
    )
    judge_budget_period: Duration = Field(
        default=DAY, gt=0, description="How long spent tokens count against the budget."
    )
    judge_retries: int = Field(
        default=2,
        ge=0,
        le=10,
        description="Further tries after a timeout, a lost connection, or HTTP 408, 409, 429 "
        "or 5xx.",
    )
    judge_timeout: Duration = Field(
        default=MINUTE, gt=0, description="How long to wait for one reply of the judge."
    )
    judge_reply_tokens: int = Field(
        default=4096, ge=16, description="The longest reply of the judge, reasoning included."
    )
    judge_context_characters: int = Field(
        default=40_000,
        ge=1000,
        description="The most context text in one request. More is split over several requests.",
    )
    judge_options: dict[str, JsonValue] = Field(
        default={},
        description="More fields for each request, such as `reasoning_effort: low`. "
        "A null removes a field.",
    )

    @field_validator("judge_url")
    @classmethod
    def _check_judge_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url.strip())
            is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_web = False
        if not is_web:
            raise ValueError("it must be a URL such as http://localhost:11434/v1")
        if "@" in parts.netloc:
            raise ValueError("it must not hold a user or password; use `judge_api_key`")
        return url.strip()

    @field_validator("judge_api_key")
    @classmethod
    def _check_judge_api_key(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("a key is one line of ASCII characters")
        return SecretStr(text) if text else None

    @field_validator("judge_options")
    @classmethod
    def _check_judge_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in _OUR_FIELDS:
            if name in options:
                raise ValueError(f"`{name}` cannot be set here")
        return options

    @model_validator(mode="after")
    def _check_judge_doubt(self) -> Self:
        if self.judge_doubt_from > self.judge_doubt_to:
            raise ValueError("`judge_doubt_from` must not be above `judge_doubt_to`")
        return self
