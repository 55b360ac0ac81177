"""The API for the latest rejects, and for erasure."""

from typing import Any

from aiohttp import web

from monitor.access.grants import covers_all
from monitor.access.requests import grant_of
from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.fields import read_id
from monitor.events.parsing import parse_json
from monitor.pipeline.erasure import KEPT, REMOVED, describe_pending, erase
from monitor.pipeline.runtime import Runtime
from monitor.store.erasure import Subject
from monitor.store.erasure_history import latest_erasures
from monitor.store.events.rejects import KEPT_REJECTS, latest_rejects
from monitor.store.rewrites.requests import Pending, pending
from monitor.web.parameters import allow_only

_SUBJECT_FIELDS = ("id", "session_id", "user_id")
_PAGE_SIZE = 100


def add_routes(app: web.Application, runtime: Runtime) -> None:
    async def rejects(request: web.Request) -> web.Response:
        """List the latest rejected records, each with its position, cause and a redacted excerpt.

        - `limit`: how many to return. The default is 100, and the store keeps the latest 1,000.
        """
        allow_only(request, ("limit",))
        limit = request.query.get("limit", "100")
        if not limit.isdecimal() or len(limit) > 4 or int(limit) > KEPT_REJECTS:
            raise UserError(f"`limit` must be a whole number up to {KEPT_REJECTS}.")
        scope = grant_of(request).scope
        rows = await runtime.database.read(latest_rejects, KEPT_REJECTS)
        rows = [row for row in rows if covers_all(scope, row.pop("services"))][: int(limit)]
        for row in rows:
            del row["id"]
            row["received_at"] = format_time(row["received_at"])
        return web.json_response({"rejects": rows})

    async def erasures(request: web.Request) -> web.Response:
        """Erase the text and personal ids of one exchange, one session or one user.

        - `id`, `session_id` or `user_id` (body): what to erase. Send exactly one of them.
        - `service` (body, optional): erase in this service only.

        The reply counts the `erased` exchanges, and says what was `removed`, what was `kept` and
        what is `out_of_reach`. The status is 200 if the deleted bytes are also gone from the
        store's files. It is 202, with `"complete": false`, if a replica is still rewriting them.
        """
        allow_only(request)  # Or `?service=shop` would erase in every service.
        subject, grant = _read_subject(parse_json(await request.read())), grant_of(request)
        within = grant.narrowed(subject.service)
        erased = await erase(runtime.database, subject, runtime.clock(), within, grant.name)
        scope = {"removed": REMOVED, "kept": KEPT, "out_of_reach": erased.out_of_reach}
        return web.json_response(
            {"erased": erased.count, "author": grant.name} | _files_view(erased.pending) | scope,
            status=202 if erased.pending else 200,
        )

    async def erasure_progress(request: web.Request) -> web.Response:
        """List past erasures, 100 at a time, and the files or tables whose rewrite is `pending`.

        - `after`: the `next` value of the previous page.
        """
        allow_only(request, ("after",))
        after, read = request.query.get("after"), runtime.database.read
        if after and not (after.isdecimal() and len(after) < 18):
            raise UserError("`after` must be the `next` of an earlier page.")
        scope, before = grant_of(request).scope, int(after) if after else None
        rows = await read(latest_erasures, scope, before, _PAGE_SIZE + 1)
        history = [row | {"erased_at": format_time(row["erased_at"])} for row in rows[:_PAGE_SIZE]]
        last = str(history[-1]["id"]) if len(rows) > _PAGE_SIZE else None
        progress = _files_view(await read(pending))
        return web.json_response(progress | {"erasures": history, "next": last})

    app.router.add_get("/api/v1/rejects", rejects)
    app.router.add_post("/api/v1/erasures", erasures)
    app.router.add_get("/api/v1/erasures", erasure_progress)


def _files_view(left: Pending | None) -> dict[str, Any]:
    return {
        "complete": left is None,
        "message": describe_pending(left),
        "pending": left.names if left else [],
        "pending_since": left and format_time(left.since),
    }


def _read_subject(body: Any) -> Subject:
    body = body if isinstance(body, dict) else {}
    named = {name: value for name in _SUBJECT_FIELDS if (value := read_id(body.get(name), name))}
    if len(named) != 1:
        raise UserError(
            "Send exactly one of `id`, `session_id` and `user_id`, and maybe `service`."
        )
    [(field, value)] = named.items()
    return Subject(field, value, read_id(body.get("service"), "service"))
