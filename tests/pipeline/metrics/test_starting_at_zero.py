"""`increase()` misses the first step of a counter that was not scraped at 0 before it."""

import pytest

from monitor.durations import DAY
from tests.support.events import exchange

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

LABELS = {"model": "small", "prompt": "v3"}


def counters(pipeline):
    counts = pipeline.scrape().counts()
    prefixes = ("rag_release_", "rag_weighted_", "rag_score_weight_")
    return {series: value for series, value in counts.items() if series[0].startswith(prefixes)}


async def test_the_first_score_adds_to_series_that_are_already_there(new_pipeline):
    pipeline = new_pipeline()
    await pipeline.send(exchange("r-1", labels=LABELS))
    before = counters(pipeline)
    await pipeline.score_all()
    assert counters(pipeline) != before
    assert counters(pipeline).keys() == before.keys()


async def test_a_new_replica_exports_the_releases_in_use_before_any_event(new_pipeline, clock):
    first = new_pipeline()
    await first.send(exchange("r-0", labels={"prompt": "retired"}))
    clock.now += 2 * DAY
    await first.send(exchange("r-1", labels=LABELS))
    await first.score_all()

    second = new_pipeline()
    await second.maintenance.watch()
    before = counters(second)
    assert set(before.values()) == {0}
    assert not second.scrape().matching("rag_release_requests_total", value="retired")

    await second.send(exchange("r-2", labels=LABELS, latency_ms=120))
    await second.score_all()
    assert counters(second).keys() == before.keys()
    assert second.scrape().total("rag_release_score_ratio_count", signal="faithfulness") == 2
