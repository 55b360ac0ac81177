import random

import pytest

from monitor.durations import DAY, HOUR
from monitor.evaluation.weighted_means import WeightedMean
from monitor.pipeline.drift_worker import DriftWorker
from monitor.pipeline.review_worker import ReviewWorker
from monitor.store import trends
from monitor.store.review_tables import summaries
from monitor.store.tables import evaluations
from tests.review.browsing import Page
from tests.support.events import exchange, vote

INVENTED = {"answer": "It is made of gold."}
HURRIED = {"drift_baseline_scores": 60, "drift_provisional_days": 0}


async def watch_for_drift(worker):
    while await worker.step():
        pass


async def test_with_no_traffic_the_overview_shows_an_event_that_works(new_site):
    site = await new_site()
    command = (await site.page("/")).text
    assert f"curl {site.client.make_url('/v1/events')}" in command
    body = command.partition("-d '")[2].partition("'")[0]
    assert (await site.client.post("/v1/events", data=body)).status == 202
    assert "Can I get a refund?" in (await site.page("/answers/support-bot/r-1")).text


async def test_means_are_weighted_and_equal_from_rows_and_summaries(
    store, new_site, clock, monkeypatch
):
    site = await new_site(store=store, max_backlog=10)
    events = [
        exchange(
            str(n), timestamp=clock.now - 30 * n, latency_ms=900, **(INVENTED if n < 8 else {})
        )
        for n in range(60)
    ]
    await site.add(*events, vote("1", "up"), vote("2", "up"), vote("3", "up"), vote("4", "down"))
    await site.add(*events)
    scored = [row for row in site.rows(evaluations) if row.outcome == "scored"]
    weighted = sum(r.faithfulness / r.inclusion for r in scored) / sum(
        1 / r.inclusion for r in scored
    )
    assert weighted > sum(row.faithfulness for row in scored) / len(scored) + 0.1

    for most_rows in (1000, 5):
        monkeypatch.setattr(trends, "MOST_ROWS", most_rows)
        service = await site.get("services/shop")
        series = service["series"]
        assert service["outcomes"] == {"scored": len(scored), "shed": 60 - len(scored)}
        assert service["scored_share"] == pytest.approx(len(scored) / 60)
        assert series["faithfulness"]["overall"]["value"] == pytest.approx(weighted)
        assert series["hallucination_rate"]["overall"]["value"] == pytest.approx(1 - weighted)
        assert sum(point["count"] for point in series["faithfulness"]["points"]) == len(scored)
        assert series["satisfaction"]["overall"]["value"] == 3.75
        assert 0.75 < service["latency_seconds"][0]["p95"] <= 1

    worker = ReviewWorker(site.runtime, site.settings)
    for days, widths in ((10, {HOUR}), (100, set())):
        clock.now += days * DAY
        await worker.expire()
        assert {row.width for row in site.rows(summaries)} == widths


@pytest.mark.parametrize("count", [10, 200])
def test_the_interval_of_a_weighted_mean_covers_the_truth(count):
    chance, covered = random.Random(0), 0
    for _ in range(400):
        mean = WeightedMean()
        for _ in range(count):
            mean.add(0.5 if chance.random() < 0.2 else 1, chance.choice((1, 5)))
        covered += mean.interval.low <= 0.9 <= mean.interval.high
    assert covered >= 0.93 * 400


async def test_a_service_learns_fires_and_is_accepted_from_its_incident(store, new_site, clock):
    site = await new_site(store=store, **HURRIED)
    drift = DriftWorker(site.runtime, site.settings)

    async def traffic(prompt, numbers, **fields):
        for first in numbers[::10]:
            clock.now += 10
            batch = range(first, first + 10)
            await site.add(
                *(exchange(f"r-{n}", labels={"prompt": prompt}, **fields) for n in batch)
            )
        await watch_for_drift(drift)

    await traffic("v7", range(30))
    assert "Learning what is normal: 50%" in (await site.page("/")).text
    await traffic("v7", range(30, 100))
    assert (await site.get("services"))["services"][0]["state"] == "healthy"
    await traffic("v8", range(100, 140), **INVENTED)
    overview = await site.page("/")
    assert "Firing" in overview.text
    path = next(href for href in overview.values("href") if "incidents/" in href)[1:]

    page = await site.page(path)
    for words in ("Faithfulness fell from 1.00 to 0.00", "prompt=v8", "Generation", "made of gold"):
        assert words in page.text
    assert ("line", "onset") in [(tag, own.get("class")) for tag, own in page.elements]
    queue = next(href for href in page.values("href") if "label=" in href)
    assert "made of gold" in (await site.page(queue[2:])).text

    assert (await site.client.post(f"{path}/accept", data={"author": "Ada"})).status == 400
    reply = await site.client.post(f"{path}/accept", data={"author": "Ada", "reason": "Meant"})
    resolved = Page(await reply.text()).text
    assert "Resolved" in resolved
    assert "Ada set faithfulness to 0.00" in resolved
    clock.now += 200 * DAY
    await site.upkeep.expire()
    assert "scores of that time have expired" in (await site.page(path)).text
    assert "prompt=v8" in (await site.page("/incidents")).text
    assert "No traffic lately" in (await site.page("/")).text


async def test_a_canarys_chart_shows_the_service_before_and_the_canary_after(new_site, clock):
    site, now = await new_site(), clock.now
    await site.add(
        *(exchange(f"r-{n}", timestamp=now - n, labels={"prompt": "v7"}) for n in range(100)),
        exchange("canary", timestamp=now, labels={"prompt": "v8"}, **INVENTED),
    )
    times = (now - 100, now - 49.5, now)
    found = site.database.read_now(trends.load_canary_trends, "shop", "prompt=v8", times)
    series = found.series["faithfulness"]
    assert (series.overall.count, series.points[0].value, series.points[-1].value) == (51, 1, 0)
