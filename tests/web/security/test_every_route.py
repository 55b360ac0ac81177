"""Every route of the application, called with tokens for one service, beside another's data."""

import re
import time

from monitor.durations import HOUR
from monitor.store.schema.tables import metadata
from monitor.web.security import routes
from tests.pipeline.own.test_evaluations import evaluation, logged
from tests.review.browsing import AS_BROWSER, Page
from tests.support.fixtures import Clock
from tests.support.spans import rag_trace, to_protobuf
from tests.web.security.company import LEVELS, OTHER, OWN, bearer, open_company

QUEUE = (
    *("", "?service=$service", "?q=$service", "?document=in-both", "?document=$service-stale"),
    *("?group=document", "?order=$service_score", "?order=unknown", "?order=newest"),
    *("?status=reviewed", "?feedback=down"),
)
LABEL, AUTHOR = {"faithful": True, "author": "Ada"}, {"author": "Ada"}
ACCEPTANCE = AUTHOR | {"reason": "Meant."}
RELEASE = "label=prompt&value=v8"
SPANS = "spans"

# For each route: the least access that it needs, its body, and queries. A new route goes here.
CALLS = {
    "GET /healthz": (None, None),
    "GET /readyz": (None, None),
    "GET /static/{name}": (None, None),
    "GET /sign-in": (None, None),
    "POST /sign-in": (None, {"token": "read-key"}),
    "POST /sign-out": (None, {}),
    "GET /rag": (None, None),
    "GET /metrics": ("read", None),
    "GET /": ("read", None, "", "?service=$service"),
    "GET /incidents": ("read", None, "", "?service=$service", "?after=$incident"),
    "GET /incidents/{id}": ("read", None),
    "GET /answer": ("read", None, "?service=$service&id=$answer"),
    "GET /answers/{service}/{id}": ("read", None),
    "GET /queue": ("read", None, *QUEUE),
    "GET /queue.csv": ("read", None, "", "?service=$service", "?group=document"),
    "GET /documents": ("read", None, "", "?service=$service"),
    "GET /releases": ("read", None, "", f"?service=$service&{RELEASE}"),
    "GET /audits": ("read", None, "", "?service=$service", "?after=$audit"),
    "GET /audits/{id}": ("read", None),
    "GET /audits/{id}/{position}": ("read", None),
    "GET /api/v1/services": ("read", None),
    "GET /api/v1/services/{service}": ("read", None),
    "GET /api/v1/services/{service}/documents": ("read", None),
    "GET /api/v1/services/{service}/canary": ("read", None, f"?{RELEASE}"),
    "POST /api/v1/services/{service}/canary/{gate}": ("read", {}, f"?{RELEASE}"),
    "GET /api/v1/incidents": ("read", None, "", "?service=$service", "?after=$incident"),
    "GET /api/v1/incidents/{id}": ("read", None),
    "GET /api/v1/answers": ("read", None, *QUEUE),
    "GET /api/v1/answers/{service}/{id}": ("read", None),
    "GET /api/v1/golden": ("read", None, "", "?service=$service", "?service="),
    "GET /api/v1/audits": ("read", None, "", "?after=$audit"),
    "GET /api/v1/audits/{id}": ("read", None),
    "GET /api/v1/baselines": ("read", None),
    "GET /api/v1/baselines/{service}": ("read", None),
    "GET /api/v1/rejects": ("read", None, "", "?limit=1"),
    "GET /api/v1/erasures": ("read", None),
    "POST /answer/label": ("review", LABEL, "?service=$service&id=$answer"),
    "POST /answer/score": ("review", {}, "?service=$service&id=$answer"),
    "POST /audits": ("review", AUTHOR | {"service": "$service"}),
    "POST /audits/{id}/next": ("review", AUTHOR),
    "POST /audits/{id}/{position}": ("review", LABEL),
    "PUT /api/v1/answers/{service}/{id}/label": ("review", LABEL),
    "POST /api/v1/answers/{service}/{id}/label": ("review", LABEL),
    "POST /api/v1/answers/{service}/{id}/score": ("review", {}),
    "POST /api/v1/audits": ("review", AUTHOR | {"service": "$service"}),
    "POST /api/v1/audits/{id}/next": ("review", AUTHOR),
    "POST /api/v1/audits/{id}/{position}": ("review", LABEL),
    "POST /incidents/{id}/accept": ("admin", ACCEPTANCE | {"signal": "faithfulness"}),
    "POST /incidents/{id}/undo": ("admin", AUTHOR),
    "POST /incidents/{id}/sentences/{sentence}/{action}": ("admin", AUTHOR),
    "POST /api/v1/incidents/{id}/sentences/{sentence}/{action}": ("admin", AUTHOR),
    "POST /api/v1/baselines/{service}/{action}": ("admin", {"signals": ["answer_relevancy"]}),
    "POST /api/v1/erasures": ("admin", {"user_id": "user-30", "service": "$service"}),
    "POST /v1/events": ("ingest", {"id": "$answer", "service": "$service", "answer": "Yes."}),
    "POST /v1/feedback": ("ingest", {"id": "$answer", "service": "$service", "rating": "up"}),
    "POST /v1/traces": ("ingest", SPANS),
    "POST /v1/logs": ("ingest", SPANS),
}
MAY = {"ingest": {"ingest"}, "read": {"read"}, "review": {"read", "review"}, "admin": set(LEVELS)}
UNKNOWN = dict.fromkeys(("service", "answer", "audit", "incident", "sentence"), "unknown")


def path_of(route):
    path = route.partition(" ")[2]
    kind = next((one for one in ("incident", "audit") if one in path), "answer")
    fixed = {"name": "icon.svg", "position": "1", "gate": "rollback", "id": f"${kind}"}
    fixed["action"] = "reset" if "baselines" in path else "ignore"
    return re.sub(r"\{(\w+)\}", lambda found: fixed.get(found[1], f"${found[1]}"), path)


def calls(reading=None):
    """Each route, its least access, a path and a body. `reading` chooses by the method."""
    for route, (needs, body, *queries) in CALLS.items():
        if needs and reading in (None, route.startswith("GET")):
            yield from ((route, needs, path_of(route) + query, body) for query in queries or [""])


async def call(company, token, route, path, body, ids, prefix=""):
    def filled(text):
        return re.sub(r"\$([a-z]+)", lambda found: ids[found[1]], text)

    options = {"headers": bearer(token) | AS_BROWSER, "allow_redirects": False}
    if body == SPANS:
        options["headers"]["Content-Type"] = "application/x-protobuf"
        options["data"] = (
            logged(evaluation(f"{OWN}_score", 1), service=ids["service"])
            if path.endswith("logs")
            else to_protobuf(rag_trace(service=ids["service"]), company.clock())
        )
    elif body is not None:
        options["json"] = {k: filled(v) if isinstance(v, str) else v for k, v in body.items()}
    reply = await company.client.request(route.split()[0], prefix + filled(path), **options)
    return reply.status, await reply.text(errors="replace") + reply.headers.get("Location", "")


def rows_of_other(company):
    audits = {row.id for row in company.rows(metadata.tables["audits"]) if row.service == OTHER}
    rows = [row for table in metadata.sorted_tables for row in company.rows(table)]
    return {repr(tuple(row)) for row in rows if OTHER in repr(tuple(row)) or row[0] in audits}


async def test_no_token_sees_or_changes_more_than_it_may(tmp_path):
    clock = Clock(time.time() // HOUR * HOUR)  # The SDK dates its records itself.
    async with open_company(str(tmp_path / "monitor.db"), clock) as company:
        await every_route_is_known(company)
        own = await company.fill(OWN)
        alone = [await call(company, "admin-key", r, p, b, own) for r, _, p, b in calls(True)]
        other = await company.fill(OTHER)
        await its_owner_finds_the_other_service(company, other)
        before = rows_of_other(company)

        # No count, order, cursor or suggestion may depend on the other service.
        for (route, _, path, body), expected in zip(calls(True), alone, strict=True):
            assert expected[0] == (400 if "=unknown" in path else 200), path
            status, text = await call(company, "admin-key", route, path, body, own, "/rag")
            changed = set(text.splitlines()) ^ set(expected[1].splitlines())
            assert (status, text) == expected, (path, changed)
            assert OTHER not in expected[1].lower(), path

        await the_other_service_is_out_of_reach(company, other)
        await each_level_opens_its_own_routes(company, own, other)
        assert rows_of_other(company) ^ before == set()

        await changes_name_their_token(company, own)


async def every_route_is_known(company):
    found = {
        f"{route.method.replace('HEAD', 'GET')} {route.resource.canonical}"
        for route in company.app.router.routes()
    }
    assert found == CALLS.keys(), "Say in CALLS how to call each route."
    assert found - {"GET /rag"} == routes.NEEDS.keys() | routes.OPEN
    for route, (needs, body, *_) in CALLS.items():
        if needs is None:
            status, text = await call(company, "read-key", route, path_of(route), body, {})
            assert status < 400 and OTHER not in text, route


async def its_owner_finds_the_other_service(company, other):
    """So the requests that are refused below are right ones, and the marks do show."""
    for route, _, path, body in calls(reading=True):
        if "$" in path and not re.search(r"[?&](q|document|order|after)=", path):
            status, text = await call(company, "other-key", route, path, body, other)
            assert status == 200 and OTHER in text and f"{OWN}-" not in text, path


async def the_other_service_is_out_of_reach(company, other):
    for route, _, path, body in calls():
        if "$" not in f"{path}{body}" and body != SPANS:
            continue
        is_search = re.search(r"[?&](q|document|order)=", path)
        for prefix in ("", "/rag"):
            for level in ["admin"] if is_search else LEVELS:
                status, text = await call(company, f"{level}-key", route, path, body, other, prefix)
                if is_search:  # The page repeats what was typed, and must find nothing.
                    assert status < 500 and f"{OTHER}-h-" not in text and "Written by" not in text
                else:
                    assert status in (403, 404) and OTHER not in text, (level, route, path)
        if not is_search and route.split()[1][:4] != "/v1/":
            # The refusal does not tell that there is such a thing.
            unknown = await call(company, "admin-key", route, path, body, UNKNOWN, "/rag")
            assert unknown == (status, text), path
    for path in ("/api/v1/services/%20/canary", f"/queue?service={OWN}&service={OTHER}"):
        assert (await company.client.get(path, headers=bearer("admin-key"))).status == 403


async def each_level_opens_its_own_routes(company, own, other):
    marks = (OTHER, other["audit"], other["incident"])
    firsts = {route: (route, *rest) for route, *rest in reversed(list(calls()))}
    for level in LEVELS:
        for route, needs, path, body in reversed(firsts.values()):
            status, text = await call(company, f"{level}-key", route, path, body, own)
            assert not any(mark in text for mark in marks), (level, path)
            if needs not in MAY[level]:
                assert status == 403, (level, route)
                head = await company.client.head(path, headers=bearer(f"{level}-key"))
                assert head.status == 403 or not route.startswith("GET")
            else:
                assert status < 400 or (status, "{gate}") == (409, route[-6:]), (level, route, text)
            if status == 200 and text.startswith("<!doctype"):
                forms = [one for tag, one in Page(text).elements if one.get("method") == "post"]
                offered = {"admin" if "incidents/" in one["action"] else "review" for one in forms}
                assert offered <= MAY[level], (level, path)


async def changes_name_their_token(company, own):
    answer, incident = f"answers/{OWN}/{own['answer']}", f"incidents/{own['incident']}"
    authors = {review["author"] for review in (await company.get(answer))["reviews"]}
    assert authors == {OWN, "Ada (review desk)", "Ada (admin desk)"}
    assert "Ada (review desk)" in (await company.page(f"/{answer}")).text
    assert "Ada (review desk)" in (await company.page("/audits")).text
    page = await company.page(f"/{incident}")
    for deed in ("Ada (admin desk) accepted", "Ada (admin desk) undid", "out by Ada (admin desk)"):
        assert deed in page.text
    signals = (await company.get(f"baselines/{OWN}"))["signals"]
    assert signals["answer_relevancy"]["author"] == "admin desk"
    latest = (await company.get("erasures"))["erasures"][0]
    assert [latest[name] for name in ("author", "service", "erased")] == ["admin desk", OWN, 2]
