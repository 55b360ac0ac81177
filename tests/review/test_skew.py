"""A producer whose timestamps are off is named in the metrics, the log, the overview and doctor."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from structlog.testing import capture_logs

from monitor.doctor.report import Checklist
from monitor.doctor.store import check_store
from monitor.durations import HOUR, MINUTE
from tests.pipeline.drift.replicas import QUICK, Replica, broken, healthy
from tests.scoring.fakes import FakeScorer
from tests.support.events import exchange, vote


async def _send(site, age, count=5, **fields):
    now = site.clock.now
    await site.send(
        *(exchange(f"{now}-{age}-{n}", timestamp=now - age, **fields) for n in range(count))
    )


async def _look(site, **labels):
    await site.maintenance.skews.step()
    names = ("rag_event_skew_seconds", "rag_backfill_catching_up")
    return [one.value for name in names for one in site.scrape().matching(name, **labels)]


async def test_local_time_with_no_zone_is_reported_until_it_is_mended(site, clock, capsys):
    clock.now = float(int(time.time()))  # Doctor goes by the real clock.
    await _send(site, 0, service="legal")
    local = datetime.fromtimestamp(clock.now, UTC).replace(tzinfo=None) - timedelta(hours=5)
    late = [exchange(n, timestamp=local.isoformat()) for n in range(9)]
    await site.send(*late, *late, vote(1, timestamp=local.isoformat()), vote(2))
    with capture_logs() as logs:
        assert await _look(site) == [5 * HOUR, 0]
        await _send(site, 5 * HOUR, count=1)
        await _look(site)

    counted = site.scrape().matching("rag_backfill_events_total")
    assert {one.labels["service"]: one.value for one in counted} == {"shop": 11, "legal": 0}
    assert [(entry["log_level"], entry["service"]) for entry in logs] == [("warning", "shop")]
    finding = "The latest 10 events of shop were all backfill, the newest 5h old."
    page = await (await site.client.get("/?service=shop")).text()
    assert finding in page and "Learning what is normal" in page
    assert "Only backfill" in await (await site.client.get("/?service=legal")).text()
    check_store(Checklist(), site.settings, 0)
    assert f"warn  {finding}" in capsys.readouterr().out

    await _send(site, 2)
    assert await _look(site) == []
    assert (await site.get("services/shop"))["skew"] is None


async def test_a_backlog_gains_on_the_present_and_a_slow_clock_does_not(new_site, clock):
    first, second = await new_site(), await new_site()
    for minute in range(30):
        replica = (first, second)[minute % 2]
        await _send(replica, 6 * HOUR - minute * 2 * MINUTE, service="backlog")
        # Two hosts, in different time zones.
        await _send(replica, (2 + 3 * (minute % 2)) * HOUR + minute % 7, service="slow")
        await _look(replica)
        clock.now += MINUTE
    assert (await _look(first, service="backlog"))[1] == 1
    assert (await _look(first, service="slow"))[1] == 0

    for _ in range(11):  # What is left of the age is the producer's clock.
        await _send(first, 5 * HOUR, service="backlog")
        await _look(first)
        clock.now += MINUTE
    assert (await _look(second, service="backlog"))[1] == 0


@pytest.mark.parametrize(("late", "live"), [(50, 1), (2, 0)], ids=["replay", "retries"])
async def test_late_events_among_live_ones_are_only_counted(new_site, late, live):
    site = await new_site()
    await _send(site, 0, count=live)
    await _send(site, 3 * HOUR, count=late)
    assert await _look(site) == []
    assert site.scrape().total("rag_backfill_events_total") == late


async def test_a_clock_that_is_ahead_is_reported_too(new_site):
    site = await new_site()
    await _send(site, -2 * HOUR)
    assert await _look(site) == [-2 * HOUR, 0]
    assert site.scrape().total("rag_backfill_events_total") == 0
    assert "dated 2h in the future" in await (await site.client.get("/")).text()


async def test_a_service_that_has_gone_blind_is_not_called_healthy(new_site):
    site = await new_site(**QUICK)
    await Replica(site, FakeScorer()).take(healthy())
    assert (await site.get("services/shop"))["state"] == "healthy"
    await _look(site)
    await _send(site, 2 * HOUR)
    await _look(site)
    assert (await site.get("services/shop"))["state"] == "backfill"
    assert "Only backfill" in await (await site.client.get("/")).text()


async def test_a_clock_that_is_ahead_hides_no_fall(new_site, clock):
    replica = Replica(await new_site(**QUICK), FakeScorer())
    await replica.take(healthy())
    await replica.take(broken(timestamp=clock.now + 9 * HOUR))
    assert replica.gauge("paging") == 1
