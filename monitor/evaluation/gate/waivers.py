"""Recorded decisions to release in spite of a known failure."""

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    PrivateAttr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from monitor.errors import UserError
from monitor.evaluation.metrics.catalog import Metric, metric_named
from monitor.evaluation.settings import read_level

_EXAMPLE = "- metric: context_recall\n  reason: The billing pages are not indexed yet."


class Waiver(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    metric: str
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    owner: str | None = None
    expires: date | None = None  # The last day on which it holds.
    limit: float | None = None  # The worst value that it covers.

    _measure: Metric = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _read_metric_and_limit(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or "metric" not in given:
            return given
        metric = metric_named(str(given["metric"]), info.context or ())
        return given | {"metric": metric.name, "limit": read_level(metric, given.get("limit"))}

    @model_validator(mode="after")
    def _keep_its_metric(self, info: ValidationInfo) -> Self:
        self._measure = metric_named(self.metric, info.context or ())
        return self

    def why_not(self, value: float | None, today: date) -> str | None:
        """Why it does not cover this value today. None if it does."""
        if self.expires and today > self.expires:
            return f"expired on {self.expires}"
        if self.limit is None:
            return None
        is_past = value is None or self._measure.is_worse(value, self.limit)
        return f"covers values only as far as {self.limit:g}" if is_past else None


def read_waivers(path: Path, own: Collection[Metric] = ()) -> list[Waiver]:
    try:
        document = yaml.safe_load(path.read_bytes()) or []
    except OSError as error:
        raise UserError(f"Cannot read the waivers {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}," if mark else ""
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise UserError(f"{path}{place} is not valid YAML: {cause}") from None
    if not isinstance(document, list):
        raise UserError(f"{path} must hold a list of waivers, such as:\n{_EXAMPLE}")
    waivers = []
    for number, entry in enumerate(document, 1):
        try:
            waivers.append(Waiver.model_validate(entry, context=own))
        except UserError as error:
            raise UserError(f"{path}, waiver {number}: {error}") from None
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f"`{part}`: " for part in problem["loc"][:1])
            cause = problem["msg"].removeprefix("Value error, ")
            raise UserError(f"{path}, waiver {number}: {field}{cause}") from None
    return waivers
