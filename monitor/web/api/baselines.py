"""The API for baselines."""

import asyncio
from typing import Any, cast, get_args

import structlog
from aiohttp import web

from monitor.access.requests import grant_of
from monitor.drift.baselines.requests import Action
from monitor.errors import UserError
from monitor.events import limits
from monitor.events.parsing import clean, parse_json
from monitor.events.rejects import BadEventError
from monitor.pipeline.drift.baselines import Baselines
from monitor.pipeline.runtime import Runtime
from monitor.web.parameters import allow_only
from monitor.web.security.keyring import Keyring
from monitor.web.settings import WebSettings

log = structlog.get_logger(__name__)

_MAX_BODY = 32 * 2**20  # Room for the scores of a file.


def add_routes(app: web.Application, runtime: Runtime, settings: WebSettings) -> None:
    baselines = Baselines(runtime.database, settings, runtime.clock)
    keyring = Keyring(settings)

    async def all_baselines(request: web.Request) -> web.Response:
        """List the baselines of every service.

        Each signal has its state, its baseline, the `limit` past which it drifts, its
        `paging_limit` where that is wider, its current value, and the drift if it is firing. A
        service has `notices` after a change of scorer.
        """
        allow_only(request)
        grant = grant_of(request)
        views = [view for view in await baselines.of_all() if grant.covers(view["service"])]
        return web.json_response({"services": views})

    async def one_service(request: web.Request) -> web.Response:
        """Get the baselines of one service, with the `history` of their changes."""
        allow_only(request)
        view = await baselines.of(_service(request))
        if view is None:
            raise web.HTTPNotFound(text="That service has no baselines.")
        return web.json_response(view)

    async def change(request: web.Request) -> web.Response:
        """Change a service's baselines, as the `rag-monitor baseline` command of that name does.

        `set` makes a baseline from data that you choose. `accept` makes the current level the
        baseline. `reset` starts learning again. `undo` brings back the previous baseline. Send
        `Content-Type: application/json`, and these fields in the body:

        - `signals`: a list of the signals to change. The default is all that the action applies to.
          `accept` requires it.
        - `author`, `reason`: who makes the change, and why. `accept` requires a reason.
        - `scores`, `report` or `since` (for `set`, exactly one): a list of score records, the JSON
          report of `eval`, or the start of a range of stored scores. `until` can end that range.
        - `provisional` (for `set`): `true` makes the baseline provisional, so that it goes on
          learning.

        The reply is that of the GET route, with the signals that were `changed`. A request that
        cannot be met changes nothing and gets 400. It gets 409 if someone else has just changed the
        same baseline.
        """
        allow_only(request)
        service, action = _service(request), cast(Action, request.match_info["action"])
        body = await _json_body(request)
        if isinstance(body, dict) and isinstance(person := body.get("author", ""), str):
            keyring.check_name(person)
            body["author"] = grant_of(request).signed(person.strip())
        view = await baselines.change(service, action, body)
        log.info("Baselines changed.", service=service, action=action, signals=view["changed"])
        return web.json_response(view)

    actions = "|".join(get_args(Action))
    app.router.add_get("/api/v1/baselines", all_baselines)
    app.router.add_get("/api/v1/baselines/{service:[^/]+}", one_service)
    app.router.add_post(f"/api/v1/baselines/{{service:[^/]+}}/{{action:{actions}}}", change)


def _service(request: web.Request) -> str:
    service: str = clean(request.match_info["service"]).strip()
    if not 0 < len(service) <= limits.MAX_NAME_CHARACTERS:
        raise UserError(f"A service's name has 1 to {limits.MAX_NAME_CHARACTERS} characters.")
    return service


async def _json_body(request: web.Request) -> Any:
    # A page on another site cannot send this type without asking first.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send `Content-Type: application/json`.")
    body = await request.clone(client_max_size=_MAX_BODY).read()
    try:
        return await asyncio.to_thread(parse_json, body or b"{}")
    except BadEventError as error:
        raise UserError(f"Bad request body: {error}") from None
