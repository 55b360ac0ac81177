"""Incidents: where an alert's link leads."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from aiohttp import web

from monitor.access.requests import grant_of
from monitor.drift.incident import Incident
from monitor.drift.views import incident_view
from monitor.errors import UserError
from monitor.pipeline.drift.baselines import Baselines
from monitor.review.incidents import details
from monitor.review.incidents.acceptances import Versions, changes_during, versions_to_accept
from monitor.review.incidents.documents import incident_documents
from monitor.review.incidents.questions import repeated_question
from monitor.review.incidents.sentences import load_sentences
from monitor.review.queue import filter_for
from monitor.signals.registry import check_signal
from monitor.store.review.incidents import incidents_after
from monitor.web.pages.inputs import parameter, read_body
from monitor.web.pages.site import PageGroup, dated, redirect
from monitor.web.parameters import allow_only

_PAGE_SIZE = 100
_WORST_ON_THE_PAGE = 10
_WORST_IN_THE_API = 20
_ANSWER_FIELDS = (
    *("id", "timestamp", "query", "answer", "outcome", "faithfulness", "answer_relevancy"),
    *("hallucination_probability", "context_relevancy", "latency_ms", "labels", "trace_id"),
    *("truncated", "empty", "scores"),
)


class IncidentPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/incidents", self.list_page),
            web.get("/incidents/{id}", self.page),
            web.post("/incidents/{id}/accept", self.accept_form),
            web.post("/incidents/{id}/undo", self.undo_form),
            web.get("/api/v1/incidents", self.list_api),
            web.get("/api/v1/incidents/{id}", self.api),
        ]

    async def list_page(self, request: web.Request) -> web.Response:
        found, last = await self._list(request)
        service = parameter(request, "service")
        return await self.site.page(
            request, "incidents.html", incidents=found, service=service, last=last
        )

    async def page(self, request: web.Request) -> web.Response:
        site, incident = self.site, await self._load(request)
        return await site.page(
            request,
            "incident.html",
            incident=incident,
            details=await site.read(details.load_details, incident, site.now()),
            worst=await site.read(details.worst_answers, incident, _WORST_ON_THE_PAGE),
            questions=await site.read(details.typical_questions, incident),
            documents=await site.read(incident_documents, incident),
            sentences=await site.read(load_sentences, incident),
            repeated=await site.read(repeated_question, incident),
            queue_filter=filter_for(incident.signal(incident.chief_signal)),
        )

    async def accept_form(self, request: web.Request) -> web.Response:
        site, incident, body = self.site, await self._load(request), await read_body(request)
        author, signal = site.author(request, body), str(body.get("signal") or "")
        seen = _read_versions(body, "firing", self._own(incident))
        versions = await site.read(
            versions_to_accept, incident, seen, signal and check_signal(signal, self._own(incident))
        )
        change = {"signals": list(versions), "author": author, "reason": body.get("reason", "")}
        await self._baselines().change(incident.service, "accept", change, versions)
        return redirect(request, f"incidents/{incident.id}#changes", author)

    async def undo_form(self, request: web.Request) -> web.Response:
        site, incident, body = self.site, await self._load(request), await read_body(request)
        author, versions = (
            site.author(request, body),
            _read_versions(body, "accepted", self._own(incident)),
        )
        if not versions:
            changes = await site.read(changes_during, incident, site.now())
            accepted = [change.versions for change in changes if change.source == "accepted"]
            if not accepted:
                raise UserError("Nothing was accepted in this incident.")
            versions = accepted[-1]
        change = {"signals": list(versions), "author": author}
        await self._baselines().change(incident.service, "undo", change, versions)
        return redirect(request, f"incidents/{incident.id}#changes", author)

    async def list_api(self, request: web.Request) -> web.Response:
        """List incidents, newest first, 100 at a time.

        - `service`: list only this service's incidents.
        - `after`: the `next` value of the previous page.
        """
        found, last = await self._list(request)
        views = [incident_view(incident, self.site.settings) for incident in found]
        return await self.site.json({"incidents": views, "next": last})

    async def api(self, request: web.Request) -> web.Response:
        """Get one incident with its diagnosis.

        The reply has the 20 `worst_answers` since the onset, each with the `count` of its repeats.
        Where they apply, it also has `typical_questions`, the `documents` at fault,
        `recurring_sentences`, and a `repeated_question` that floods the traffic.
        """
        allow_only(request)
        site, incident = self.site, await self._load(request)
        worst = await site.read(details.worst_answers, incident, _WORST_IN_THE_API)
        fields = (*_ANSWER_FIELDS, incident.signal(incident.chief_signal).sort_field, "count")
        view = incident_view(incident, site.settings)
        view["typical_questions"] = await site.read(details.typical_questions, incident)
        view["documents"] = [one.view() for one in await site.read(incident_documents, incident)]
        view["recurring_sentences"] = await site.read(load_sentences, incident)
        view["repeated_question"] = await site.read(repeated_question, incident)
        view["worst_counted_among"] = worst.counted_among
        view["worst_answers"] = [
            dated({name: answer[name] for name in fields}, "timestamp") for answer in worst.answers
        ]
        return await site.json(view)

    async def _list(self, request: web.Request) -> tuple[list[Incident], str | None]:
        """A page of them and, if there are more, the id to go on from."""
        allow_only(request, ("service", "after"))
        grant, last = grant_of(request), parameter(request, "after")
        scope = grant.narrowed(parameter(request, "service"))
        after = await self.site.read(details.load_incident, last, grant.scope) if last else None
        found = await self.site.read(incidents_after, scope, after, _PAGE_SIZE + 1)
        return found[:_PAGE_SIZE], found[_PAGE_SIZE - 1].id if len(found) > _PAGE_SIZE else None

    async def _load(self, request: web.Request) -> Incident:
        incident_id, scope = parameter(request, "id") or "", grant_of(request).scope
        return await self.site.read(details.load_incident, incident_id, scope)

    def _own(self, incident: Incident) -> set[str]:
        declared = self.site.settings.for_service(incident.service).own.signals
        return {*declared, *(name for name, alarm in incident.alarms.items() if alarm.own)}

    def _baselines(self) -> Baselines:
        return Baselines(self.site.runtime.database, self.site.settings, self.site.now)


def _read_versions(body: Mapping[str, Any], prefix: str, own: Collection[str]) -> Versions:
    """A form's hidden fields, such as `firing.faithfulness=3`."""
    versions = {}
    for name, value in body.items():
        if name.startswith(f"{prefix}."):
            if not re.fullmatch(r"[0-9]{1,9}", str(value)):
                raise UserError(f"`{name}` must be the number of a baseline's version.")
            versions[check_signal(name.partition(".")[2], own)] = int(value)
    return versions
