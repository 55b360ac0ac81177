"""Splitting a golden set where its services are evaluated by different settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from monitor.evaluation.golden import GoldenRow
from monitor.evaluation.saved import SavedRun
from monitor.evaluation.settings import EvaluationSettings
from monitor.overrides import BY_SERVICE
from monitor.phrasing import listed

# These matter only to live traffic, or have had their effect when the rows have been read.
_NO_PART_IN_A_REPORT = {
    *("sample_rate", "min_per_hour", "redact", "redact_patterns", "objectives"),
    *("contexts_from_prompt", "rating_scale", "context_similarity"),
}


@dataclass(frozen=True)
class Part:
    """Rows that get one report: they have one scorer, one tier and one set of thresholds."""

    source: str
    settings: EvaluationSettings
    rows: list[GoldenRow]


def split_by_settings(
    source: str, rows: Sequence[GoldenRow], settings: EvaluationSettings
) -> list[Part]:
    names = sorted(BY_SERVICE & EvaluationSettings.model_fields.keys() - _NO_PART_IN_A_REPORT)
    groups: dict[str, list[str]] = {}
    for service in dict.fromkeys(row.service for row in rows):
        own = settings.for_service(service)
        groups.setdefault(repr([getattr(own, name) for name in names]), []).append(service)
    parts = []
    for services in groups.values():
        name = source if len(groups) == 1 else f"{source} ({listed(services, 3)})"
        members = set(services)
        own_rows = [row for row in rows if row.service in members]
        parts.append(Part(name, settings.for_service(services[0]), own_rows))
    return parts


def earlier_run_of(part: Part, runs: Sequence[SavedRun], is_whole: bool) -> SavedRun:
    """The earlier run to compare a part with. `is_whole` says that there is no other part."""
    services = {row.service for row in part.rows}
    run = max(runs, key=lambda run: sum(row.service in services for row in run.rows))
    if is_whole:
        return run
    return run.model_copy(update={"rows": [row for row in run.rows if row.service in services]})
