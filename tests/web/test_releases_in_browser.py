"""The release page in headless Chromium."""

import pytest
from playwright.async_api import expect

from tests.canary.traffic import Rollout
from tests.web.chromium import fits_a_phone, follow, press

pytestmark = pytest.mark.servers

MARKUP = "<b>v3</b>"


async def test_from_the_overview_to_each_releases_verdict(new_site, page):
    rollout = Rollout(site := await new_site(drift_margin=0.2))
    await rollout.send(100, "v1")
    await rollout.send(80, "v1", "v2", MARKUP, wrong=0.7)
    verdict = page.locator("#verdict")

    await page.goto(str(site.client.make_url("/")))
    await follow(page, "Releases")
    await expect(verdict).to_contain_text(f"prompt={MARKUP} ✕ Roll back")
    await expect(page.get_by_role("row", name="Hallucination rate")).to_contain_text("Worse")
    assert await fits_a_phone(page)

    await follow(page, "prompt=v2")
    await page.get_by_label("Against").fill("v1")
    await press(page, "Enter")
    await expect(verdict).to_contain_text("against prompt=v1 ✓ Promote")
    await expect(page.locator(".command")).to_contain_text("canary prompt=v2 --against v1")

    await follow(page, "Its worst answers")
    await expect(page.locator(".answers li").first).to_contain_text("prompt=v2")
