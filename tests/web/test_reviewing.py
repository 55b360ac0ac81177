"""Reviewers at work, in headless Chromium."""

import csv
import re

import pytest
from playwright.async_api import expect

from monitor.review.queue import MAX_EXAMINED
from monitor.scoring.results import Claim, Evidence, Outcome, Score, Verdict
from monitor.store.schema.review_tables import review_queue
from monitor.store.schema.tables import evaluations, texts
from monitor.web.security import sessions
from tests.support.events import exchange
from tests.support.scripted import ScriptedScorer
from tests.web.chromium import fits_a_phone, press

pytestmark = pytest.mark.servers


async def click(page, button):
    async with page.expect_navigation():
        await page.get_by_role("button", name=button).click()


async def test_two_reviewers_keep_their_work_on_one_answer(new_site, new_page):
    site = await new_site()
    await site.add(exchange())
    ada, grace = await new_page(), await new_page()
    for page, name, keys in ((ada, "Ada", "2a"), (grace, "Grace", "1c")):
        await page.goto(str(site.client.make_url("/answers/shop/r-1")))
        await page.get_by_label("Your name").fill(name)
        await page.keyboard.press("Escape")
        await page.keyboard.type(f"{keys}Words of {name}")
        await page.keyboard.press("Escape")
    for page in (ada, grace):
        await press(page, "Control+Enter")  # From outside any field.

    await expect(grace.locator("h1")).to_contain_text("Reviewers disagree")
    await expect(grace.locator(".review")).to_contain_text(
        [
            re.compile(r"Grace.*✓ Faithful.*Words of Grace", re.S),
            re.compile(r"Ada.*✕ Not faithful.*Words of Ada", re.S),
        ]
    )
    await expect(grace.get_by_label("The right answer")).to_have_value("")
    await expect(grace.locator(".draft")).to_have_count(0)
    assert await fits_a_phone(grace)
    reviews = (await site.get("answers/shop/r-1"))["reviews"]
    assert [(r["author"], r["faithful"], r["reference"], r["note"]) for r in reviews] == [
        ("Ada", False, "Words of Ada", None),
        ("Grace", True, None, "Words of Grace"),
    ]


async def test_typed_work_survives_j_a_reload_an_expired_sign_in_and_skip(new_site, page):
    site = await new_site(api_token="secret")
    await site.add(exchange("worst", answer="It flies."), exchange("next"))
    site.client.session.headers["Authorization"] = "Bearer secret"
    note = page.get_by_label("Note", exact=False)
    await page.goto(str(site.client.make_url("/queue")))
    await page.get_by_label("Your name").fill("Ada")
    await page.get_by_label("Token").fill("wrong")
    await press(page, "Enter")
    await expect(page.get_by_label("Token")).to_be_focused()
    await page.keyboard.type("secret")
    await press(page, "Enter")
    await page.keyboard.press("j")
    await press(page, "Enter")

    await page.keyboard.type("2cNo wings")
    await page.keyboard.press("Escape")
    await press(page, "j")
    await expect(page.locator(".draft")).to_contain_text("Not saved yet:Answer worst")
    await expect(note).to_have_value("")
    await press(page, "k")
    await page.reload()
    await expect(note).to_have_value("No wings")

    await page.context.clear_cookies(name=sessions.COOKIE)
    await press(page, "s")
    await expect(page.get_by_label("Token")).to_be_focused()
    await page.keyboard.type("secret")
    await press(page, "Enter")
    await expect(page.locator("#label .draft")).to_contain_text("not saved yet")
    await press(page, "s")
    await expect(page.locator(".draft")).to_have_count(0)
    label = (await site.get("answers/shop/worst"))["label"]
    assert (label["author"], label["faithful"], label["note"]) == ("Ada", False, "No wings")

    audit = await site.post("audits", 201, service="shop")
    first = await site.post(f"audits/{audit['id']}/next")
    await page.goto(str(site.client.make_url(f"/audits/{audit['id']}/1")))
    await page.keyboard.type("cAsk legal")
    await click(page, "Skip")
    await expect(page.locator(".draft")).to_have_count(0)
    assert (await site.get(f"answers/shop/{first['id']}"))["label"]["note"] == "Ask legal"


def copy_answers(connection, originals):
    """Store answer number n as a copy of the one whose id is `originals[n]`."""
    for table, number in ((evaluations, "id"), (texts, None), (review_queue, "evaluation_id")):
        rows = {row.event_id: row._asdict() for row in connection.execute(table.select())}
        copies = [
            rows[original] | {"event_id": str(n)} | ({number: 10 + n} if number else {})
            for n, original in enumerate(originals)
        ]
        connection.execute(table.insert(), copies)


async def test_export_csv_has_every_match_among_more_than_5000_answers(new_site, page):
    site, count = await new_site(), MAX_EXAMINED + 600
    await site.add(exchange("hay"), exchange("needle", query="A needle?"))
    await site.database.write(copy_answers, ["hay" if n % 41 else "needle" for n in range(count)])
    for query, wanted in (
        ("q=needle", ["needle", *map(str, range(0, count, 41))]),
        ("", ["hay", "needle", *map(str, range(count))]),
    ):
        await page.goto(str(site.client.make_url(f"/queue?{query}")))
        async with page.expect_download() as started:
            await page.get_by_role("link", name="Export CSV").click()
        with (await (await started.value).path()).open(encoding="utf-8-sig", newline="") as file:
            assert sorted(row["id"] for row in csv.DictReader(file)) == sorted(wanted)


class FactScorer(ScriptedScorer):
    """Each "Fact 7." of the answer is a claim, and its evidence is "Proof 7."."""

    def _score(self, content):
        claims = []
        for fact in re.finditer(r"Fact \**(\d+)\**\.", content.answer):
            proof = re.search(rf"Proof {fact[1]}\.", content.contexts[0].text)
            evidence = (Evidence(0, *proof.span()),) if proof else ()
            verdict = Verdict.SUPPORTED if proof else Verdict.UNVERIFIABLE
            claims.append(Claim(fact[0], *fact.span(), verdict, evidence))
        return Score(
            Outcome.SCORED,
            faithfulness=0.5,
            hallucinated=True,
            claims=tuple(claims),
            fingerprint="facts",
        )


async def test_on_a_phone_a_claims_evidence_opens_beside_it(new_site, page):
    site = await new_site()
    answer = "## Facts\n\n- Fact **1**.\n- Fact 2.\n\n| What | Said |\n|-|-|\n| Kettle | Fact 3. |"
    await site.send(exchange(answer=answer, contexts=["Filler. " * 2000 + "Proof 1. Proof 3."]))
    await site.score_all(FactScorer())
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.goto(str(site.client.make_url("/answers/shop/r-1")))
    for number, words in ((1, "Proof 1."), (3, "Proof 3."), (2, "No passage")):
        claim, evidence = page.locator(".claim").nth(number - 1), page.get_by_role("note")
        await expect(claim).to_contain_text(f"Fact {number}.")
        await claim.click()
        await expect(evidence).to_contain_text(words)
        await expect(claim).to_be_in_viewport()
        assert 0 < (await evidence.bounding_box())["y"] - (await claim.bounding_box())["y"] < 80
    assert await fits_a_phone(page)
