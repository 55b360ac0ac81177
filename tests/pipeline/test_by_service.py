"""A service's block takes effect for that service, and for no other."""

import json
from collections import Counter

import pytest

from monitor.durations import DAY, HOUR
from monitor.events.rejects import Reason, Reject
from monitor.store import retention
from monitor.store.schema import tables
from tests.pipeline.ingest.test_waiting_spans import Replica
from tests.support.events import CONTEXT, exchange, request, vote
from tests.support.scripted import ScriptedScorer
from tests.support.spans import KIND, QUERY, chat, documents, llm, rag_trace, span

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)
CASES = {"redact_patterns": {"case": r"C-\d{4}"}}
PRIVATE = "Case C-1234 of jane@example.com is closed."


class _Listening(ScriptedScorer):
    def score(self, answers):
        self.answers = [content.answer for content in answers]
        return super().score(answers)


def _services(pipeline, table):
    return Counter(row.service for row in pipeline.rows(table))


def _for_all(build, *services, **fields):
    return [build(service=service, **fields) for service in services]


@on_sqlite
async def test_sampling_differs_and_a_sampled_answer_has_its_contexts(new_pipeline):
    services = {"legal": {"sample_rate": 1}, "quiet": {"min_per_hour": 100}}
    pipeline = new_pipeline(sample_rate=0, feedback_window=0, services=services)
    for number in range(10):
        await pipeline.send(*_for_all(exchange, "shop", "legal", "quiet", id=number))
    await pipeline.score_all()

    assert _services(pipeline, tables.texts) == {"legal": 10, "quiet": 10}
    assert [row.faithfulness for row in pipeline.rows(tables.evaluations)] == [1] * 20


@on_sqlite
async def test_redaction_and_ratings_differ(new_pipeline):
    services = {"legal": CASES, "tests": {"redact": False, "rating_scale": "stars"}}
    pipeline, names = new_pipeline(services=services), ("legal", "shop", "tests")
    await pipeline.send(*_for_all(exchange, *names, answer=PRIVATE))
    await pipeline.send(*_for_all(vote, *names, rating=1, comment=PRIVATE))

    answers = [row.answer for row in pipeline.rows(tables.texts)]
    assert [("C-1234" in text, "jane@" in text) for text in answers] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert [row.comment for row in pipeline.rows(tables.votes)] == answers
    assert [row.rating for row in pipeline.rows(tables.votes)] == ["up", "up", "down"]


@on_sqlite
async def test_a_service_that_keeps_no_text_leaves_none(new_pipeline, clock):
    pipeline = new_pipeline(services={"legal": {"keep_text": False}})
    await pipeline.send(*_for_all(exchange, "legal", "shop"))
    await pipeline.send(*_for_all(request, "legal", "shop", id="half"))
    await pipeline.send(*_for_all(vote, "legal", "shop", comment="Wrong"))
    await pipeline.score_all()
    clock.now += HOUR
    await pipeline.maintenance.watch()

    assert _services(pipeline, tables.texts) == {"shop": 2}
    assert [row.comment for row in pipeline.rows(tables.votes)] == [None, "Wrong"]


@on_sqlite
async def test_a_reject_follows_the_service_that_it_names_or_else_every_service(new_pipeline):
    async def excerpts(services, *payloads, **settings):
        pipeline = new_pipeline(services=services, **settings)
        known = len(pipeline.rows(tables.rejects))
        rejects = [
            Reject(f"at {known + number}", Reason.NOT_JSON, "cut off", payload.encode())
            for number, payload in enumerate(payloads)
        ]
        await pipeline.runtime.ingest.submit([], rejects)
        found = [row.excerpt for row in pipeline.rows(tables.rejects)[known:]]
        return [text and "C-1234" in text for text in found]

    named = [json.dumps({"service": name, "answer": PRIVATE})[:-1] for name in ("légal", "shop")]
    assert await excerpts({"légal": CASES}, *named, PRIVATE) == [False, True, False]
    assert await excerpts({"légal": {"keep_text": False}}, *named, PRIVATE) == [None, True, None]
    mapped = [json.dumps({"app": {"code": code}, "text": PRIVATE}) for code in (7, 8)]
    assert await excerpts({"7": CASES}, *mapped, mapping={"service": "app.code"}) == [False, True]


@on_sqlite
async def test_a_trace_through_several_services_is_redacted_alike(new_pipeline):
    replica = Replica(new_pipeline(services={"legal": CASES}))
    await replica.export(span(3, 1, 400, 1900, llm(PRIVATE), service="legal"))
    assert "is closed" in replica.waiting_text() and "C-1234" not in replica.waiting_text()
    await replica.export(
        span(2, 1, 100, 300, {KIND: "RETRIEVER"} | documents(PRIVATE), service="search"),
        span(1, 0, 0, 2000, {KIND: "CHAIN", "input.value": QUERY}, service="legal"),
    )
    await replica.wait(120)

    [text], [score] = replica.rows(tables.texts), replica.rows(tables.evaluations)
    assert "C-1234" not in str(text)
    assert (score.service, score.faithfulness) == ("legal", 1)


@on_sqlite
async def test_unsampled_spans_of_a_service_that_keeps_no_text_wait_without_it(new_pipeline):
    replica = Replica(new_pipeline(services={"legal": {"keep_text": False, "sample_rate": 0}}))
    await replica.export(*rag_trace(answer="Private.", service="legal", trace="1" * 32))
    await replica.export(*rag_trace(answer="Public.", trace="2" * 32))

    assert "Public." in replica.waiting_text() and "Private." not in replica.waiting_text()


@on_sqlite
async def test_contexts_from_the_prompt_and_ignored_sentences_differ(new_pipeline):
    own = {"contexts_from_prompt": True, "ignore_sentences": ["since 1987"]}
    replica = Replica(new_pipeline(services={"legal": own}))
    call = chat("It holds 1.7 litres.", system=f"Answer from this context:\n\n{CONTEXT}")
    for number, service in enumerate(("legal", "shop"), 1):
        await replica.export(span(1, 0, 0, 100, call, service=service, trace=f"{number:032x}"))
    await replica.wait(120)
    assert [bool(row.contexts) for row in replica.rows(tables.texts)] == [True, False]

    slogan = "The kettle has a two-year warranty. Kettles for all since 1987."
    await replica.pipeline.send(*_for_all(exchange, "legal", "shop", answer=slogan))
    await replica.pipeline.score_all(scorer := _Listening())
    assert ["1987" in answer for answer in scorer.answers] == [False, True]


async def test_each_services_data_lasts_its_own_time(new_pipeline, clock, monkeypatch):
    monkeypatch.setattr(retention, "_ROWS_IN_A_STRETCH", 2)
    services = {
        "brief": {"text_retention": "1d", "score_retention": "10d", "feedback_window": "10m"},
        "long": {"text_retention": "60d", "score_retention": "200d", "feedback_window": "5h"},
    }
    pipeline = new_pipeline(services=services)
    unsampled, names = new_pipeline(services=services, sample_rate=0), ("brief", "long", "shop")
    start = clock.now
    for number in range(4):
        clock.now += 1
        await pipeline.send(*_for_all(exchange, *names, id=number))
        await pipeline.send(*_for_all(vote, *names, id=number, rating="up", comment="Fine"))
    await unsampled.send(*_for_all(exchange, *names, id="unsampled"))
    await pipeline.score_all()

    async def after(seconds, table):
        clock.now = start + seconds
        await pipeline.maintenance.expire()
        return [_services(pipeline, table)[name] for name in names]

    assert await after(HOUR / 2, tables.texts) == [4, 5, 5]
    assert await after(2 * HOUR, tables.texts) == [4, 5, 4]
    assert await after(2 * DAY, tables.texts) == [0, 4, 4]
    await pipeline.maintenance.expire_hourly()
    assert {row.service for row in pipeline.rows(tables.votes) if row.comment} == {"long", "shop"}
    assert await after(11 * DAY, tables.evaluations) == [0, 4, 4]
    assert await after(31 * DAY, tables.texts) == [0, 4, 0]
    assert await after(91 * DAY, tables.votes) == [0, 4, 0]
    await pipeline.maintenance.expire_hourly()
    assert _services(pipeline, tables.traffic).keys() == {"long"}
    assert await after(201 * DAY, tables.exchanges) == [0, 0, 0]
