"""docs/api.md: the routes of the real router, and the values that they take and give."""

import inspect
import re
import tempfile
from collections import defaultdict
from importlib.resources import files
from typing import get_args

from monitor.access.grants import Access
from monitor.drift.incident import Ending
from monitor.review.golden import EXPORTED_FIELDS
from monitor.review.health import HEALTH_MEANINGS, Health
from monitor.service import Service
from monitor.settings import Settings
from monitor.web.pages.queue import FILTERS
from monitor.web.security import routes
from scripts.references.markdown import meanings_table, names, table, unwrapped
from scripts.references.meanings import meanings_of, member_meanings

_FOR_PROGRAMS = re.compile(r"/(v1/.*|api/.*|metrics|healthz|readyz)")
_CHOICE = re.compile(r"\(\?P<(\w+)>(\w+(?:\|\w+)+)\)")
_BADGE = re.compile(r'"(\w+)": \("\w*", "\S ([^"]+)"\)')

_INTRODUCTION = """\
Requests and replies are JSON unless a route says otherwise, times are ISO 8601 in UTC, and an \
error under `/api/v1` is `{"error": "..."}`. In a path, write a `/` in an id as `%2F`."""
_ROUTES = """\
Send a token as `Authorization: Bearer ...`; each route needs one of the levels of access below. \
Parameters go in the query unless they are marked as part of the body, and a named token can leave \
out `author`."""
_FILTERS = """\
`GET /api/v1/answers`, the page `/queue` and the download `/queue.csv` take these parameters. An \
answer must match all that you give."""
_STATES = """\
The overview page and `GET /api/v1/services` give each service one state. They are listed from the \
most urgent to the least."""
_ENDINGS = """\
An incident that is over has an `ending`. If its signals ended in different ways, it has the first \
of those in this table."""
_EXPORT = """\
`GET /api/v1/golden` and `rag-monitor golden export` write one \
[golden row](evaluation-metrics.md#golden-row-fields) a line. A field with no value is left out."""


def handlers():
    """The routes that programs call, by their handler: each one's method and resource."""
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Settings(store=f"{folder}/unused.db"))
        service.runtime.database.close()
    found = defaultdict(list)
    for route in service._runner.app.router.routes():
        if route.method != "HEAD" and _FOR_PROGRAMS.fullmatch(route.resource.canonical):
            found[route.handler].append((route.method, route.resource))
    return found


def _spellings(method, resource):
    """The route as it is called: one for each choice, where its path has a few fixed ones."""
    route, pattern = f"{method} {resource.canonical}", resource.get_info().get("pattern")
    if choice := pattern and _CHOICE.search(pattern.pattern):
        return [route.replace(f"{{{choice[1]}}}", word) for word in choice[2].split("|")]
    return [route]


def _route_sections():
    sections = {}
    for handler, served in handlers().items():
        method, resource = served[0]
        route = f"{method} {resource.canonical}"
        [text] = meanings_of([route], {route: inspect.getdoc(handler)}).values()
        first, *others = (spelling for one in served for spelling in _spellings(*one))
        access = "none" if route in routes.OPEN else f"`{routes.NEEDS[route]}`"
        also = f" This also covers {names(others)}." if others else ""
        path = resource.canonical
        order = (not path.startswith("/v1/"), path.startswith("/api/"), path, method)
        sections[order] = f"### {first}\n\nAccess: {access}.{also}\n\n{unwrapped(text)}"
    return [sections[order] for order in sorted(sections)]


def _badge_table(field, meanings):
    template = files("monitor.web").joinpath("templates/parts.html").read_text(encoding="utf-8")
    shown = meanings_of(meanings, dict(_BADGE.findall(template)))
    rows = ([f"`{name}`", shown[name], text] for name, text in meanings.items())
    return table([f"`{field}`", "Shown as", "Meaning"], rows)


def api_page():
    return [
        "# HTTP API",
        _INTRODUCTION,
        "## Routes",
        _ROUTES,
        meanings_table("Access", member_meanings(Access)),
        *_route_sections(),
        "## Queue filters",
        _FILTERS,
        meanings_table("Parameter", FILTERS),
        "## Service states",
        _STATES,
        _badge_table("state", meanings_of(get_args(Health), HEALTH_MEANINGS)),
        "## Incident endings",
        _ENDINGS,
        _badge_table("ending", member_meanings(Ending)),
        "## Golden export fields",
        _EXPORT,
        meanings_table("Field", EXPORTED_FIELDS),
    ]
