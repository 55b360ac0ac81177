import pytest

from monitor.durations import HOUR, MINUTE, format_time
from monitor.review import window
from monitor.store.schema.tables import exchanges
from tests.support.events import exchange, vote


@pytest.fixture
async def site(site, clock):
    """At 08:58: 35 quick, liked answers in the last hour, after 34 slow, disliked ones."""
    clock.now += 58 * MINUTE
    for service in ("shop", "docs"):
        for n in range(69):
            common = {"service": service, "timestamp": clock.now - 100 * n - 200 * (n >= 35) - 5}
            await site.send(
                exchange(str(n), latency_ms=400 if n < 35 else 9000, **common),
                vote(str(n), "up" if n < 35 else "down", **common),
            )
    await site.score_all()
    return site


def counts(view):
    return {view["requests"], *(one["overall"]["count"] for one in view["series"].values())}


async def test_every_figure_is_of_one_window_whichever_row_is_chosen(site, clock, monkeypatch):
    for most_rows in (3000, 5):
        monkeypatch.setattr("monitor.review.trends.MAX_ROWS", most_rows)
        view = await site.get("services/shop", since="1h")
        assert (counts(view), view["since"]) == ({35}, format_time(clock.now - HOUR))
        assert view["series"]["satisfaction"]["overall"]["value"] == 5
        assert view["latency_seconds"][0]["p99"] <= 0.5
        for service in ("shop", "docs"):
            text = (await site.page(f"/?since=1h&service={service}")).text
            assert text.count("5.0 n=35") == 2 and "n=69" not in text

    def read(since, until):
        found = site.database.read_now(window.load_window, since, until, clock.now)
        return site.database.read_now(found.traffic, "shop")["requests"]

    assert read(clock.now - 80 * MINUTE, clock.now - 10 * MINUTE) == 40

    # Where the rows are too many to read, or gone, all of it begins at the hour, and says so.
    with monkeypatch.context() as patch:
        patch.setattr(window, "MAX_SCANNED", 100)
        busy = await site.get("services/shop", since="1h")
    await site.database.write(lambda store: store.execute(exchanges.delete()))
    for view in (busy, await site.get("services/shop", since="1h")):
        assert (counts(view), view["since"]) == ({69}, format_time(clock.now - 118 * MINUTE))
    assert "since 2027-01-15 07:00 UTC" in (await site.page("/?since=1h")).text
