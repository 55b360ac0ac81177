"""Answering every failed request with its cause, as JSON."""

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.errors import UserError
from monitor.store.database import StoreUnavailableError

log = structlog.get_logger(__name__)

_RETRY_AFTER = {"Retry-After": "2"}


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        if error.content_type != "text/plain":
            raise
        headers = {name: value for name, value in error.headers.items() if name != "Content-Type"}
        if error.status == web.HTTPServiceUnavailable.status_code:
            headers |= _RETRY_AFTER
        response = web.json_response({"error": error.text}, status=error.status, headers=headers)
        if request.content.exception() is not None:
            response.force_close()  # The rest of a broken body cannot be told from a next request.
        return response
    except StoreUnavailableError:
        message = "The store is unavailable. Send the same request again."
        return web.json_response({"error": message}, status=503, headers=_RETRY_AFTER)
    except UserError as error:
        return web.json_response({"error": str(error)}, status=400)
    except Exception:
        # The route's pattern, since the path itself holds the caller's text.
        resource = request.match_info.route.resource
        log.exception("A request failed.", route=resource and resource.canonical)
        return web.json_response({"error": "An internal error. The log has it."}, status=500)
