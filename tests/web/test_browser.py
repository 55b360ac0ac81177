"""The pages in headless Chromium."""

import json
import re

import pytest
from aiohttp import ClientSession, DummyCookieJar, web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect
from yarl import URL

from monitor.review import queue as review_queue
from monitor.web.security import sessions
from tests.support.demo import running_demo
from tests.support.events import exchange
from tests.support.service import run_command
from tests.web.chromium import fits_a_phone, follow, press

pytestmark = pytest.mark.servers


@pytest.fixture
async def demo(tmp_path):
    """The link in its alert, and its store."""
    async with running_demo(tmp_path, "--profile", "fast") as process:
        while not (
            link := re.search(rb"http\S+/incidents/\w+", line := await process.stdout.readline())
        ):
            assert line, "the demo ended without an alert"
        yield link[0].decode(), next(tmp_path.glob("*/demo.db"))


@pytest.mark.models
async def test_from_the_demos_alert_to_the_golden_set(demo, page, tmp_path):
    alert_link, store = demo
    await page.goto(alert_link)
    await expect(page.locator("h1")).to_contain_text("Firing")
    await expect(page.locator(".diagnosis")).to_contain_text("prompt=v8")
    assert await fits_a_phone(page)

    await page.keyboard.press("j")
    await press(page, "Enter")
    answer_id = page.url.rpartition("/")[2]
    doubted = page.locator("[data-verdict=contradicted], [data-verdict=unverifiable]")
    await expect(doubted.first).to_be_visible()
    assert await fits_a_phone(page)
    for key in "23a":
        await page.keyboard.press(key)
    await page.keyboard.type("Ask us, just once.")
    await page.get_by_label("Your name").fill("Ada")
    await press(page, "Control+Enter")
    await expect(page.get_by_role("status")).to_contain_text("Label saved")
    await press(page, "j")
    assert answer_id not in page.url
    await expect(page.get_by_label("Your name")).to_have_value("Ada")
    await follow(page, "Overview")
    await expect(page.locator(".chart").first).to_be_visible()
    assert await fits_a_phone(page)

    golden = tmp_path / "golden.jsonl"
    assert run_command("golden", "export", "--store", store, "-o", golden).returncode == 0
    rows = [json.loads(line) for line in golden.read_bytes().splitlines()]
    [row] = [row for row in rows if "hallucinated" in row]
    assert (row["id"], row["hallucinated"], row["relevant"]) == (answer_id, True, True)
    assert (row["reference"], row["reviewer"]) == ("Ask us, just once.", "Ada")
    evaluated = run_command("eval", golden, "--metrics", "token_f1", "--format", "json")
    assert json.loads(evaluated.stdout)["metrics"]["token_f1"]["n"] == 1


async def test_signing_in_searching_and_auditing_behind_a_prefix(new_site, page, monkeypatch):
    site = await new_site(api_token="secret")
    await site.add(exchange("0", query="A needle?"), *(exchange(str(n)) for n in range(1, 40)))
    monkeypatch.setattr(review_queue, "_FIRST_EXAMINED", 2)
    monkeypatch.setattr(review_queue, "MAX_EXAMINED", 5)

    async def strip_prefix(request):
        path = URL(request.raw_path.removeprefix("/tools/rag"), encoded=True)
        async with ClientSession(site.client.make_url(""), cookie_jar=DummyCookieJar()) as session:
            sent = {"headers": request.headers, "data": await request.read() or None}
            reply = await session.request(request.method, path, **sent, allow_redirects=False)
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    app = web.Application()
    app.router.add_route("*", "/tools/rag/{rest:.*}", strip_prefix)
    async with TestServer(app) as proxy:
        await page.goto(str(proxy.make_url("/tools/rag/queue")))
        await page.get_by_label("Your name").fill("Ada")
        await page.get_by_label("Token").fill("secret")
        await press(page, "Enter")
        paths = {cookie["name"]: cookie["path"] for cookie in await page.context.cookies()}
        assert paths[sessions.COOKIE] == "/tools/rag"
        assert await fits_a_phone(page)

        await page.keyboard.press("/")
        await page.keyboard.type("needle")
        await press(page, "Enter")
        await follow(page, "A needle?")
        await expect(page).to_have_url(re.compile("/tools/rag/answers/shop/0$"))

        await follow(page, "Audits")
        await page.get_by_label("Your name").focus()
        await press(page, "Enter")
        path = page.url.partition("/tools/rag/")[2].rpartition("/")[0]
        for key in "01":
            await press(page, key)
        site.client.session.headers["Authorization"] = "Bearer secret"
        for _ in range(19):  # The rest by the API, which is far quicker.
            await site.post(
                f"{path}/{(await site.post(f'{path}/next'))['position']}", faithful=True
            )
        await press(page, "u")
        await expect(page.locator("main")).to_contain_text("with 95% confidence")
        assert await fits_a_phone(page)

        async with page.expect_navigation():
            await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_label("Token")).to_be_visible()
