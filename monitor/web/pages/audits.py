"""Audits: labelling a random draw without seeing the scores, and the true rate that it gives."""

from dataclasses import asdict
from typing import Any

from aiohttp import web

from monitor.access.requests import grant_of
from monitor.errors import UserError
from monitor.events.moments import read_moment
from monitor.events.schema import Content
from monitor.review import audits
from monitor.review.answers import own_label
from monitor.stats.audit import MIN_LABELS
from monitor.stats.intervals import wilson
from monitor.store.review.audits import Audit, latest_audits, save_audit
from monitor.web.pages.inputs import parameter, read_body, read_label, read_seen
from monitor.web.pages.site import PageGroup, dated, redirect
from monitor.web.parameters import allow_only

_PAGE_SIZE = 100


class AuditPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        draw = "{id}/{position:[0-9]{1,4}}"
        return [
            web.get("/audits", self.list_page),
            web.post("/audits", self.start_form),
            web.get("/audits/{id}", self.page),
            web.post("/audits/{id}/next", self.next_form),
            web.get(f"/audits/{draw}", self.draw_page),
            web.post(f"/audits/{draw}", self.decide_form),
            web.get("/api/v1/audits", self.list_api),
            web.post("/api/v1/audits", self.start_api),
            web.get("/api/v1/audits/{id}", self.api),
            web.post("/api/v1/audits/{id}/next", self.next_api),
            web.post(f"/api/v1/audits/{draw}", self.decide_api),
        ]

    async def list_page(self, request: web.Request) -> web.Response:
        allow_only(request, ("service", "after"))
        found, last = await self._list(request)
        return await self.site.page(
            request,
            "audits.html",
            audits=found,
            last=last,
            services=await self.site.services(request),
            chosen=parameter(request, "service"),
        )

    async def page(self, request: web.Request) -> web.Response:
        audit = await self._load(request)
        estimate = audit.estimate
        return await self.site.page(
            request,
            "audit.html",
            audit=audit,
            progress=await self.site.read(audits.load_progress, audit),
            min_labels=MIN_LABELS,
            agreement=estimate and wilson(estimate.agreement, estimate.labelled),
        )

    async def draw_page(self, request: web.Request) -> web.Response:
        draw = await self._draw(request)
        own = own_label(draw.labels, self.site.likely_author(request), draw.audit.id)
        return await self.site.page(request, "draw.html", draw=draw, own=own)

    async def start_form(self, request: web.Request) -> web.Response:
        audit = await self._start(request)
        return await self._go_on(request, audit.id, audit.author)

    async def next_form(self, request: web.Request) -> web.Response:
        audit = await self._load(request)
        author = self.site.author(request, await read_body(request))
        return await self._go_on(request, audit.id, author)

    async def decide_form(self, request: web.Request) -> web.Response:
        return await self._go_on(request, _id(request), await self._decide(request))

    async def list_api(self, request: web.Request) -> web.Response:
        """List audits with their estimates of the true hallucination rate, 100 at a time.

        - `after`: the `next` value of the previous page.
        """
        allow_only(request, ("after",))
        found, last = await self._list(request)
        return await self.site.json(
            {"audits": [audit_view(audit) for audit in found], "next": last}
        )

    async def api(self, request: web.Request) -> web.Response:
        """Get one audit with its `estimate`, which is null until enough answers are labelled."""
        allow_only(request)
        audit = await self._load(request)
        return await self.site.json(audit_view(audit))

    async def start_api(self, request: web.Request) -> web.Response:
        """Start an audit: draw answers at random for people to label. The status is 201.

        - `service` (body): the service to audit.
        - `since` (body, optional): the start of the period, which ends now. The default is `7d`.
        - `author` (body): who starts it.
        """
        return await self.site.json(audit_view(await self._start(request)), status=201)

    async def next_api(self, request: web.Request) -> web.Response:
        """Take the next answer to label, with its `position` and without its scores.

        - `author` (body): who will label it.

        `position` is null when no answer is left.
        """
        audit = await self._load(request)
        author = self.site.author(request, await read_body(request))
        draw = await self.site.write(audits.take_draw, audit.id, author, self.site.now())
        if draw is None:
            return await self.site.json({"position": None})
        content = asdict(draw.content or Content())
        return await self.site.json({"position": draw.position, "id": draw.event_id} | content)

    async def decide_api(self, request: web.Request) -> web.Response:
        """Save the label of the answer at this position, and return the audit.

        - `author` (body): who labelled it.
        - `faithful` (body): `true`, `false`, or null to skip the answer.
        - `relevant`, `reference`, `note` (body, optional): as in the label of any answer.
        """
        allow_only(request)
        await self._decide(request)
        return await self.api(request)

    async def _list(self, request: web.Request) -> tuple[list[Audit], str | None]:
        """A page of them and, if there are more, the id to go on from."""
        last, scope = parameter(request, "after"), grant_of(request).scope
        after = await self.site.read(audits.load_audit, last, scope) if last else None
        found = await self.site.read(latest_audits, _PAGE_SIZE + 1, after, scope)
        return found[:_PAGE_SIZE], found[_PAGE_SIZE - 1].id if len(found) > _PAGE_SIZE else None

    async def _load(self, request: web.Request) -> Audit:
        return await self.site.read(audits.load_audit, _id(request), grant_of(request).scope)

    async def _draw(self, request: web.Request) -> audits.BlindDraw:
        audit, position = await self._load(request), int(request.match_info["position"])
        return await self.site.read(audits.load_draw, audit.id, position)

    async def _start(self, request: web.Request) -> Audit:
        body, now = await read_body(request), self.site.now()
        allow_only(request)
        if unknown := body.keys() - {"service", "since", "author"}:
            raise UserError(f"An audit has no `{min(unknown)}`, only service, since and author.")
        service, author = body.get("service"), self.site.author(request, body)
        if not isinstance(service, str):
            raise UserError("Name the `service` to audit.")
        grant_of(request).check_service(service)
        since = read_moment(str(body.get("since") or "7d"), "since", now)
        audit, draws = await self.site.read(audits.plan_audit, service, since, author, now)
        await self.site.write(save_audit, audit, draws)
        return audit

    async def _decide(self, request: web.Request) -> str:
        """Record the verdict in the request. Gives its author."""
        draw, body = await self._draw(request), await read_body(request)
        if "faithful" not in body:
            raise UserError("Give `faithful`: true, false, or null to skip the answer.")
        label = read_label(self.site, request, body, (draw.audit.service, draw.event_id))
        await self.site.write(audits.decide_draw, draw, label, read_seen(body))
        return label.author

    async def _go_on(self, request: web.Request, audit_id: str, author: str) -> web.Response:
        draw = await self.site.write(audits.take_draw, audit_id, author, self.site.now())
        path = f"audits/{audit_id}"
        return redirect(request, f"{path}/{draw.position}" if draw else path, author)


def _id(request: web.Request) -> str:
    return parameter(request, "id") or ""


def audit_view(audit: Audit) -> dict[str, Any]:
    estimate = audit.estimate
    view = dated(asdict(audit), "since", "until")
    return view | {"estimate": estimate and asdict(estimate) | {"agreement": estimate.agreement}}
