"""The tiers and objectives of the settings, exported for the alert rules to read."""

from collections.abc import Collection, Iterator

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from monitor.pipeline.metrics import catalog
from monitor.pipeline.metrics.collectors import GaugeRow
from monitor.pipeline.objectives import ObjectiveSettings


class ObjectiveGauges(Collector):
    """Exports only what has been set. The rules have the defaults, and users' own choices."""

    def __init__(self, settings: ObjectiveSettings, known: Collection[str]) -> None:
        """`known` is the services with traffic, and is kept up to date by its owner."""
        self._settings = settings
        self._known = known

    def collect(self) -> Iterator[Metric]:
        tiers: list[GaugeRow] = []
        objectives: list[GaugeRow] = []
        for service in sorted({*self._known, *self._settings.services}):
            own = self._settings.for_service(service)
            block = self._settings.services.get(service, {})
            if "tier" in own.model_fields_set:
                tiers.append(([service, _scope("tier" in block), own.tier], {"info": 1}))
            for signal, value in own.objectives.items():
                scope = _scope(signal in block.get("objectives", ()))
                objectives.append(([service, scope, signal], {"objective": value}))
        yield from catalog.TIER_GAUGES.families(tiers)
        yield from catalog.OBJECTIVE_GAUGES.families(objectives)


def _scope(is_in_block: bool) -> str:
    return "service" if is_in_block else "general"
