from tests.review.browsing import AS_BROWSER, Page
from tests.support.events import exchange

FORM = {"author": "Ada", "faithful": "no", "note": "<b>Typed</b> with care"}


async def test_a_refused_form_gives_its_text_back_and_leads_to_its_page(new_site):
    site = await new_site(api_token="secret")
    await site.add(exchange())
    for action, back in (
        ("/answer/label?service=shop&id=r-1", "answers/shop/r-1"),
        ("/audits/abc/7", "audits/abc/7"),
        ("/incidents/abc/accept", "incidents/abc"),
    ):
        reply = await site.client.post(action, data=FORM, headers=AS_BROWSER)
        page = Page(await reply.text())
        assert (reply.status, page.values("value")[0]) == (401, back)
        assert FORM["note"] in page.text
    foreign = AS_BROWSER | {"Sec-Fetch-Site": "cross-site"}
    assert "Typed" not in await (await site.client.post(action, data=FORM, headers=foreign)).text()

    await site.client.post("/sign-in", data={"token": "secret"})
    form = FORM | {"author": " "}
    reply = await site.client.post(
        "/answer/label?service=shop&id=r-1", data=form, headers=AS_BROWSER
    )
    page = Page(await reply.text())
    assert reply.status == 400 and FORM["note"] in page.text
    assert "../answers/shop/r-1" in page.values("href")


async def test_a_token_is_never_taken_for_a_name(new_site):
    site = await new_site(api_token="s3cret", ingest_token="1ngest")
    await site.add(exchange())
    for token in ("s3cret", "wrong"):
        reply = await site.client.post("/sign-in", data={"author": "s3cret", "token": token})
        assert (reply.status, reply.cookies) == (401, {})
        assert "s3cret" not in await reply.text()

    await site.client.post("/sign-in", data={"token": "s3cret"})
    for name in ("s3cret", "Ada 1ngest"):
        assert (
            "not a name"
            in (await site.label("r-1", status=400, faithful=True, author=name))["error"]
        )
    site.client.session.cookie_jar.update_cookies({"rag_monitor_name": "s3cret"})
    assert "s3cret" not in (await site.page("/answers/shop/r-1")).values("value")
