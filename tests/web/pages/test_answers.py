import pytest
from yarl import URL

from monitor.durations import DAY
from monitor.store import erasure
from monitor.store.schema.review_tables import review_queue
from monitor.web.rendering import answer_path
from tests.review.browsing import AS_BROWSER
from tests.support.events import exchange, vote

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}'


async def test_an_answer_shows_its_claims_in_words_with_their_evidence(new_site):
    site = await new_site(trace_url='https://t.example.com/?q={"id":"{trace_id}"}')
    event = exchange(trace_id="a b&c", latency_ms={"total": 1200, "retrieval": 210})
    await site.add(event, vote(comment="Too short"), exchange("r-2", answer="It is gold."))

    page = await site.page("/answers/shop/r-1")
    assert page.values("data-verdict") == ["supported"]
    assert [own["data-claims"] for tag, own in page.elements if tag == "mark"] == ["1"]
    for words in ("✓ supported", "Too short", "Retrieval210 ms", "It holds 1.7 litres."):
        assert words in page.text
    assert 'https://t.example.com/?q={"id":"a%20b%26c"}' in page.values("href")
    other = await site.page("/answers/shop/r-2")
    assert "? unverifiable" in other.text
    assert "Trace" not in other.text


async def test_a_comment_without_a_rating_is_shown_as_neither_up_nor_down(new_site):
    site = await new_site()
    await site.add(exchange(comment="Too short"), exchange("r-2", rating="down"))
    page = await site.page("/answers/shop/r-1")
    assert "Too short" in page.text and "Voted" not in page.text
    assert "Voted down" in (await site.page("/answers/shop/r-2")).text
    assert "Voted none" not in (await site.page("/queue")).text


async def test_users_text_stays_text_on_every_page(new_site):
    site = await new_site()
    fields = dict.fromkeys(("service", "query", "answer", "trace_id"), MARKUP) | {
        "contexts": [{"id": MARKUP, "text": MARKUP}],
        "history": [{"role": "user", "content": MARKUP}],
        "labels": {MARKUP: MARKUP},
        "latency_ms": {MARKUP: 5},
    }
    await site.add(exchange(MARKUP, **fields), vote(MARKUP, service=MARKUP, comment=MARKUP))
    await site.add(exchange())
    key = {"service": MARKUP, "id": MARKUP}
    label = dict.fromkeys(("author", "note", "reference"), MARKUP)
    await site.client.post("/answer/label", params=key, data=label)
    audit = (await site.post("audits", 201, service=MARKUP, author=MARKUP))["id"]

    for path in (
        URL("/").with_query(service=MARKUP),
        URL("/queue").with_query(q=MARKUP, service=MARKUP),
        URL("/answer").with_query(key),
        *("/audits", f"/audits/{audit}", f"/audits/{audit}/1"),
    ):
        page = await site.page(path)
        assert MARKUP in page.text
        assert [own for tag, own in page.elements if tag == "script" and "src" not in own] == []
        assert page.values("onerror") == page.values("style") == []
    headers = (await site.client.get("/no-such-page", headers=AS_BROWSER)).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


async def test_any_id_has_a_link_that_leads_to_its_answer(new_site):
    site = await new_site()
    ids = ["a/b", "..", ".", "a b?c#d%2F", "ü{}", "a\\b", "x/label"]
    await site.add(*(exchange(one, query=f"Question {n}.") for n, one in enumerate(ids)))
    for number, one in enumerate(ids):
        path = URL("/" + answer_path("shop", one), encoded=True)
        assert f"Question {number}." in (await site.page(path)).text
    assert "no such answer" in (await site.page("/answers/shop/%00", 404)).text


async def test_an_answer_under_another_service_is_named_to_those_who_may_see_it(new_site):
    secret = "0123456789abcdef" * 2
    team = {"name": "team", "token": secret, "services": ["shop", "help"], "access": "read"}
    site = await new_site(tokens=[team])
    await site.add(exchange("r-1", service="help"), exchange("r-2", service="legal"))
    site.client.session.headers["Authorization"] = f"Bearer {secret}"
    assert "the service help has one" in (await site.page("/answers/shop/r-1", 404)).text
    assert "legal" not in (await site.page("/answers/shop/r-2", 404)).text


async def test_a_label_can_be_changed_and_outlives_retention_but_not_erasure(site, clock):
    await site.add(exchange(user_id="u-1"), exchange("r-2"))
    await site.label("r-1", faithful=True)
    clock.now += 60
    changed = {"faithful": False, "relevant": True, "reference": "Ask bob@example.com."}
    await site.label("r-1", **changed, note="Wrong", author="Grace")

    clock.now += 400 * DAY
    await site.maintenance.expire()
    answer = await site.get("answers/shop/r-1")
    assert answer["claims"][0]["text"] == exchange()["answer"]
    assert answer["label"]["reference"].startswith("Ask [EMAIL_")
    history = [(change["author"], change["faithful"]) for change in answer["label_history"]]
    assert history == [("Grace", False), ("Ada", True)]
    assert [row.event_id for row in site.rows(review_queue)] == ["r-1"]

    await site.database.write(erasure.erase, erasure.Subject("user_id", "u-1"), clock.now)
    label = (await site.get("answers/shop/r-1"))["label"]
    assert (label["faithful"], label["reference"], label["note"]) == (False, None, None)
    page = await site.page("/answers/shop/r-1")
    assert "expired or was erased" in page.text
    assert page.values("data-verdict") == ["supported"]
    assert "not kept" in (await site.label("r-1", status=400, note="It said..."))["error"]
    assert (await site.label("r-1"))["label"]["author"] == "Grace"
    assert (await site.label("r-1", author="Grace"))["label"] is None


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"faithful": "perhaps"}, "`faithful`"),
        ({"faithful": []}, "`faithful`"),
        ({"hallucinated": True}, "`hallucinated`"),
        ({"note": 7}, "`note`"),
        ({"faithful": True, "author": " "}, "`author`"),
        ({}, "Mark the answer"),
    ],
)
async def test_a_bad_label_is_refused_with_its_cause(new_site, body, named):
    site = await new_site()
    await site.add(exchange())
    assert named in (await site.label("r-1", status=400, **body))["error"]


async def test_the_proxy_names_the_reviewer_when_it_is_trusted_to(new_site):
    site = await new_site(user_header="X-User")
    await site.add(exchange())
    body, headers = {"faithful": True, "author": "Anyone"}, {"X-User": "ada@example.com"}
    reply = await site.client.put("/api/v1/answers/shop/r-1/label", json=body, headers=headers)
    assert (await reply.json())["label"]["author"] == "ada@example.com"


async def test_answers_scored_for_review_are_queued_and_enter_no_mean(store, new_site):
    site = await new_site(store=store, sample_rate=0)
    await site.add(exchange("voted", answer="No."), vote("voted"), exchange("clicked"))
    assert "not in the random sample" in (await site.page("/answers/shop/clicked")).text
    assert await site.post("answers/shop/clicked/score", 202) == {"queued": True}
    assert "Waiting for the scorer" in (await site.page("/answers/shop/clicked")).text
    assert (await site.get("services/shop"))["waiting"] == 1
    await site.score_all()

    assert [one["id"] for one in (await site.get("answers"))["answers"]] == ["voted", "clicked"]
    service = await site.get("services/shop")
    of_all_traffic = ["truncation_rate", "empty_rate", "satisfaction"]
    assert (service["outcomes"], list(service["series"])) == ({}, of_all_traffic)
    assert "no scored answer" in (await site.post("audits", 400, service="shop"))["error"]


async def test_a_browser_signs_in_and_returns_to_where_it_was_going(new_site):
    site = await new_site(api_token="secret")
    await site.add(exchange())
    form = await site.page("/answers/shop/r-1", 401)
    assert "kettle" not in form.text
    assert form.values("value") == ["answers/shop/r-1"]

    wrong = await site.client.post("/sign-in", data={"token": "guess", "next": "queue"})
    assert (wrong.status, wrong.cookies) == (401, {})
    for wanted in ("//example.org", "/queue", "a\r\nb: c"):
        data = {"token": "secret", "next": wanted}
        reply = await site.client.post("/sign-in", data=data, allow_redirects=False)
        assert reply.headers["Location"] == "./"
        assert "secret" not in reply.headers["Set-Cookie"]
    reply = await site.client.post("/sign-in", data={"token": "secret", "next": "answers/shop/r-1"})
    assert "kettle" in await reply.text()
    assert (await site.client.post("/sign-out")).status == 401


async def test_where_no_text_is_kept_a_label_keeps_none_either(new_site):
    site = await new_site(keep_text=False)
    await site.send(exchange())
    assert "`keep_text`" in (await site.label("r-1", status=400, note="It said..."))["error"]
    await site.score_all()
    assert (await site.label("r-1", faithful=False))["label"]["faithful"] is False
    assert "No text of this service is kept" in (await site.page("/answers/shop/r-1")).text
