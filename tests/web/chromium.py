"""Headless Chromium, and what its tests do again and again."""

import pytest
from playwright.async_api import async_playwright, expect

from tests.servers.process import require

_PATIENCE_MS = 120_000
# Of the page, or of a link that has scrolled out of the navigation.
_RIGHT_EDGE = """Math.max(
    document.documentElement.scrollWidth,
    ...[...document.querySelectorAll(".top a")].map((link) => link.getBoundingClientRect().right)
)"""


@pytest.fixture
async def new_page():
    """Each has its own cookies. A script that fails, or anything blocked, fails the test."""
    program = require("chromium", "chromium-browser", "google-chrome", package="chromium")
    expect.set_options(timeout=_PATIENCE_MS)
    problems = []
    async with async_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = await playwright.chromium.launch(executable_path=program, args=flags)

        async def open_page():
            page = await browser.new_page()
            page.set_default_timeout(_PATIENCE_MS)
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on(
                "console", lambda entry: "status of 40" in entry.text or problems.append(entry.text)
            )
            return page

        yield open_page
        await browser.close()
    assert problems == []


@pytest.fixture
async def page(new_page):
    return await new_page()


async def press(page, key):
    """A key that leads to another page."""
    async with page.expect_navigation():
        await page.keyboard.press(key)


async def follow(page, link):
    async with page.expect_navigation():
        await page.get_by_role("link", name=link).click()


async def fits_a_phone(page):
    await page.set_viewport_size({"width": 360, "height": 740})
    width = (await page.locator("html").bounding_box())["width"]
    is_inside = await page.evaluate(_RIGHT_EDGE) <= width
    await page.set_viewport_size({"width": 1280, "height": 800})
    return is_inside
