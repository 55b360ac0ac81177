"""Answering every failed request with its cause: as a page to a browser, otherwise as JSON."""

from http import HTTPStatus

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.errors import ConflictError, ForbiddenError, UserError
from monitor.events.rejects import BadEventError
from monitor.review import NotFoundError
from monitor.store.database import StoreUnavailableError
from monitor.web.prefix import own_path
from monitor.web.rendering import render
from monitor.web.unsaved import read_unsaved

log = structlog.get_logger(__name__)


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        if error.content_type != "text/plain":
            raise
        response = await _explain(request, error.status, error.text or "")
        response.headers.update({k: v for k, v in error.headers.items() if k != "Content-Type"})
        if request.content.exception() is not None:
            response.force_close()  # The rest of a broken body cannot be told from a next request.
        return response
    except StoreUnavailableError:
        return await _explain(
            request, 503, "The store is unavailable. Send the same request again."
        )
    except ForbiddenError as error:
        return await _explain(request, 403, str(error))
    except NotFoundError as error:
        return await _explain(request, 404, str(error))
    except ConflictError as error:
        return await _explain(request, 409, str(error))
    except (UserError, BadEventError) as error:
        return await _explain(request, 400, str(error))
    except Exception:
        # The route's pattern, since the path itself holds the caller's text.
        resource = request.match_info.route.resource
        log.exception("A request failed.", route=resource and resource.canonical)
        return await _explain(request, 500, "An internal error. The log has it.")


async def _explain(request: web.Request, status: int, message: str) -> web.Response:
    is_api = own_path(request).startswith(("/v1/", "/api/"))
    if is_api or "text/html" not in request.headers.get("Accept", ""):
        response = web.json_response({"error": message}, status=status)
    elif status == HTTPStatus.UNAUTHORIZED:
        unsaved = await read_unsaved(request)
        # A form's own address cannot be opened, so the way back is to its page.
        place = {} if request.method == "GET" else {"here": unsaved.page if unsaved else ""}
        values = {"problem": None, "author": "", "unsaved": unsaved, **place}
        response = render(request, "sign_in.html", status, **values)
    else:
        title, unsaved = HTTPStatus(status).phrase.capitalize(), await read_unsaved(request)
        response = render(
            request, "failure.html", status, title=title, message=message, unsaved=unsaved
        )
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = "2"
    return response
