"""The documents at fault, and the knowledge gaps."""

from dataclasses import asdict
from typing import Any

from aiohttp import web

from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.moments import read_moment
from monitor.review import NotFoundError
from monitor.review.documents.gaps import KnowledgeGaps, find_gaps
from monitor.review.documents.ranking import DocumentRanking, SuspectDocument, rank_documents
from monitor.review.overview import choose_service
from monitor.store.documents.reading import Period
from monitor.web.pages.inputs import moment, parameter
from monitor.web.pages.site import PageGroup, dated
from monitor.web.parameters import allow_only

_DEFAULT_RANGE = "7d"


class DocumentPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/documents", self.page),
            web.get("/api/v1/services/{service:[^/]+}/documents", self.api),
        ]

    async def page(self, request: web.Request) -> web.Response:
        allow_only(request, ("service", "since", "until"))
        services = await self.site.services(request)
        if not services:
            return await self.site.page(request, "welcome.html", address=self.site.address(request))
        period = self._period(request, services)
        ranking, gaps = await self._load(period)
        summaries = await self.site.summaries(request, period.service)
        status = choose_service(summaries, period.service).status
        is_blamed = any(one.alarm and one.alarm.documents for one in status.signals.values())
        return await self.site.page(
            request,
            "documents.html",
            incident=status.incident if is_blamed else None,
            service=period.service,
            services=services,
            since=parameter(request, "since") or _DEFAULT_RANGE,
            until=parameter(request, "until"),
            ranking=ranking,
            gaps=gaps,
        )

    async def api(self, request: web.Request) -> web.Response:
        """List the documents behind unsupported claims and thumbs-down votes, and the corpus's
        gaps.

        - `since`, `until`: the range, as ages or times. The default is the last 7 days.

        `documents` has the most suspect first, and is empty for a healthy corpus. `gaps` lists the
        topics whose sampled questions were refused or had no relevant context.
        """
        allow_only(request, ("since", "until"))
        period = self._period(request, await self.site.services(request))
        ranking, gaps = await self._load(period)
        measures = ranking.measures.items()
        return await self.site.json(
            {
                "service": period.service,
                "since": format_time(period.since),
                "until": format_time(period.until),
                "documents": [_view(suspect) for suspect in ranking.suspects],
                **{name: dated(asdict(one), "read_since") for name, one in measures},
                "gaps": gaps.topics,
                "unanswered": {"count": gaps.count, "read": gaps.read, "rate": gaps.rate},
            }
        )

    def _period(self, request: web.Request, services: list[str]) -> Period:
        service, now = parameter(request, "service") or next(iter(services), ""), self.site.now()
        if service not in services:
            raise NotFoundError(
                "That service has sent no event, or came after the first `max_services`."
            )
        since = read_moment(parameter(request, "since") or _DEFAULT_RANGE, "since", now)
        until = moment(request, "until", now) or now
        if until < since:
            raise UserError("`until` must not be before `since`.")
        return Period(service, since, until)

    async def _load(self, period: Period) -> tuple[DocumentRanking, KnowledgeGaps]:
        labels = self.site.settings.for_service(period.service).drift_release_labels
        ranking = await self.site.read(rank_documents, period, labels)
        return ranking, await self.site.read(find_gaps, period)


def _view(suspect: SuspectDocument) -> dict[str, Any]:
    return asdict(suspect.document) | {
        "reasons": suspect.reasons,
        **{name: dated(asdict(rate), "since") for name, rate in suspect.rates.items()},
        "evidence": round(suspect.evidence, 1),
        "inseparable_from": [other.id for other in suspect.inseparable_from],
        "last_failed_at": format_time(suspect.last_failed_at),
        "examples": suspect.examples,
    }
