import pytest

from monitor.durations import DAY
from monitor.events.documents import document_key
from monitor.store.erasure import Subject, erase
from monitor.store.schema.drift_tables import drift_states, incidents
from tests.pipeline.drift.replicas import QUICK
from tests.review.documents.library import INVENTED, record, traffic
from tests.review.test_incident_stories import Story
from tests.support.events import vote

STALE = ["kb-3", "kb-7"]


@pytest.fixture
async def story(new_site):
    story = Story(await new_site(**QUICK))
    await story.take(traffic(150, size=8))
    await story.take(traffic(100, STALE, size=8, user_id="u-1"))
    return story


async def test_incident_names_the_documents_and_prometheus_only_the_stage(story):
    view, page = await story.view(), await story.page()
    assert (view["stage"], sorted(one["id"] for one in view["documents"])) == ("corpus", STALE)
    assert all(one["after"] == 0 and one["before"] > 0.8 for one in view["documents"])
    assert "index again" in view["usual_fix"]
    assert all(words in page.text for words in (*STALE, "2 documents", "Corpus", "index again"))
    scrape = story.site.scrape()
    assert scrape.matching("rag_drift_incident_info", signal="faithfulness", stage="corpus")
    assert "kb-" not in str(scrape.samples)

    saved = str([story.site.rows(table) for table in (incidents, drift_states)])
    assert not any(trace in saved for trace in ("kb-", "corpus", *map(document_key, STALE)))


async def test_second_incident_names_its_own_document(story):
    await story.take(traffic(200, size=8))
    await story.take(traffic(100, ["kb-1"], size=4))
    later, earlier = await story.view(0), await story.view(1)
    assert [one["id"] for one in later["documents"]] == ["kb-1"]
    assert sorted(one["id"] for one in earlier["documents"]) == STALE


async def test_fall_in_votes_on_unsampled_answers_names_its_documents(new_site):
    story = Story(await new_site(**QUICK, sample_rate=0, min_per_hour=0))
    for events in (traffic(150, size=8), traffic(100, STALE, size=8)):
        ratings = ("down" if one["answer"] == INVENTED else "up" for one in events)
        await story.site.send(*events, *map(vote, (one["id"] for one in events), ratings))
        await record(story.site)
        await story.take([])
    view = await story.view()
    assert (view["signal"], view["stage"]) == ("satisfaction", "corpus")
    assert sorted(one["id"] for one in view["documents"]) == STALE


@pytest.mark.parametrize("how", ["erasure", "retention"])
async def test_incident_forgets_its_documents_with_their_answers(story, how):
    site = story.site
    if how == "erasure":
        await site.database.write(erase, Subject("user_id", "u-1"), site.clock.now)
    else:
        site.clock.now += 31 * DAY
        await site.maintenance.expire()
    view = await story.view()
    assert (view["stage"], [one["key"] for one in view["documents"]]) == ("corpus", [None, None])
    assert "expired or been erased" in (text := (await story.page()).text)
    assert "kb-" not in text
