"""The demo's second act, and the pages that it links to in headless Chromium."""

import re

import pytest
from playwright.async_api import expect

from tests.support.demo import running_demo
from tests.web.chromium import fits_a_phone, follow, new_page, page

__all__ = ["new_page", "page"]

pytestmark = [pytest.mark.servers, pytest.mark.models]

STALE = {"kb-battery", "kb-prices", "kb-refunds"}


@pytest.fixture
async def steps(tmp_path):
    """What the act printed before its first step, and in each. The service stays up."""
    async with running_demo(tmp_path, "--act", "2") as process:
        shown = await process.stdout.readuntil(b"The service is still up")
        yield re.split(r"\n\d/5 ", shown.decode())
    assert process.returncode == 0


def links(step):
    return re.findall(r"http://\S+", step)


def are_stale(names):
    """One of the three may be named a little later than the others."""
    return len(names) >= 2 and set(names) <= STALE


async def test_each_finding_is_told_and_its_link_shows_it(steps, page):
    _, learning, good_canary, bad_canary, stale_index, rude_model = steps
    assert re.search(r"support-bot: faithfulness 0\.9\d, politeness 4\.\d\d\n", learning)
    assert re.search(r"staff-helper: faithfulness 0\.9\d\n", learning)

    assert re.search(r"PROMOTE +prompt=v8", good_canary)
    await page.goto(links(good_canary)[0])
    await expect(page.locator("#verdict")).to_contain_text("prompt=v8 ✓ Promote")
    assert re.search(r"ROLL BACK +prompt=v9", bad_canary)
    await page.goto(links(bad_canary)[0])
    await expect(page.locator("#verdict")).to_contain_text("prompt=v9 ✕ Roll back")
    await expect(page.locator("#verdict")).to_contain_text("hallucination rate")
    assert await fits_a_phone(page)

    assert re.search(r"PAGE +staff-helper", stale_index)
    assert re.search(r"Stage +corpus", stale_index)
    assert are_stale(re.findall(r"kb-\w+", stale_index))
    incident, documents = links(stale_index)
    await page.goto(incident)
    await expect(page.locator(".diagnosis")).to_contain_text("Corpus")
    assert are_stale(await page.locator(".document-name").all_inner_texts())
    assert await fits_a_phone(page)
    await page.goto(documents)
    assert are_stale(await page.locator("#suspects .document-name").all_inner_texts())
    await expect(page.locator("#gaps")).to_contain_text(re.search("“(.+)”", stale_index)[1])
    assert await fits_a_phone(page)
    await follow(page, "An open incident names documents")
    assert page.url == f"{incident}#documents"
    await follow(page, "Incidents")
    await expect(page.get_by_role("row", name="staff-helper")).to_contain_text("document")

    assert re.search(r"TICKET +support-bot: politeness", rude_model)
    incident, queue = links(rude_model)
    await page.goto(incident)
    await expect(page.locator(".diagnosis")).to_contain_text("model=large-2")
    await follow(page, "support-bot")
    await expect(page.locator(".signal h2").first).to_contain_text("Politeness ◆ Drifting")
    await expect(page.locator(".signal .drifted").first).to_contain_text("for model=large-2")
    assert await fits_a_phone(page)
    await page.goto(queue)
    await expect(page.locator(".answers .figure").first).to_have_text("1.00politeness")
    await expect(page.locator(".answers li").first).to_contain_text("model=large-2")
    assert await fits_a_phone(page)
