import pytest

from monitor.drift.status import AlarmStatus
from monitor.pipeline.drift.updates import record_alarms
from monitor.pipeline.drift.worker import DriftWorker
from monitor.review.incidents import details
from monitor.signals.registry import SIGNALS
from monitor.store.review.incidents import latest_incidents
from monitor.store.schema.tables import evaluations
from tests.review.test_overview import HURRIED, watch_for_drift
from tests.support.events import exchange, vote


@pytest.fixture
async def firing(store, new_site, clock):
    """A site and its incident, in which 12 bad answers were each given 4 times."""
    site = await new_site(store=store, **HURRIED)
    await site.add(*(exchange(f"good-{n}", labels={"prompt": "v7"}) for n in range(100)))
    clock.now += 10
    answers = [f"It is made of gold {n % 12}." for n in range(48)]
    await site.add(
        *(exchange(f"bad-{n}", labels={"prompt": "v8"}, answer=a) for n, a in enumerate(answers))
    )
    await watch_for_drift(DriftWorker(site.runtime, site.settings))
    [incident] = site.database.read_now(latest_incidents, "shop")
    return site, incident


async def test_the_worst_answers_differ_and_are_counted(firing):
    site, incident = firing
    text = (await site.page(f"/incidents/{incident.id}")).text
    assert sorted(text.count(f"gold {n}.") for n in range(12)) == [0] * 2 + [1] * 10
    assert text.count("Given 4 times") == 10 and "Repeats are counted" not in text


@pytest.mark.parametrize("bound", ["MAX_COMPARED", "MAX_RANKED"])
async def test_counts_of_a_part_of_the_answers_say_so(firing, monkeypatch, bound):
    monkeypatch.setattr(details, bound, 20)
    site, incident = firing
    assert "among the 20 worst answers" in (await site.page(f"/incidents/{incident.id}")).text


async def test_the_page_and_the_api_list_each_signals_own_worst_answers(site, clock):
    scores = {
        "slow": {"latency_ms": 9000},
        "invented": {"faithfulness": 0.0, "hallucinated": True},
        "off-topic": {"answer_relevancy": 0.1},
        "ill-retrieved": {"context_relevancy": 0.1, "truncated": True},
        "refused": {"outcome": "refusal", "faithfulness": None, "hallucinated": None},
        "bare": {
            "outcome": "no_context",
            "empty": True,
            "faithfulness": None,
            "hallucinated": None,
        },
        "disliked": {"hallucination_probability": 0.01},
    }
    events = [exchange(name, query=name, latency_ms=90) for name in scores]
    await site.add(*events, vote("disliked"))
    for name, values in scores.items():
        change = evaluations.update().filter_by(event_id=name).values(values)
        await site.database.write(lambda connection, change=change: connection.execute(change))

    worst = {}
    for signal in SIGNALS:
        onset = clock.now - 60
        alarm = AlarmStatus("page", 0.9, 0.8, 7, onset, onset, None, "service", "generation")
        found = await site.database.write(record_alarms, "shop", None, {signal: alarm}, clock.now)
        ids = [answer["id"] for answer in (await site.get(f"incidents/{found}"))["worst_answers"]]
        links = (await site.page(f"/incidents/{found}")).values("href")
        assert [link.rpartition("/")[2] for link in links if "/answers/" in link] == ids
        worst[signal] = (ids[0], len(ids))
    assert worst == {
        "faithfulness": ("invented", 5),
        "hallucination_rate": ("invented", 5),
        "answer_relevancy": ("off-topic", 7),
        "context_relevancy": ("ill-retrieved", 7),
        "refusal_rate": ("refused", 1),
        "no_context_rate": ("bare", 1),
        "satisfaction": ("disliked", 1),
        "latency_p95": ("slow", 7),
        "truncation_rate": ("ill-retrieved", 1),
        "empty_rate": ("bare", 1),
        "recurring_sentence": ("invented", 5),
    }


def test_repeats_ignore_case_and_spacing_and_need_text():
    texts = [("Why?", "So."), ("why? ", "SO."), ("How?", "So."), (None, None), (None, None)]
    answers = [{"id": str(n), "query": q, "answer": a} for n, (q, a) in enumerate(texts)]
    got = [(one["id"], one["count"]) for one in details.collapse_repeats(answers)]
    assert got == [("0", 2), ("2", 1), ("3", 1), ("4", 1)]


async def test_the_title_and_the_suspect_say_what_each_covers(firing):
    site, incident = firing
    alarm = incident.alarms["faithfulness"]
    assert alarm.suspect.count < alarm.count == 48
    text = (await site.page(f"/incidents/{incident.id}")).text
    assert "48 scores in the drift test" in text
    assert f"from the last diagnosis, over {alarm.suspect.count} scores" in text
