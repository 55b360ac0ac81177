"""What a page that refuses a form must give back: the typed text, and the way to the form."""

import re
from dataclasses import dataclass, field

from aiohttp import web

from monitor.events.parsing import clean
from monitor.web.prefix import own_path
from monitor.web.rendering import answer_path

_TYPED = {"reference": "The right answer", "note": "Note", "reason": "Reason"}
_FORMS_PAGE = re.compile(r"audits(/\w+(/[0-9]+)?)?|incidents/\w+", re.ASCII)


@dataclass(frozen=True)
class Unsaved:
    page: str = ""  # Its path from the overview.
    texts: dict[str, str] = field(default_factory=dict)  # By their field's title.


async def read_unsaved(request: web.Request) -> Unsaved | None:
    """None unless the request is a form. Another site's form gets none of its text shown."""
    if request.method != "POST" or request.content_type != "application/x-www-form-urlencoded":
        return None
    path, query = own_path(request).removeprefix("/"), request.query
    if path.startswith("answer/") and query.get("service") and query.get("id"):
        page = answer_path(clean(query["service"]), clean(query["id"]))
    else:
        page = found[0] if (found := _FORMS_PAGE.match(path)) else ""
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        return Unsaved(page)
    try:
        form = await request.post()
    except (web.HTTPError, web.RequestPayloadError, ValueError, LookupError):
        return Unsaved(page)
    typed = {title: clean(str(form.get(name, ""))).strip() for name, title in _TYPED.items()}
    return Unsaved(page, {title: text for title, text in typed.items() if text})
