"""A request to change baselines, as the command line and the API both make it."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from monitor.drift.baselines.baseline import Baseline
from monitor.drift.baselines.changes import MIN_BASELINE_SCORES, baseline_from
from monitor.drift.detection.sessions import one_per_session
from monitor.drift.observations import read_record
from monitor.drift.tallies import ScoreProfile, Tally
from monitor.errors import UserError
from monitor.events.rejects import BadEventError
from monitor.events.scores import read_scores
from monitor.signals.own.readings import Readings
from monitor.signals.registry import Signal, mean_signals

Action = Literal["set", "accept", "reset", "undo"]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]


class BaselineRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    signals: list[str] = []  # Empty means all that the action applies to.
    author: Note = ""
    reason: Note = ""
    # `set` takes one of these three: score records, an `eval` report, or a range of time.
    scores: list[dict[str, Any]] | None = None
    report: dict[str, Any] | None = None
    since: str | float | None = None
    until: str | float | None = None
    provisional: bool = Field(default=False, strict=True)

    @classmethod
    def read(cls, action: Action, body: Any) -> Self:
        if not isinstance(body, dict):
            raise UserError("The request must be a JSON object.")
        try:
            request = cls.model_validate(body)
        except ValidationError as error:
            problem = error.errors()[0]
            raise UserError(f"Bad `{problem['loc'][0]}`: {problem['msg']}") from None
        sources = sum(part is not None for part in (request.scores, request.report, request.since))
        if action == "set" and (sources != 1 or (request.until and request.since is None)):
            raise UserError("Give exactly one of: scores, a report, or a time range from `since`.")
        if action != "set" and (sources or request.until or request.provisional):
            raise UserError(f"`{action}` takes only `signals`, `author` and `reason`.")
        if action == "accept" and not (request.signals and request.reason):
            raise UserError("Accepting a new normal needs the signal's name and a reason.")
        return request


def from_scores(
    records: Sequence[Mapping[str, Any]], own: Collection[Signal] = ()
) -> tuple[dict[str, Baseline], str | None]:
    """A baseline for each signal in the records, and the fingerprint of their scorer."""
    rows = []
    for index, record in enumerate(records):
        try:
            rows.append(read_record(record)[1])
        except BadEventError as error:
            raise UserError(f"Score {index}: {error}") from None
        rows[-1].levels |= _own_levels(record, own)
    fingerprints = {row.fingerprint for row in rows if row.fingerprint}
    if len(fingerprints) > 1:
        raise UserError("The scores come from more than one scorer, so they cannot be compared.")
    rows = one_per_session(part for row in rows for part in row.by_stream())
    names = (*mean_signals(), *(signal.name for signal in own))
    return {name: baseline_from(name, rows) for name in names}, next(iter(fingerprints), None)


def _own_levels(record: Mapping[str, Any], own: Collection[Signal]) -> dict[str, float]:
    scores, readings = read_scores(record.get("scores")), Readings()
    for signal in own:
        readings.add(signal, scores.get(signal.name))
    values = readings.values
    return {one.name: one.level(values[one.name]) for one in own if one.name in values}


def from_report(
    report: Mapping[str, Any], own: Collection[Signal] = ()
) -> tuple[dict[str, Baseline], str | None]:
    """A baseline for each signal in an `eval` report, and the fingerprint of its scorer."""
    metrics, fingerprint = report.get("metrics"), report.get("fingerprint")
    if not isinstance(metrics, dict) or not isinstance(fingerprint, str | None):
        raise UserError("The report must be what `rag-monitor eval --format json` writes.")
    baselines = {}
    for signal in (*mean_signals().values(), *own):
        metric = metrics.get(name := signal.name)
        if metric is None or (isinstance(metric, dict) and metric.get("value") is None):
            continue
        level = signal.level(_number(metric, name, "value", signal.scale, signal.low))
        count = int(_number(metric, name, "n", 1e12))
        widest = math.sqrt(level * (1 - level))
        has_deviation = metric.get("std") is not None
        deviation = _number(metric, name, "std", signal.span) / signal.span if has_deviation else 1
        if count >= MIN_BASELINE_SCORES:
            tally = Tally.from_moments(count, level, min(deviation, widest))
            baselines[name] = Baseline(profile=ScoreProfile(tally), warmup=None)
    return baselines, fingerprint


def _number(metric: Any, name: str, field: str, highest: float, lowest: float = 0) -> float:
    value: Any = metric.get(field) if isinstance(metric, dict) else None
    if type(value) not in (int, float) or not lowest <= value <= highest:
        wanted = f"a number from {lowest:g} to {highest:g}"
        raise UserError(f"In the report, `{name}.{field}` must be {wanted}.")
    return float(value)
