"""Recurring sentences and bad endings, from the events to the incident's page."""

import pytest

from monitor.pipeline.drift.baselines import Baselines
from monitor.pipeline.drift.worker import DriftWorker
from monitor.store import erasure
from monitor.store.schema.tables import evaluations
from tests.pipeline.drift.replicas import QUICK
from tests.review.test_overview import watch_for_drift
from tests.scoring.fakes import FakeScorer
from tests.support.help_desk import FOOTER, questions


@pytest.fixture
def new_desk(new_site, clock):
    async def start(**settings):
        site = await new_site(**QUICK | settings)
        worker = DriftWorker(site.runtime, site.settings)

        async def take(events):
            clock.now += 60
            await site.send(*events)
            await site.score_all(FakeScorer())
            await watch_for_drift(worker)
            return (await site.get("incidents"))["incidents"]

        await take(questions(120))
        return site, take

    return start


def with_footer(count, footer=FOOTER):
    return questions(count, lambda index: footer, "v8")


def flagged(site, latest):
    return sum(row.hallucinated for row in site.rows(evaluations)[-latest:])


async def test_footer_is_a_ticket_and_a_click_leaves_it_out_until_taken_back(store, new_desk):
    site, take = await new_desk(store=store)
    [incident] = await take(with_footer(60))
    assert (list(incident["signals"]), incident["severity"]) == (["recurring_sentence"], "ticket")
    assert site.scrape().total("rag_drift_paging") == 0
    assert site.scrape().total("rag_drift_ticket", signal="recurring_sentence") == 1
    path = f"/incidents/{incident['id']}"
    page = await site.page(path)
    assert f"“{FOOTER}”" in page.text and "100%" in page.text
    assert "One unsupported sentence is in 100% of answers" in (await site.page("/")).text

    [action] = [one.lstrip(".") for one in page.values("action") if one.endswith("/ignore")]
    for _ in range(2):
        reply = await site.client.post(action, data={"author": "Ada"})
        assert "Left out by Ada" in await reply.text()
    assert [one["state"] for one in await take(with_footer(20))] == ["resolved"]
    assert flagged(site, 20) == 0

    [sentence] = (await site.get(path[1:]))["recurring_sentences"]
    await site.post(f"{path[1:]}/sentences/{sentence['id']}/restore")
    assert (await take(with_footer(20)))[0]["state"] == "firing"
    assert flagged(site, 20) == 0  # Set aside before the scorer, and still counted for the ticket.
    view = await site.get(path[1:])
    assert (view["ending"], view["recurring_sentences"][0]["ignored_by"]) == ("undone", None)
    await site.post(f"{path[1:]}/sentences/other/ignore", status=404)


async def test_release_that_brought_a_sentence_is_not_promoted_until_it_is_accepted(
    store, new_desk
):
    site, take = await new_desk(store=store, drift_margin=0.3)

    async def verdict(value, **more):
        return await site.get("services/shop/canary", label="prompt", value=value, **more)

    await take(with_footer(25))
    [incident] = await take(with_footer(200) + questions(60, lambda index: FOOTER, "v9"))
    held = await verdict("v8", against="v7")
    assert {one["state"] for one in held["signals"].values()} == {"within_margin"}
    assert (held["verdict"], held["seconds_left"]) == ("wait", None)
    assert "One unsupported sentence is in 100% of its answers" in held["reason"]
    assert (await verdict("v9", against="v8"))["verdict"] == "promote"  # It only kept it.

    path = f"incidents/{incident['id']}"
    [sentence] = (await site.get(path))["recurring_sentences"]
    await site.post(f"{path}/sentences/{sentence['id']}/ignore")
    await take(with_footer(5))
    assert (await verdict("v8", against="v7"))["verdict"] == "promote"


async def test_sentence_left_out_stays_on_the_page_while_another_keeps_it_firing(new_desk):
    site, take = await new_desk()
    footer = f"{FOOTER} Our teams love helping everyone every day."
    [incident] = await take(with_footer(40, footer))
    path = f"incidents/{incident['id']}"
    first, second = (await site.get(path))["recurring_sentences"]
    await site.post(f"{path}/sentences/{first['id']}/ignore")
    await take(with_footer(10, footer))
    shown = {
        one["text"]: one["ignored_by"] for one in (await site.get(path))["recurring_sentences"]
    }
    assert shown == {first["text"]: "Ada", second["text"]: None}


async def test_scorer_never_sees_a_sentence_with_a_ticket_which_ends_when_it_goes(new_desk):
    site, take = await new_desk()
    await take(with_footer(30))
    assert flagged(site, 30) == 30
    assert [one["state"] for one in await take(with_footer(120))] == ["firing"]
    assert flagged(site, 20) == 0
    assert [one["state"] for one in await take(questions(110, prompt="v9"))] == ["resolved"]


async def test_slogan_without_a_full_stop_is_a_ticket_that_keeps_naming_its_release(new_desk):
    _, take = await new_desk()
    slogan = FOOTER.rstrip(".")
    for events in ([one] for one in with_footer(3, slogan)):
        await take(events)
    await take(with_footer(30, slogan))
    [incident] = await take(questions(30, lambda index: slogan, "v9"))
    assert list(incident["signals"]) == ["recurring_sentence"]
    assert (incident["suspect"]["value"], incident["suspect"]["count"]) == ("v8", 33)


async def test_click_leaves_a_sentence_out_for_its_own_service_alone(new_desk):
    site, take = await new_desk()
    await take([one | {"service": "docs"} for one in questions(120)])
    [incident] = await take(with_footer(30))
    [sentence] = (await site.get(f"incidents/{incident['id']}"))["recurring_sentences"]
    await site.post(f"incidents/{incident['id']}/sentences/{sentence['id']}/ignore")
    found = await take([one | {"service": "docs"} for one in with_footer(30)] + with_footer(30))
    assert {one["service"]: one["ending"] for one in found} == {"shop": "accepted", "docs": None}


async def test_erased_answers_no_longer_show_their_sentence(new_desk, clock):
    site, take = await new_desk()
    [incident] = await take([one | {"user_id": "u-1"} for one in with_footer(30)])
    await site.database.write(erasure.erase, erasure.Subject("user_id", "u-1"), clock.now)
    assert "proudly" not in (await site.page(f"/incidents/{incident['id']}")).text
    assert not any(row.sketch for row in site.rows(evaluations)[-30:])


async def test_setting_leaves_a_sentence_out_of_the_stored_scores(new_desk):
    site, take = await new_desk(ignore_sentences=["served .* since 1987"])
    assert await take(with_footer(20)) == []
    assert flagged(site, 20) == 0


async def test_cut_off_answers_page_from_unsampled_traffic_and_can_be_accepted(store, new_desk):
    site, take = await new_desk(store=store, sample_rate=0, min_per_hour=0)
    cut = [one | {"finish_reason": "length"} for one in questions(40, prompt="v8")]
    [incident] = await take(cut)
    assert (incident["signal"], incident["suspect"]["value"]) == ("truncation_rate", "v8")
    assert site.scrape().total("rag_drift_paging", signal="truncation_rate") == 1
    assert "Truncation rate rose from 0%" in (await site.page(f"/incidents/{incident['id']}")).text
    overall = (await site.get("services/shop"))["series"]["truncation_rate"]["overall"]
    assert (overall["value"], overall["count"]) == (0.25, 160)

    change = {"signals": ["truncation_rate"], "reason": "Meant."}
    await Baselines(site.database, site.settings, site.clock).change("shop", "accept", change)
    assert [one["state"] for one in await take([])] == ["resolved"]


async def test_empty_answers_of_a_canary_page_and_are_listed(new_desk):
    site, take = await new_desk()
    new, old = questions(60, prompt="v8"), questions(240)
    new = [one | {"answer": ""} if n % 2 else one for n, one in enumerate(new)]
    [incident] = await take([one for n in range(60) for one in (new[n], *old[4 * n : 4 * n + 4])])
    alarm = incident["signals"]["empty_rate"]
    assert (alarm["severity"], alarm["suspect"]["value"]) == ("page", "v8")
    assert "only answers with prompt=v8" in (await site.page(f"/incidents/{incident['id']}")).text
