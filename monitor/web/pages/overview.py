"""The overview: every service's state, and one service's signals against their baselines."""

from dataclasses import asdict
from typing import Any

from aiohttp import web

from monitor.drift.signals import SIGNAL_NAMES
from monitor.drift.views import service_view
from monitor.store.overview import Overview, ServiceState, load_overview, service_states
from monitor.web.moments import read_moment
from monitor.web.pages.audits import audit_view
from monitor.web.pages.inputs import parameter
from monitor.web.pages.site import Site, dated

_DEFAULT_RANGE = "24h"


class OverviewPages:
    def __init__(self, site: Site) -> None:
        self._site = site

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self.page),
            web.get("/api/v1/services", self.list_api),
            web.get("/api/v1/services/{service:[^/]+}", self.api),
        ]

    async def page(self, request: web.Request) -> web.Response:
        states = await self._site.read(service_states, self._site.now())
        if not states:
            return await self._site.page(request, "welcome.html", address=self._address(request))
        chosen, overview = await self._load(request, states)
        return await self._site.page(
            request,
            "overview.html",
            states=states,
            chosen=chosen,
            overview=overview,
            signals=SIGNAL_NAMES,
            since=parameter(request, "since") or _DEFAULT_RANGE,
        )

    async def list_api(self, _: web.Request) -> web.Response:
        states = await self._site.read(service_states, self._site.now())
        return await self._site.json({"services": [self._state_view(state) for state in states]})

    async def api(self, request: web.Request) -> web.Response:
        states = await self._site.read(service_states, self._site.now())
        chosen, overview = await self._load(request, states)
        series = {
            name: {
                "width_seconds": one.width,
                "overall": dated(asdict(one.overall), "start"),
                "points": [dated(asdict(point), "start") for point in one.points],
            }
            for name, one in overview.trends.series.items()
        }
        return await self._site.json(
            self._state_view(chosen)
            | {"requests": overview.requests, "errors": overview.errors}
            | {"latency_seconds": overview.latency, "outcomes": overview.trends.outcomes}
            | {"scored_share": overview.scored_share, "waiting": overview.waiting, "series": series}
            | {"audit": overview.audit and audit_view(overview.audit)}
        )

    async def _load(
        self, request: web.Request, states: list[ServiceState]
    ) -> tuple[ServiceState, Overview]:
        name, now = parameter(request, "service"), self._site.now()
        chosen = next((state for state in states if name in (None, state.service)), None)
        if chosen is None:
            raise web.HTTPNotFound(
                text="That service has sent no event, or came after the first `max_services`."
            )
        since = read_moment(parameter(request, "since") or _DEFAULT_RANGE, "since", now)
        return chosen, await self._site.read(load_overview, chosen.service, since, now)

    def _state_view(self, state: ServiceState) -> dict[str, Any]:
        view = service_view(state.service, state.status, self._site.settings, self._site.now())
        return view | {"state": state.state, "progress": state.progress}

    def _address(self, request: web.Request) -> str:
        settings = self._site.settings
        is_given = "external_url" in settings.model_fields_set
        return settings.external_url if is_given else f"{request.scheme}://{request.host}"
