"""Refusing the parameters of a query that its route would not act on."""

from collections.abc import Collection

from aiohttp import web

from monitor.errors import UserError
from monitor.events.parsing import clean
from monitor.phrasing import one_line


def allow_only(request: web.Request, names: Collection[str] = ()) -> None:
    """Refuse any other name, and one given twice. The result would look filtered, and not be."""
    for name in request.query:
        if name.startswith("utm_"):  # Mail and chat programs add these to links.
            continue
        if name not in names:
            known = f"only {', '.join(names)}" if names else "nor any other"
            raise UserError(f"There is no parameter `{one_line(clean(name), 40)}` here, {known}.")
        if len(request.query.getall(name)) > 1:
            raise UserError(f"Give `{name}` only once.")
