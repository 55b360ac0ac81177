"""Settings of `eval`, `gate` and `compare`."""

import math
import re
from pathlib import Path
from typing import Any, Self

from pydantic import ByteSize, Field, SecretStr, ValidationInfo, field_validator

from monitor.durations import Duration, parse_duration
from monitor.errors import UserError
from monitor.evaluation.metrics.catalog import (
    Metric,
    Tier,
    is_built_in,
    metric_named,
    own_metrics,
    select,
)
from monitor.events.mapping import check_target
from monitor.events.settings import EventSettings
from monitor.scoring.settings import ScoringSettings
from monitor.signals.own.catalog import OwnSignals
from monitor.signals.own.declarations import taken_name
from monitor.signals.settings import SignalSettings

_REPLY_FIELDS = (
    "answer",
    "contexts",
    "latency_ms",
    "latency_s",
    "labels",
    "model",
    "error",
    "finish_reason",
    "scores",
)
_REPLY_ID_LISTS = ("retrieved_ids", "candidate_ids")


class EvaluationSettings(
    EventSettings, ScoringSettings, SignalSettings, use_attribute_docstrings=True
):
    tier: Tier = "customer-facing"
    """The risk tier, which gives the gate its thresholds and the alert rules their objectives."""
    thresholds: dict[str, float | None] = Field(default={})
    """Thresholds in place of the tier's, by metric. `off` takes one away."""
    relevance_level: int = Field(default=1, ge=1)
    """The lowest grade in `relevant_ids` that counts as relevant."""
    max_error_rate: float = Field(default=0.05, ge=0, le=1)
    """A gate is inconclusive if a larger share of rows could not be evaluated."""
    regression_margin: float = Field(default=0.01, ge=0, le=1)
    """The gate lets a smaller fall of a score pass, however certain it is."""
    score_cache: Path | None = None
    """The file in which offline scores are kept for reruns. Default: `rag-monitor/scores.db` in the
    user's cache folder."""
    score_cache_size: ByteSize = Field(default=ByteSize(256 * 2**20), ge=0)
    """Past this size the cache drops the scores used longest ago. 0 turns it off."""
    target_body: dict[str, Any] = Field(default={})
    """The JSON to send to `--target`, with `{query}`, `{id}` and `{history}` where they belong.
    Default: those three under their own names."""
    target_mapping: dict[str, str] = Field(default={})
    """Where a reply of `--target` keeps each field, as dotted paths."""
    target_token: SecretStr | None = Field(default=None, min_length=1)
    """A token to send to `--target`."""
    target_token_header: str = Field(default="Authorization", pattern=r"^[A-Za-z0-9_-]+$")
    """The header for `target_token`. In `Authorization` it is a bearer token."""
    target_concurrency: int = Field(default=4, ge=1, le=256)
    """Questions put to `--target` at one time."""
    target_timeout: Duration = Field(default=60, gt=0)
    """How long `--target` may take over one question."""

    @property
    def own_metrics(self) -> list[Metric]:
        """Every service's own signals, each name as it is first declared."""
        declared = [own_metrics(one.own) for one in reversed(self.variants())]
        return list({name: metric for one in declared for name, metric in one.items()}.values())

    def added_metrics(self, with_switched_off: bool) -> list[Metric]:
        """The own signals of these very settings, and the built-in metrics in `thresholds`."""
        theirs = self.signals.keys() | self.checks
        limits = {name: limit for name, limit in self.thresholds.items() if name not in theirs}
        names = (name for name, limit in limits.items() if with_switched_off or limit is not None)
        return [*select(names), *own_metrics(self.own).values()]

    @property
    def own_scorers(self) -> set[str]:
        """The entry points that any service's signals name."""
        return {name for one in self.variants() for name in one.own.scorers.values()}

    @property
    def has_judge_checks(self) -> bool:
        return any(one.own.questions for one in self.variants())

    def with_judge_share(self) -> Self:
        """The settings for the scorer or for the checks. If both ask the judge, each gets half."""
        if not (self.has_judge_checks and any(one.asks_judge for one in self.variants())):
            return self
        return self.model_copy(update={"judge_token_budget": max(1, self.judge_token_budget // 2)})

    @field_validator("signals", "checks")
    @classmethod
    def _own_names_are_no_metrics(cls, declared: dict[str, Any]) -> dict[str, Any]:
        for name in filter(is_built_in, declared):
            raise ValueError(taken_name(name))
        return declared

    @field_validator("thresholds", mode="before")
    @classmethod
    def _thresholds_fit_their_metrics(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        scores, checks = info.data.get("signals", {}), info.data.get("checks", {})
        # The range of a score that only some services have is checked with their settings.
        own = {
            name: Metric(name, "generation", "", scale=math.inf, low=-math.inf) for name in scores
        }
        own |= {name: Metric(name, "generation", "") for name in checks if name not in scores}
        own |= own_metrics(OwnSignals(scores, checks))
        try:
            metrics = [metric_named(str(name), own.values()) for name in given]
        except UserError as error:
            raise ValueError(str(error)) from None
        return {m.name: read_level(m, v) for m, v in zip(metrics, given.values(), strict=True)}

    @field_validator("target_body")
    @classmethod
    def _body_asks_the_question(cls, body: dict[str, Any]) -> dict[str, Any]:
        if body and "{query}" not in repr(body):
            raise ValueError('it must hold "{query}" where the question goes')
        return body

    @field_validator("target_mapping")
    @classmethod
    def _mapped_fields_exist(cls, mapping: dict[str, str]) -> dict[str, str]:
        for target in mapping.keys() - _REPLY_ID_LISTS:
            if target.partition(".")[0] not in _REPLY_FIELDS:
                fields = ", ".join((*_REPLY_FIELDS, *_REPLY_ID_LISTS))
                raise ValueError(f"`{target}` is not a field of a reply. They are {fields}")
            check_target(target)
        return mapping


def read_level(metric: Metric, value: Any) -> float | None:
    """A metric's value as people write it: 0.05, `5%`, `3s`, or `off` (YAML's false) for none."""
    text = str(value).strip().lower()
    if text in ("off", "none", "false"):
        return None
    if metric.quantile is not None:
        return parse_duration(text)
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-\d+)? ?%?", text):
        level, span = float(text.removesuffix("%")), metric.scale - metric.low
        level = metric.low + level / 100 * span if text.endswith("%") else level
        if metric.low <= level <= metric.scale:
            return level
    bounds = f" from {metric.low:g} to {metric.scale:g}" if math.isfinite(metric.low) else ""
    raise ValueError(f"{metric.name} takes a number{bounds}, not {value!r}")
