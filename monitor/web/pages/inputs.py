"""Reading queries, forms and JSON bodies, with a clear error for what is wrong in them."""

from collections.abc import Collection, Mapping
from typing import Any

from aiohttp import web

from monitor.errors import UserError
from monitor.events.fields import read_flag
from monitor.events.limits import MAX_TEXT_CHARACTERS
from monitor.events.moments import read_moment
from monitor.events.parsing import clean, parse_json
from monitor.events.rejects import BadEventError
from monitor.review.answers import redact_label
from monitor.store.dialects import Key
from monitor.store.review.labels import ReviewLabel
from monitor.web.pages.site import Site


def parameter(request: web.Request, name: str) -> str | None:
    """A value from the path, or else the query. An empty one, as a form sends it, is None."""
    value = request.match_info.get(name) or request.query.get(name, "")
    return str(clean(value)).strip() or None


def moment(request: web.Request, name: str, now: float) -> float | None:
    text = parameter(request, name)
    return None if text is None else read_moment(text, name, now)


def choice(request: web.Request, name: str, options: Collection[str]) -> Any:
    value = parameter(request, name)
    if value is not None and value not in options:
        raise UserError(f"`{name}` must be one of {', '.join(options)}.")
    return value


async def read_body(request: web.Request) -> dict[str, Any]:
    try:
        if request.content_type == "application/x-www-form-urlencoded":
            raw = await request.read()
            # curl sends this type unless it is told otherwise.
            if not raw.lstrip().startswith(b"{"):
                form = (await request.post()).items()
                return {name: clean(str(value).replace("\r\n", "\n")) for name, value in form}
        body = parse_json(await request.read() or b"{}")
    except (BadEventError, UnicodeError, LookupError) as error:
        raise UserError(f"Bad request body: {error}") from None
    if not isinstance(body, dict):
        raise UserError("The request must be a JSON object.")
    return body


def read_seen(body: Mapping[str, Any]) -> float | None:
    """The time of the label that a form was filled in from: 0 for none, None if it is no form."""
    try:
        return float(body["seen"]) if "seen" in body else None
    except (TypeError, ValueError):
        raise UserError("`seen` must be a number.") from None


def read_label(site: Site, request: web.Request, body: Mapping[str, Any], key: Key) -> ReviewLabel:
    if unknown := body.keys() - {"faithful", "relevant", "reference", "note", "author", "seen"}:
        raise UserError(
            f"A label has no `{min(unknown)}`, only faithful, relevant, reference, note and author."
        )

    def text(name: str) -> str | None:
        value = body.get(name)
        if not isinstance(value, str | None) or len(value or "") > MAX_TEXT_CHARACTERS:
            raise UserError(f"`{name}` must be text of up to {MAX_TEXT_CHARACTERS:,} characters.")
        return (value or "").strip() or None

    try:
        faithful, relevant = (read_flag(body.get(name), name) for name in ("faithful", "relevant"))
    except BadEventError as error:
        raise UserError(f"{error}.") from None
    author = site.author(request, body)
    label = ReviewLabel(faithful, relevant, text("reference"), text("note"), author, site.now())
    redactor, settings = site.runtime.ingest.redactors.of(key[0]), site.settings.for_service(key[0])
    return redact_label(label, key, redactor, settings.keep_text)
