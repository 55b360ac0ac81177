"""The documents page in headless Chromium."""

import pytest
from playwright.async_api import expect

from tests.pipeline.drift.replicas import QUICK
from tests.review.documents.library import answer, traffic
from tests.review.documents.test_gaps import CRYPTO, Scorer
from tests.review.test_incident_stories import Story
from tests.web.chromium import fits_a_phone, follow

pytestmark = pytest.mark.servers

STALE = "https://wiki.example.com/help/<b>returns</b>/policy-of-2019.html?lang=en#refunds"


async def test_from_an_incident_to_its_document_and_that_documents_answers(new_site, page):
    site = await new_site(**QUICK)
    story = Story(site)
    await site.send(*(answer("kb-1", query=one, answer="I don't know.") for one in CRYPTO))
    await site.score_all(Scorer())
    await story.take([*traffic(100), *(answer(STALE) for _ in range(10))])
    stale = [answer(STALE, f"kb-{n % 12}", fails=True) for n in range(40)]
    await story.take([one for pair in zip(stale, traffic(40), strict=True) for one in pair])

    await page.goto(str(site.client.make_url(f"/incidents/{story.incidents()[0].id}")))
    await expect(page.locator(".diagnosis")).to_contain_text("Corpus")
    await expect(page.locator(".findings .document-name")).to_have_text([STALE])
    assert await fits_a_phone(page)

    await follow(page, "All documents since the onset")
    await expect(page.locator("#suspects > li")).to_contain_text(["40 of 40 sampled answers"])
    await follow(page, "24h")
    await expect(page.locator("#suspects > li")).to_contain_text(["40 of 50 sampled answers"])
    await expect(page.locator("#gaps > li")).to_contain_text(["bitcoin"])
    assert await fits_a_phone(page)

    await follow(page, STALE)
    await expect(page.locator(".notice")).to_contain_text(STALE)
    await expect(page.locator(".answers > li")).to_have_count(25)
    await page.locator("select[name=group]").select_option("document")
    async with page.expect_navigation():
        await page.get_by_role("button", name="Search").click()
    await expect(page.locator(".findings > li", has_text=STALE)).to_contain_text("of 50 answers")
    assert await fits_a_phone(page)
