"""Leaving an incident's recurring sentence out of the scores, and counting it again."""

from aiohttp import web

from monitor.access.requests import grant_of
from monitor.review.incidents.details import load_incident
from monitor.review.incidents.sentences import set_ignored
from monitor.web.pages.inputs import parameter, read_body
from monitor.web.pages.site import PageGroup, redirect

_PATH = "/incidents/{id}/sentences/{sentence}/{action:ignore|restore}"


class SentencePages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [web.post(_PATH, self.form), web.post("/api/v1" + _PATH, self.api)]

    async def form(self, request: web.Request) -> web.Response:
        author = await self._change(request)
        return redirect(request, f"incidents/{parameter(request, 'id')}#sentences", author)

    async def api(self, request: web.Request) -> web.Response:
        """Leave a recurring sentence out of the scores (`ignore`), or count it again (`restore`).

        - `{sentence}`: the `id` of one of the incident's `recurring_sentences`.
        - `author` (body, for `ignore`): who makes the change.
        """
        return await self.site.json({"ignored_by": await self._change(request)})

    async def _change(self, request: web.Request) -> str | None:
        """Gives who now has the sentence ignored, if anyone."""
        site, body = self.site, await read_body(request)
        scope = grant_of(request).scope
        incident = await site.read(load_incident, parameter(request, "id") or "", scope)
        author = site.author(request, body) if request.match_info["action"] == "ignore" else None
        sentence = parameter(request, "sentence") or ""
        settings = site.settings.for_service(incident.service)
        await site.write(set_ignored, incident, sentence, author, settings, site.now())
        return author
