"""The review pages, each with the JSON API under it."""

from aiohttp import web

from monitor.pipeline.runtime import Runtime
from monitor.web.pages import assets
from monitor.web.pages.answers import AnswerPages
from monitor.web.pages.audits import AuditPages
from monitor.web.pages.documents import DocumentPages
from monitor.web.pages.incidents import IncidentPages
from monitor.web.pages.overview import OverviewPages
from monitor.web.pages.queue import QueuePages
from monitor.web.pages.releases import ReleasePages
from monitor.web.pages.sentences import SentencePages
from monitor.web.pages.sign_in import SignInPages
from monitor.web.pages.site import Site
from monitor.web.prefix import serve_under
from monitor.web.settings import WebSettings

_PAGES = (
    OverviewPages,
    IncidentPages,
    AnswerPages,
    QueuePages,
    DocumentPages,
    ReleasePages,
    AuditPages,
    SentencePages,
    SignInPages,
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Not `no-referrer`, under which our own forms would come with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def add_routes(app: web.Application, runtime: Runtime, settings: WebSettings) -> None:
    """Add the pages, and put every route under the path prefix and the safety headers."""
    site = Site(runtime, settings)
    for pages in _PAGES:
        app.add_routes(pages(site).routes())
    app.add_routes(assets.routes())
    app.on_response_prepare.append(_add_headers)
    serve_under(app, settings.path_prefix)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
