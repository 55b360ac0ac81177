"""The overview: every service's state, and one service's signals against their baselines."""

from dataclasses import asdict
from typing import Any

from aiohttp import web

from monitor.drift.baselines.changes import MIN_BASELINE_SCORES
from monitor.drift.baselines.notices import notices
from monitor.drift.views import service_view
from monitor.durations import format_time
from monitor.events.moments import read_moment
from monitor.events.traces.outcomes import describe_outcomes, trace_faults
from monitor.pipeline.skew import describe_skew
from monitor.review.overview import (
    ServiceSummary,
    can_end_learning,
    choose_service,
    load_overview,
)
from monitor.review.own_signals import unused_notices
from monitor.review.trends import load_headlines
from monitor.review.window import load_window
from monitor.signals.registry import overview_signals
from monitor.store.events.own_scores import unused_scores
from monitor.web.pages.audits import audit_view
from monitor.web.pages.inputs import parameter
from monitor.web.pages.site import PageGroup, dated
from monitor.web.parameters import allow_only

_DEFAULT_RANGE = "24h"


class OverviewPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self.page),
            web.get("/api/v1/services", self.list_api),
            web.get("/api/v1/services/{service:[^/]+}", self.api),
        ]

    async def page(self, request: web.Request) -> web.Response:
        allow_only(request, ("service", "since"))
        site, now = self.site, self.site.now()
        summaries = await site.summaries(request, parameter(request, "service"))
        if not summaries:
            return await site.page(request, "welcome.html", address=site.address(request))
        chosen = choose_service(summaries, parameter(request, "service"))
        service, since = chosen.service, parameter(request, "since") or _DEFAULT_RANGE
        start = read_moment(since, "since", now)
        window = await site.read(load_window, start, now, now)
        own = site.settings.for_service(service).own.signals
        overview = await site.read(load_overview, service, window, now, own)
        unused = await site.read(unused_notices, service, now)
        headlines = {service: {name: one.overall for name, one in overview.trends.series.items()}}
        if others := [summary.service for summary in summaries if summary is not chosen]:
            headlines |= await site.read(load_headlines, others, window.since, now, window.excess)
        set_command = None
        if chosen.is_learning and await site.read(can_end_learning, service, start, now):
            words = ("set", "--since", since, "--provisional")
            set_command = site.baseline_command(request, service, *words)
        faults = trace_faults(
            overview.latest_traces, site.settings.takes_contexts_from_prompt(service)
        )
        skews = [describe_skew(service, chosen.skew, now)] if chosen.skew else []
        return await site.page(
            request,
            "overview.html",
            summaries=summaries,
            chosen=chosen,
            overview=overview,
            notices=[
                *notices(chosen.status),
                *(" ".join(fault) for fault in (*skews, *faults)),
                *unused,
            ],
            traces=overview.traces and describe_outcomes(overview.traces),
            since=since,
            columns=overview_signals(),
            headlines=headlines,
            set_command=set_command,
            min_scores=MIN_BASELINE_SCORES,
        )

    async def list_api(self, request: web.Request) -> web.Response:
        """List every service with its `state`, baselines and the drift test's current values."""
        allow_only(request)
        summaries = await self.site.summaries(request, None)
        return await self.site.json({"services": [self._view(one) for one in summaries]})

    async def api(self, request: web.Request) -> web.Response:
        """Get one service's state and baselines, and its figures over a range of time.

        - `since`: the start of the range, as an age or a time. The default is `24h`.

        The reply adds each signal's `series`, `latency_seconds` by stage, the counts of `outcomes`,
        the counts of trace results under `traces`, and the latest `audit`. Its own `since` and
        `until` give the range that they cover.
        """
        allow_only(request, ("since",))
        site, now = self.site, self.site.now()
        summaries = await site.summaries(request, parameter(request, "service"))
        chosen = choose_service(summaries, parameter(request, "service"))
        start = read_moment(parameter(request, "since") or _DEFAULT_RANGE, "since", now)
        window = await site.read(load_window, start, now, now)
        own = site.settings.for_service(chosen.service).own.signals
        overview = await site.read(load_overview, chosen.service, window, now, own)
        unused = await site.read(unused_scores, chosen.service, now)
        series = {
            name: {
                "width_seconds": one.width,
                "overall": dated(asdict(one.overall), "start"),
                "points": [dated(asdict(point), "start") for point in one.points],
            }
            for name, one in overview.trends.series.items()
        }
        return await site.json(
            self._view(chosen)
            | {"since": format_time(window.since), "until": format_time(window.until)}
            | {"requests": overview.requests, "errors": overview.errors}
            | {"latency_seconds": overview.latency, "outcomes": overview.trends.outcomes}
            | {"scored_share": overview.scored_share, "waiting": overview.waiting, "series": series}
            | {
                "unused_scores": [
                    {"name": name, "reason": why, "count": n} for (name, why), n in unused.items()
                ]
            }
            | {"audit": overview.audit and audit_view(overview.audit)}
            | {"traces": {outcome.value: count for outcome, count in overview.traces.items()}}
        )

    def _view(self, summary: ServiceSummary) -> dict[str, Any]:
        view = service_view(summary.service, summary.status, self.site.settings, self.site.now())
        skew = summary.skew and {
            "seconds": summary.skew.age,
            "events": summary.skew.count,
            "catching_up": summary.skew.is_catching_up(self.site.now()),
        }
        return view | {"state": summary.state, "progress": summary.progress, "skew": skew}
