"""Named tokens beside the shared ones: what is closed, sessions, authors, erasure and commands."""

import asyncio
import json
import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from monitor.review import queue as review_queue
from monitor.web.failures import explain_failures
from monitor.web.security.access import access_middleware
from monitor.web.settings import WebSettings
from tests.review.browsing import command
from tests.support.events import exchange
from tests.support.scrape import Scrape
from tests.web.security.company import bearer, open_company


def token(access, *services, name="legal team", secret="key"):
    entry = {"name": name, "token": secret, "access": access}
    return entry | {"services": list(services)} if services else entry


async def statuses(settings, headers, *lines):
    async def answer(_):
        return web.Response()

    guard = access_middleware(WebSettings(**settings))
    app = web.Application(middlewares=[explain_failures, guard])
    for line in lines:
        app.router.add_route(*line.split(), answer)
    async with TestClient(TestServer(app)) as client:
        return [(await client.request(*one.split(), headers=headers)).status for one in lines]


@pytest.mark.parametrize(
    ("entry", "status"),
    [(token("admin", "legal"), 403), (token("review"), 403), (token("admin"), 200)],
)
async def test_a_route_that_is_not_listed_needs_a_token_without_limits(entry, status):
    new = ("GET /api/v1/new", "DELETE /api/v1/golden", "POST /v1/new")
    assert await statuses({"tokens": [entry]}, bearer("key"), *new) == [status] * 3


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
async def test_any_named_token_closes_the_routes_that_had_none(host):
    lines = ("GET /", "POST /v1/events", "GET /metrics")
    for access, opted_out in (("read", [401, 200, 200]), ("ingest", [200, 401, 200])):
        settings = {"host": host, "tokens": [token(access, "legal")]}
        for headers in (None, bearer(""), bearer("wrong")):
            assert await statuses(settings, headers, *lines) == [401, 401, 200]
        assert await statuses(settings | {"allow_unauthenticated": True}, None, *lines) == opted_out


async def test_metrics_token_closes_the_metrics_and_opens_nothing_else():
    settings = {"metrics_token": "scraper", "api_token": "operator", "ingest_token": "collector"}
    lines = ("GET /metrics", "GET /", "POST /v1/events")
    assert await statuses(settings, None, *lines) == [401, 401, 401]
    assert await statuses(settings, bearer("scraper"), *lines) == [200, 401, 401]
    assert await statuses(settings, bearer("operator"), *lines) == [200, 200, 401]
    assert await statuses(settings, bearer("collector"), *lines) == [401, 401, 200]


async def test_a_session_ends_when_its_token_is_changed_or_removed(new_site):
    entry, kept = token("read", "legal"), token("read", name="other", secret="other-key")
    site = await new_site(tokens=[entry, token("ingest", name="app", secret="app-key")])
    for form, problem in (
        ({"token": "app-key"}, "can only send events"),
        ({"token": "key", "author": "Ada app-key"}, "given as your name"),
    ):
        reply = await site.client.post("/sign-in", data=form)
        assert reply.status == 401 and problem in await reply.text()
    reply = await site.client.post("/sign-in", data={"token": "key"}, allow_redirects=False)
    cookie = {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}
    lines = ("GET /", "POST /answer/label", "POST /v1/events")
    assert await statuses({"tokens": [kept, entry]}, cookie, *lines) == [200, 403, 401]
    for change in ({"token": "new"}, {"name": "new"}, {"access": "admin"}, {"services": ["shop"]}):
        assert await statuses({"tokens": [entry | change]}, cookie, "GET /") == [401]
    assert await statuses({"tokens": [kept], "api_token": "key"}, cookie, "GET /") == [401]


async def test_a_typed_name_cannot_pass_for_another_tokens(new_site):
    site = await new_site(tokens=[token("review", name=one, secret=f"{one}-key") for one in "ab"])
    await site.send(exchange())

    async def label(secret, **body):
        path, body = "/api/v1/answers/shop/r-1/label", body | {"faithful": True}
        return await (await site.client.put(path, json=body, headers=bearer(secret))).json()

    for secret, author in (("a", "Ada"), ("b", "Ada (a)"), ("b", "a"), ("a", "Ada (a)"), ("b", "")):
        reviews = (await label(f"{secret}-key", author=author))["reviews"]
    assert [one["author"] for one in reviews] == ["Ada (a) (b)", "a (b)", "Ada (a)", "b"]
    assert "a token, not a name" in (await label("a-key", author="b-key"))["error"]


async def test_lists_and_erasures_keep_to_the_services_of_a_token(store, clock, monkeypatch):
    monkeypatch.setattr(review_queue, "_FIRST_EXAMINED", 2)
    monkeypatch.setattr(review_queue, "MAX_EXAMINED", 2)
    async with open_company(store, clock, tokens=[token("admin", "a", "b")]) as company:
        await company.add(*(exchange(str(n), service="abc"[n % 3], user_id="u") for n in range(12)))
        for body in ('{"service": "a"}', '{"service": "c"}', '{"service": "a", oops'):
            await company.client.post("/v1/events", data=body, headers=bearer("collector"))
        await company.client.post("/v1/events", data="{mine", headers=bearer("key"))
        operator = company.client.session.headers
        operator.update(bearer("key"))

        for order in ("faithfulness", "newest"):
            ids, page = [], {"next": ""}
            while page["next"] is not None:
                page = await company.get("answers", order=order, after=page["next"])
                # An empty stretch would have ended at an answer of the other service.
                assert len(page["answers"]) == 2 or page["next"] is None
                ids += [int(answer["id"]) for answer in page["answers"]]
            assert sorted(ids) == [0, 1, 3, 4, 6, 7, 9, 10]
        rejects = (await company.get("rejects"))["rejects"]
        assert [one["excerpt"] for one in rejects] == ["{mine", '{"service":"a"}']
        scrape = Scrape(await (await company.client.get("/metrics")).text())
        assert {sample.labels["service"] for sample in scrape.samples} == {"a", "b"}
        assert scrape.total("rag_requests_total") == 8

        reply = await company.client.post("/api/v1/erasures", json={"user_id": "u"})
        assert (await reply.json())["erased"] == 8
        operator.update(bearer("operator"))
        await company.send(*(exchange("later", service=one, user_id="u") for one in "ac"))
        for path, has_text in (
            ("a/0", False),
            ("a/later", False),
            ("c/2", True),
            ("c/later", True),
        ):
            assert (await company.get(f"answers/{path}"))["has_text"] is has_text
        rejects = (await company.get("rejects"))["rejects"]
        assert [one["excerpt"] for one in rejects if one["excerpt"]] == ['{"service":"c"}']
        history = (await company.get("erasures"))["erasures"]
        assert [(one["service"], one["erased"], one["author"]) for one in history] == [
            (service, 4, "legal team") for service in "ba"
        ]


async def test_commands_work_with_a_named_token(tmp_path, clock, monkeypatch):
    clock.now = time.time()
    tokens = [token("admin", "legal")]
    config, events, scores = (tmp_path / name for name in ("c.yaml", "e.jsonl", "s.jsonl"))
    config.write_text(json.dumps({"tokens": tokens}))  # The server's own file does no harm.
    events.write_text("\n".join(json.dumps(exchange(service=one)) for one in ("legal", "shop")))
    scores.write_text("\n".join(json.dumps({"faithfulness": n % 9 / 8}) for n in range(200)))
    for name in ("API", "INGEST"):
        monkeypatch.setenv(f"RAG_MONITOR_{name}_TOKEN", "key")
    async with open_company(str(tmp_path / "monitor.db"), clock, tokens=tokens) as company:
        await company.send(exchange("other"))

        async def run(*words):
            where = ("--url", company.client.make_url(""), "--config", config)
            return await asyncio.to_thread(command, *words, *where)

        replayed = await run("replay", events)
        assert "Sent 1 event" in replayed.stdout and "only for legal" in replayed.output
        assert (await run("canary", "prompt=v2")).exit_code == 3  # Its only service is found.
        set_baseline = ("baseline", "set", scores, "--author", "Ada", "--service")
        assert (await run(*set_baseline, "legal")).exit_code == 0
        assert "Ada (legal team)" in (await run("baseline", "show", "--history")).stdout
        refusal = str((await run(*set_baseline, "shop")).exception)
        assert "403. The token `legal team` is only for legal." in refusal

        events.write_text(json.dumps(exchange("nameless", service=None)))
        assert (await run("replay", events, "--service", "legal")).exit_code == 0
        assert (await company.get("answers/legal/nameless"))["has_text"]

        monkeypatch.delenv("RAG_MONITOR_API_TOKEN")
        monkeypatch.setenv("RAG_MONITOR_INGEST_TOKEN", "wrong")
        refusal = str((await run("canary", "prompt=v2")).exception)
        assert "401. It needs a token. Set RAG_MONITOR_API_TOKEN to" in refusal
        refusal = str((await run("replay", events)).exception)
        assert "does not know the token. Set RAG_MONITOR_INGEST_TOKEN to" in refusal
