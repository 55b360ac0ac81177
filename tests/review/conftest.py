from contextlib import AsyncExitStack

import pytest

from monitor.settings import Settings
from tests.review.browsing import AS_BROWSER, Page, browse
from tests.support.fixtures import Pipeline


class Site(Pipeline):
    async def add(self, *events):
        await self.send(*events)
        await self.score_all()

    async def page(self, path, status=200):
        reply = await self.client.get(path, headers=AS_BROWSER)
        assert reply.status == status, await reply.text()
        return Page(await reply.text())

    async def get(self, path, **parameters):
        reply = await self.client.get(f"/api/v1/{path}", params=parameters)
        assert reply.status == 200, await reply.text()
        return await reply.json()

    async def post(self, path, status=200, **body):
        reply = await self.client.post(f"/api/v1/{path}", json={"author": "Ada"} | body)
        assert reply.status == status, await reply.text()
        return await reply.json()

    async def label(self, event_id, **body):
        return await self.post(f"answers/shop/{event_id}/label", **body)


@pytest.fixture
async def new_site(tmp_path, clock, create_store):
    """On SQLite unless it is given `store`, and sampling everything."""
    async with AsyncExitStack() as stack:

        async def start(**settings):
            defaults = {"store": str(tmp_path / "monitor.db"), "sample_rate": 1}
            create_store(settings.get("store", defaults["store"]))
            site = Site(Settings(**defaults | settings), clock)
            stack.callback(site.database.close)
            site.client = await stack.enter_async_context(browse(site))
            return site

        yield start


@pytest.fixture
async def site(store, new_site):
    """On both databases."""
    return await new_site(store=store)
