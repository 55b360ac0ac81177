"""The release page, the canary verdict under it, and the gates that Flagger calls."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from aiohttp import web

from monitor.canary.releases import CanaryQuery, read_query
from monitor.canary.report import View
from monitor.canary.wording import REFERENCES, figures
from monitor.errors import UserError
from monitor.events.moments import read_moment
from monitor.events.parsing import clean
from monitor.pipeline.canary.verdicts import Canaries
from monitor.review.overview import choose_service
from monitor.store.canary.releases import load_releases
from monitor.web.pages.inputs import parameter, read_body
from monitor.web.pages.site import PageGroup, Site
from monitor.web.parameters import allow_only

_ROUTE = "/api/v1/services/{service:[^/]+}/canary"
_PARAMETERS = ("label", "value", "against", "since")
_PLOTTED_MARGINS = 2.5  # To each side of no difference.


class ReleasePages(PageGroup):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._canaries = Canaries(site.runtime.database, site.settings, site.runtime.clock)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/releases", self.page),
            web.get(_ROUTE, self.api),
            web.post(_ROUTE + "/{gate:promote|rollback}", self.gate),
        ]

    async def api(self, request: web.Request) -> web.Response:
        """Get the canary verdict on a release: `promote`, `rollback` or `wait`.

        - `label`, `value`: the release, as in `label=prompt&value=v2`. Both are required.
        - `against`: the value to compare it with. The default is all other values of the label.
        - `since`: an age or a time from which to judge the release.

        The reply has the `verdict`, a `reason`, `seconds_left` at the present traffic, and each
        signal's `difference`, `interval`, `margin` and `count`.
        """
        allow_only(request, _PARAMETERS)
        query = self._query(parameter(request, "service"), request.query)
        return await self.site.json(await self._canaries.verdict(query))

    async def gate(self, request: web.Request) -> web.Response:
        """Answer 200 if the canary verdict is the one in the path, and 409 otherwise.

        This is for callers that go by the status alone, such as Flagger. It changes nothing. Give
        `label`, `value`, `against` and `since` in the query, or in a `metadata` object in the body.
        A caller that cannot set a header can send the token as the URL's password.
        """
        allow_only(request, _PARAMETERS)
        metadata = (await read_body(request)).get("metadata") or {}
        if not isinstance(metadata, dict):
            raise UserError("`metadata` must be an object with `label` and `value`.")
        query = self._query(parameter(request, "service"), {**request.query, **metadata})
        view = await self._canaries.verdict(query)
        is_open = view["verdict"] == request.match_info["gate"]
        reply = {name: view[name] for name in ("verdict", "reason", "seconds_left")}
        return await self.site.json(reply, HTTPStatus.OK if is_open else HTTPStatus.CONFLICT)

    async def page(self, request: web.Request) -> web.Response:
        allow_only(request, ("service", *_PARAMETERS))
        site, wanted = self.site, parameter(request, "service")
        summaries = await site.summaries(request, wanted)
        if not summaries:
            return await site.page(request, "welcome.html", address=site.address(request))
        service = choose_service(summaries, wanted).service
        releases = [one for one in await site.read(load_releases, service) if one.key.value]
        query = next((CanaryQuery(one.key) for one in releases if one.state != "known"), None)
        if parameter(request, "value"):
            query = self._query(service, request.query)
        view = query and await self._canaries.verdict(query)
        return await site.page(
            request,
            "releases.html",
            service=service,
            services=sorted(summary.service for summary in summaries),
            labels=site.settings.for_service(service).drift_release_labels,
            releases=releases,
            view=view,
            rows=view and [_row(signal) for signal in view["signals"].values()],
            command=query and self._command(request, query),
        )

    def _query(self, service: str | None, given: Mapping[str, Any]) -> CanaryQuery:
        def text(name: str) -> str | None:
            value = given.get(name)
            if not isinstance(value, str | None):
                raise UserError(f"`{name}` must be text.")
            return str(clean(value or "")).strip() or None

        query, since = read_query(service, *map(text, ("label", "value", "against"))), text("since")
        return (
            replace(query, since=read_moment(since, "since", self.site.now())) if since else query
        )

    def _command(self, request: web.Request, query: CanaryQuery) -> str:
        service, label, value = query.release
        against = ("--against", query.against) if query.against else ()
        where = ("--service", service, "--url", self.site.address(request))
        return shlex.join(("rag-monitor", "canary", f"{label}={value}", *against, *where))


def _row(signal: View) -> View:
    """A signal's line of the table. Its plot has the worse side on the left."""
    row = signal | {"figures": figures(signal), "plot": None}
    row["compared_with"] = REFERENCES.get(signal["compared_with"])
    if signal["difference"] is None:
        return row

    def place(difference: float) -> float:
        margins = difference / signal["margin"] * (1 if signal["better"] == "higher" else -1)
        return round(50 + 50 * max(-1.0, min(1.0, float(margins) / _PLOTTED_MARGINS)), 1)

    plot = {"ends": [place(end) for end in signal["interval"]], "mean": place(signal["difference"])}
    return row | {"plot": plot | {"limit": 50 - 50 / _PLOTTED_MARGINS}}
