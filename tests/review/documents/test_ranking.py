import json

import pytest

from monitor.durations import DAY, HOUR, format_time
from monitor.review.documents import ranking
from monitor.review.documents.recorder import DocumentRecorder
from monitor.store.erasure import Subject, erase
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.tables import evaluations, texts
from tests.packaging.record_store import STORES
from tests.packaging.test_old_stores import restore
from tests.review.documents.library import answer, failing, record, suspect_ids, suspects, traffic
from tests.support.events import request, response, vote


async def test_stale_documents_are_named_and_the_rest_are_not(site):
    await site.add(*traffic(100), *traffic(30, service="legal"))
    assert await suspects(site) == []
    assert "No document stands out" in (await site.page("/documents?service=shop")).text

    site.clock.now += 2 * HOUR
    await site.add(*failing("refunds", 20), *failing("fees", 10))
    first, second = await suspects(site)
    assert (first["id"], second["id"], first["reasons"]) == ("refunds", "fees", ["unsupported"])
    assert (first["unsupported"]["failed"], first["unsupported"]["count"]) == (20, 20)
    assert await suspects(site, "legal") == []
    assert await suspects(site, until="1h") == []


async def test_document_that_has_just_gone_stale_is_not_hidden_by_its_past(new_site):
    site = await new_site()
    await site.add(*(answer(f"kb-{n % 4}", fails=n % 9 == 0) for n in range(300)))
    site.clock.now += HOUR
    await site.add(*(answer(f"kb-{n % 4}", fails=n % 8 == 0) for n in range(100)))
    [found] = await suspects(site)
    assert (found["id"], found["unsupported"]["count"]) == ("kb-0", 25)
    assert found["unsupported"]["since"] == format_time(site.clock.now)
    assert "from 0 seconds ago on" in (await site.page("/documents")).text


async def test_documents_that_always_come_together_are_both_listed_as_such(new_site):
    site = await new_site()
    await site.add(*traffic(100), *(answer("page-1", "page-2", fails=True) for _ in range(10)))
    found = {one["id"]: one["inseparable_from"] for one in await suspects(site)}
    assert found == {"page-1": ["page-2"], "page-2": ["page-1"]}


async def test_a_great_many_that_always_come_together_are_not_all_listed(new_site):
    site = await new_site()
    pages = [f"page-{n}" for n in range(300)]
    await site.add(*traffic(60), *(answer(*pages, fails=True) for _ in range(10)))
    reply = await site.get("services/shop/documents")
    assert (len(reply["documents"]), reply["unsupported"]["has_more_suspects"]) == (10, True)


async def test_chunk_without_an_id_is_known_by_its_text_though_redaction_changes_it(new_site):
    site = await new_site()
    chunks = [{"text": f"[{n}] Write to{' ' * n}help@example.com for a refund."} for n in (1, 2)]
    await site.add(*traffic(100), *failing(chunks[0], 6), *failing(chunks[1], 6))
    [found] = await suspects(site)
    assert (found["unsupported"]["count"], found["id"]) == (12, found["key"])
    assert "Write to [EMAIL_" in found["text"]


async def test_one_conversation_is_one_piece_of_evidence(new_site):
    site = await new_site()
    await site.add(*traffic(100), *failing("refunds", 10, session_id="s-1"))
    assert await suspects(site) == []
    await site.add(*(one for n in range(8) for one in failing("refunds", 2, session_id=f"t-{n}")))
    assert await suspect_ids(site) == ["refunds"]


async def test_bad_release_is_not_laid_on_the_documents_that_came_with_it(new_site):
    site = await new_site()
    labels = {"index": "v2"}
    reindexed = [answer(f"new-{n % 6}", fails=n % 7 > 0, labels=labels) for n in range(90)]
    await site.add(*traffic(300, labels={"index": "v1"}), *reindexed)
    assert await suspects(site) == []


async def test_votes_on_unsampled_answers_count_and_their_scores_do_not(store, new_site):
    site = await new_site(store=store, sample_rate=0, min_per_hour=0)
    liked, disliked = traffic(60), failing("refunds")
    votes = [vote(one["id"], "up") for one in liked] + [vote(one["id"]) for one in disliked]
    await site.add(*liked, *disliked, *votes)
    await record(site)
    site.clock.now += 2 * HOUR
    await site.maintenance.expire()

    reply = await site.get("services/shop/documents")
    [found] = reply["documents"]
    assert (found["id"], found["reasons"]) == ("refunds", ["voted_down"])
    assert found["voted_down"]["failed"] == 12
    assert (reply["voted_down"]["count"], reply["unsupported"]["count"]) == (72, 0)

    await site.add(*(vote(one["id"], "up") for one in disliked))
    assert await suspects(site) == []


async def test_vote_counts_once_both_halves_have_followed_it(new_site):
    site = await new_site(sample_rate=0, min_per_hour=0)
    recorder = DocumentRecorder(site.runtime, site.settings)
    counts = []
    for event in (vote(rating="up"), request(), response()):
        await site.add(event)
        site.clock.now += 400
        await recorder.record_votes()
        counts.append((await site.get("services/shop/documents"))["voted_down"]["count"])
    assert counts == [0, 0, 1]


async def test_rates_are_weighted_by_the_chance_of_being_sampled(new_site):
    site = await new_site()
    await site.add(*traffic(100), *failing("refunds", 12), answer("refunds", labels={"a": "b"}))
    rare = retrievals.update().where(retrievals.c.labels != "{}").values(inclusion=0.25)
    site.database.write_now(lambda connection: connection.execute(rare))
    [found] = await suspects(site)
    assert found["unsupported"]["rate"] == pytest.approx(12 / 16)


async def test_answers_of_an_earlier_version_appear_but_not_their_one_sided_votes(store, new_site):
    site = await new_site(store=store, sample_rate=0.5, min_per_hour=0)
    disliked = failing("refunds", 40)
    await site.add(*traffic(120), *disliked, *(vote(one["id"]) for one in disliked))
    [before] = await suspects(site)
    site.database.write_now(lambda connection: connection.execute(retrievals.delete()))
    site.clock.now += DAY
    await site.maintenance.expire()
    await record(site)
    [after] = await suspects(site)
    assert after == before
    assert 0 < after["voted_down"]["count"] == after["unsupported"]["count"] < 40


async def test_answers_in_a_released_versions_store_appear(new_site, clock, tmp_path):
    restore(STORES / "0.1.0.sql", store := str(tmp_path / "old.db"), None)
    clock.now = json.loads((STORES / "0.1.0.json").read_bytes())["time"]
    await record(site := await new_site(store=store))
    with_text = {row.event_id for row in site.rows(texts)}
    scored = [row for row in site.rows(evaluations) if row.hallucinated is not None]
    expected = sum(row.reason == "sample" and row.event_id in with_text for row in scored)
    assert (await site.get("services/shop/documents"))["unsupported"]["count"] == expected > 50


@pytest.mark.parametrize(
    "name", ["https://wiki/a b?c=1&d#e", "<img src=x onerror=alert(1)>", "100%_ü/../" + "x" * 5000]
)
async def test_an_id_stays_text(new_site, name):
    site = await new_site()
    await site.add(*traffic(60), *failing(name))
    assert await suspect_ids(site) == [name]
    page = await site.page("/documents")
    assert name[:100] in page.text
    assert not page.values("onerror")


async def test_erasure_and_retention_take_the_documents_with_the_text(site):
    await site.add(*traffic(60), *failing("jane-doe.pdf", user_id="u-1"), *failing("fees"))
    assert sorted(await suspect_ids(site)) == ["fees", "jane-doe.pdf"]
    await site.database.write(erase, Subject("user_id", "u-1"), site.clock.now)
    await record(site)
    assert (await suspect_ids(site), len(site.rows(retrievals))) == (["fees"], 72)

    await site.label(labelled := site.rows(retrievals)[0].event_id, faithful=True)
    site.clock.now += 31 * DAY
    await site.maintenance.expire()
    assert [row.event_id for row in site.rows(retrievals)] == [labelled]


async def test_erasure_finds_a_voted_answer_whose_exchange_has_been_forgotten(new_site):
    site = await new_site(sample_rate=0, min_per_hour=0)
    await site.add(liked := answer("kb-1", user_id="u-1"), vote(liked["id"], "up"))
    await record(site)
    site.clock.now += 10 * DAY
    await site.maintenance.expire()
    assert len(site.rows(retrievals)) == 1
    await site.database.write(erase, Subject("user_id", "u-1"), site.clock.now)
    assert site.rows(retrievals) == []


async def test_without_keep_text_a_document_is_known_by_its_hash_alone(new_site):
    site = await new_site(keep_text=False)
    await site.add(*traffic(60), *failing("kb-77"))
    [found] = await suspects(site)
    assert (found["id"], found["text"]) == ("sha256:200eb24cab172ddc", None)


async def test_page_says_when_it_did_not_read_everything(new_site, monkeypatch):
    monkeypatch.setattr(ranking, "MAX_ANSWERS", 20)
    site = await new_site()
    await site.add(*traffic(30))
    assert "Only the latest 20 sampled answers were read" in (await site.page("/documents")).text


@pytest.mark.parametrize(
    ("path", "status"),
    [("nobody/documents", 404), ("shop/documents?since=soon", 400), ("shop/documents?x=1", 400)],
)
async def test_bad_request_is_refused(new_site, path, status):
    site = await new_site()
    await site.add(*traffic(2))
    assert (await site.client.get(f"/api/v1/services/{path}")).status == status
