"""The grant of an HTTP request."""

from aiohttp import web

from monitor.access.grants import Grant

GRANT = web.RequestKey("grant", Grant)


def grant_of(request: web.Request) -> Grant:
    """It has no default, so a route that was not checked fails instead of showing everything."""
    return request[GRANT]
