"""The setting that holds a service to objectives of its own."""

from typing import Any

from pydantic import Field, field_validator

from monitor.durations import parse_duration
from monitor.evaluation.metrics.catalog import metric_named
from monitor.evaluation.settings import EvaluationSettings, read_level

_SILENCE = "silence_seconds"
# Those of deploy/prometheus/rules/objectives.yml, which has each tier's values.
OBJECTIVES = {
    "faithfulness": "The lowest mean share of an answer's claims that its contexts support.",
    "answer_relevancy": "The lowest mean score of how far answers address their questions.",
    "hallucination_rate": "The highest share of answers with an unsupported claim, as an audit "
    "finds it.",
    "satisfaction": "The lowest share of thumbs-up votes, on a scale from 0 to 5.",
    "latency_p50": "The highest median latency, in seconds.",
    "latency_p95": "The highest 95th percentile of latency, in seconds.",
    "latency_p99": "The highest 99th percentile of latency, in seconds.",
    "error_rate": "The share of requests that may fail. Alerts fire at multiples of it.",
    _SILENCE: "The longest time without an event, in seconds.",
}


class ObjectiveSettings(EvaluationSettings):
    objectives: dict[str, float] = Field(
        default={},
        description="What the alert rules hold a service to in place of its tier's values, such as "
        "`latency_p99=10s`.",
    )

    @field_validator("objectives", mode="before")
    @classmethod
    def _objectives_fit_their_signals(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: _read_objective(name, value) for name, value in given.items()}


def _read_objective(name: str, value: Any) -> float:
    if name not in OBJECTIVES:
        raise ValueError(f"{name!r} is not one of {', '.join(OBJECTIVES)}")
    level = (
        parse_duration(str(value)) if name == _SILENCE else read_level(metric_named(name), value)
    )
    if level is None:
        raise ValueError(f"{name} needs a value. To be rid of its alert, give it a lax one")
    return level
