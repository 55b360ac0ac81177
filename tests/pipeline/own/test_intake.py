"""Own scores count once, in any order, and a bad one costs nothing else."""

import itertools
import random

import pytest

from monitor.durations import DAY
from monitor.events.bounds import pacing
from monitor.events.rejects import BadEventError
from monitor.pipeline.own.ledger import MAX_UNDECLARED
from monitor.review.own_signals import load_own_series, unused_notices
from monitor.store.erasure import Subject, erase
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.tables import exchanges
from tests.pipeline.drift.replicas import on_sqlite
from tests.pipeline.own.declared import OWN, counted, score
from tests.support.events import exchange, request, response

UNUSED = "rag_own_scores_unused_total"


def charted(pipeline, name, seconds=3600):
    now, signals = pipeline.clock(), pipeline.settings.own.signals.values()
    series = pipeline.database.read_now(load_own_series, "shop", signals, (now - seconds, now), now)
    return series[name].overall


async def test_every_order_and_a_redelivery_give_the_same_counts(new_pipeline):
    pipeline = new_pipeline(**OWN, sample_rate=0)
    sent = []
    for number, order in enumerate(itertools.permutations(range(3))):
        parts = (
            request(number, labels={"prompt": "v7"}, scores={"blocked": False}),
            response(number, answer="It lasts two years [1].", scores={"toxicity": 0.25}),
            score(number, judge=4),
        )
        for index in order:
            await pipeline.send(parts[index])
        sent += parts
    scrape = pipeline.scrape()
    for name, value in {"blocked": 0, "toxicity": 0.25, "judge": 4, "cites": 1}.items():
        assert counted(scrape, name) == (6, 6 * value)
        assert scrape.total("rag_release_score_ratio_count", signal=name, value="v7") == 6
        assert scrape.total("rag_release_score_ratio_sum", signal=name, value="v7") == 6 * value
    assert scrape.total("rag_events_total", type="score") == 6

    pipeline.clock.now += 60
    await pipeline.send(*sent, *sent)
    assert pipeline.scrape().counts() == scrape.counts()
    assert pipeline.scrape().total("rag_events_duplicate_total") == 36
    assert (charted(pipeline, "judge").value, charted(pipeline, "judge").count) == (4, 6)


@on_sqlite
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
async def test_the_latest_value_stands_and_counts_once(new_pipeline, order):
    pipeline, now = new_pipeline(**OWN), 1_800_000_000
    events = [
        exchange(scores={"judge": 1}),
        score("r-1", now - 20, judge=2),
        score("r-1", now - 10, judge=5),
    ]
    for index in order:
        await pipeline.send(events[index])
    assert counted(pipeline.scrape(), "judge")[0] == 1
    for seconds in (3600, 30 * DAY):  # From the rows, and from the hourly sums.
        point = charted(pipeline, "judge", seconds)
        assert (point.value, point.count) == (5, 1)


async def test_a_bad_score_is_counted_and_told_and_its_exchange_stands(new_pipeline):
    pipeline = new_pipeline(**OWN)
    scores = {"judge": 9, "tone": 0.5, "toxicity": "high", "blocked": True, "me@example.com": 1}
    events = [exchange(scores=scores), exchange("r-2", scores=[0.8, 0.7]), score("r-2", tone=1)]
    await pipeline.send(*events)
    await pipeline.send(*events)
    scrape = pipeline.scrape()
    assert scrape.total("rag_requests_total") == 2
    assert counted(scrape, "blocked") == (1, 1)
    assert {(s.labels["score"], s.labels["reason"]): s.value for s in scrape.matching(UNUSED)} == {
        ("judge", "out_of_range"): 1,
        ("toxicity", "not_a_number"): 1,
        ("tone", "undeclared"): 2,
        ("__overflow__", "undeclared"): 1,
        ("__overflow__", "not_a_number"): 1,
    }
    notices = pipeline.database.read_now(unused_notices, "shop", pipeline.clock())
    assert notices[0].startswith("Lately, 2 scores of `tone` went unused: the name is not in")


@on_sqlite
async def test_undeclared_names_make_a_bounded_number_of_series(new_pipeline):
    pipeline = new_pipeline()
    for batch in range(3):
        names = {f"name_{batch}_{number}": 1 for number in range(100)}
        await pipeline.send(exchange(batch, scores=names))
    assert len(pipeline.scrape().matching(UNUSED)) == MAX_UNDECLARED + 1


@on_sqlite
async def test_a_score_event_without_scores_is_refused_with_an_example(new_pipeline):
    with pytest.raises(BadEventError, match=r'needs `scores`, such as \{"judge": 4\}'):
        await new_pipeline(**OWN).send(score())


@on_sqlite
async def test_checks_see_every_answer_before_redaction_but_no_failed_request(new_pipeline):
    pipeline = new_pipeline(**OWN, sample_rate=0, feedback_window=0)
    leak = exchange("r-1", answer="Write to anna@example.com.")
    await pipeline.send(leak, exchange("r-2"), exchange("r-3", error="timeout", answer=""))
    assert counted(pipeline.scrape(), "keeps_addresses") == (2, 1)


@on_sqlite
async def test_each_service_has_its_own_signals(new_pipeline):
    block = {
        "signals": {"judge": {"better": "higher", "range": [-10, 10]}},
        "checks": {"cites": None},
    }
    pipeline = new_pipeline(**OWN, services={"legal": block})
    await pipeline.send(
        *(exchange(service=name, scores={"judge": -4}) for name in ("shop", "legal"))
    )
    scrape = pipeline.scrape()
    assert [s.labels["service"] for s in scrape.matching(UNUSED)] == ["shop"]
    assert counted(scrape, "judge") == (1, 6)
    assert scrape.total("rag_own_signal_offset", signal="judge", service="legal") == -10
    assert not scrape.matching("rag_score_weight_total", signal="cites", service="legal")


@on_sqlite
async def test_a_mapping_reads_a_teams_own_fields_and_types(new_pipeline):
    mapping = {"scores.judge": "verdict.stars", "type": "kind"}
    pipeline = new_pipeline(**OWN, mapping=mapping, type_mapping={"GRADED": "score"})
    await pipeline.send({"kind": "GRADED", "id": 7, "verdict": {"stars": "3"}}, exchange())
    assert counted(pipeline.scrape(), "judge") == (1, 3)


async def test_scores_expire_with_their_answer_or_alone_and_hold_no_ones_id(new_pipeline):
    sampled, unsampled = new_pipeline(**OWN), new_pipeline(**OWN, sample_rate=0)
    person = {"user_id": "anna", "session_id": "chat-1"}
    await sampled.send(score("kept", judge=4) | person)
    await sampled.send(exchange("kept", **person), score("lone", judge=4))
    await sampled.score_all()
    await unsampled.send(exchange("brief"))
    await sampled.database.write(erase, Subject("user_id", "anna"), sampled.clock())
    stored = str(sampled.rows(own_scores) + sampled.rows(exchanges))
    assert "anna" not in stored and "chat-1" not in stored

    for days, left in ((7, {"kept", "lone", "brief"}), (2, {"kept"}), (90, set())):
        sampled.clock.now += days * DAY
        await sampled.maintenance.expire()
        assert {row.event_id for row in sampled.rows(own_scores)} == left


@on_sqlite
async def test_a_slow_pattern_rests_and_costs_no_other_check(new_pipeline, monkeypatch):
    monkeypatch.setattr(pacing, "_MOST_OWED_SECONDS", 0.005)
    monkeypatch.setattr(pacing, "_SHARE_OF_TIME", 0)
    pipeline = new_pipeline(checks=OWN["checks"] | {"slow": {"must_match": "a[ab]{990}c"}})
    letters = "".join(random.Random(0).choices("ab", k=20_000))
    await pipeline.send(*(exchange(number, answer=f"{letters}.") for number in range(20)))
    scrape = pipeline.scrape()
    assert counted(scrape, "cites")[0] == 20
    assert scrape.total(UNUSED, score="slow", reason="shed") == 20 - counted(scrape, "slow")[0]
    assert counted(scrape, "slow")[0] <= 1
