"""Signing in with a named token, in headless Chromium."""

import pytest
from playwright.async_api import expect

from tests.support.events import exchange
from tests.web.chromium import fits_a_phone, follow, press

pytestmark = pytest.mark.servers

TOKENS = [
    {"name": f"legal {level}ers", "token": f"{level}-key", "services": ["legal"], "access": level}
    for level in ("read", "review")
]


async def test_a_reviewer_labels_and_a_reader_only_looks(new_site, page):
    site = await new_site(tokens=TOKENS)
    await site.add(exchange(service="legal", query="May we sue?"), exchange())

    async def open_the_answer(name, token):
        await page.goto(str(site.client.make_url("/queue")))
        await page.get_by_label("Your name").fill(name)
        await page.get_by_label("Token", exact=True).fill(token)
        await press(page, "Enter")
        await expect(page.locator(".answers > li")).to_have_count(1)
        await expect(page.locator("select[name=service] option")).to_have_text(["All", "legal"])
        await follow(page, "May we sue?")

    await open_the_answer("Ada", "review-key")
    await page.keyboard.press("2")
    await press(page, "s")
    await expect(page.locator("#reviews b")).to_have_text(["Ada (legal reviewers)"])
    await expect(page.get_by_label("Your name")).to_have_value("Ada")
    await expect(page.locator("[name=faithful][value=no]")).to_be_checked()
    async with page.expect_navigation():
        await page.get_by_role("button", name="Sign out").click()

    await open_the_answer("Bo", "read-key")
    await expect(page.locator(".top")).to_contain_text("legal readers · read")
    await expect(page.locator("#reviews")).to_contain_text("Not faithful")
    await expect(page.locator("main form")).to_have_count(0)
    await expect(page.locator("#back")).to_be_visible()
    assert await fits_a_phone(page)
    await page.goto(str(site.client.make_url("/answers/shop/r-1")))
    await expect(page.locator("main")).to_contain_text("legal readers is only for legal.")
