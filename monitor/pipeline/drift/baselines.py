"""Showing and changing a store's baselines, for the API and the command line alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from monitor.drift.baselines.requests import Action, BaselineRequest
from monitor.drift.settings import DriftSettings
from monitor.drift.status import iso_time
from monitor.drift.views import service_view
from monitor.pipeline.drift.baseline_changes import BaselineChange, BaselinePlanner, make_change
from monitor.store.database import Connection, Database
from monitor.store.drift.states import changed_statuses, load_state
from monitor.store.drift.versions import baseline_history


@dataclass(frozen=True)
class Baselines:
    database: Database
    settings: DriftSettings
    clock: Callable[[], float]

    async def of_all(self) -> list[dict[str, Any]]:
        statuses = await self.database.read(changed_statuses, {})
        return [
            service_view(service, status, self.settings, self.clock())
            for service, (_, status) in sorted(statuses.items())
        ]

    async def of(self, service: str) -> dict[str, Any] | None:
        """A service's baselines with their history, or None if drift has never seen it."""
        stored = await self.database.read(load_state, service)
        if not stored.revision:
            return None
        view = service_view(service, stored.status(), self.settings, self.clock())
        versions = await self.database.read(baseline_history, service)
        history = [one | {"created_at": iso_time(one["created_at"])} for one in versions]
        return view | {"history": history}

    async def change(
        self, service: str, action: Action, body: Any, seen: Mapping[str, int] | None = None
    ) -> dict[str, Any]:
        """Run a baseline command. If it cannot be met, nothing changes: raises `UserError`.

        `seen` has the versions, by signal, that the person was looking at.
        """
        request, now = BaselineRequest.read(action, body), self.clock()
        settings = self.settings.for_service(service)

        def plan_change(connection: Connection) -> BaselineChange:
            planner = BaselinePlanner(connection, service, request, settings, now)
            return planner.plan(action, seen or {})

        plan = await self.database.read(plan_change)
        changed = await self.database.write(make_change, plan, settings, now)
        return (await self.of(service) or {}) | {"changed": changed}
