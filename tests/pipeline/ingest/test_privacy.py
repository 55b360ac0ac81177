"""Redaction, the mode that keeps no text, and erasure, judged by all that the store holds."""

from pathlib import Path

import pytest

from monitor.events.rejects import Reason, Reject
from monitor.pipeline import erasure
from monitor.scoring.results import Outcome, Score
from monitor.store.erasure import Subject, erase
from monitor.store.events import queue
from monitor.store.schema import tables
from tests.support.events import exchange, request, response, vote


def _everything(pipeline):
    return repr(
        [tuple(row) for table in tables.metadata.sorted_tables for row in pipeline.rows(table)]
    )


async def test_a_value_gets_one_placeholder_across_halves_so_the_score_holds(new_pipeline):
    sentence = "Write to ana@example.org or call +44 20 7946 0958."
    first, second = new_pipeline(), new_pipeline()
    await first.send(request(contexts=[sentence], query="Is it ana@example.org?"))
    await second.send(response(contexts=None, answer=sentence), vote(comment="bo@example.org"))
    await second.runtime.ingest.submit([], [Reject("p", Reason.NOT_JSON, "c", b"cy@example.org")])
    await second.score_all()

    assert "example.org" not in _everything(second)
    assert "7946" not in _everything(second)
    assert [row.faithfulness for row in second.rows(tables.evaluations)] == [1]


async def test_without_keep_text_none_is_left_after_scoring(new_pipeline, clock):
    pipeline = new_pipeline(keep_text=False, sample_rate=0.5)
    await pipeline.send(*map(exchange, range(20)), *map(request, range(20, 40)))
    await pipeline.send(vote(1, comment="My kettle leaks"))
    await pipeline.runtime.ingest.submit([], [Reject("p", Reason.NOT_JSON, "c", b"kettle")])
    assert "kettle" in _everything(pipeline)

    await pipeline.score_all()
    clock.now += pipeline.settings.join_timeout + 1
    await pipeline.maintenance.watch()
    assert "kettle" not in _everything(pipeline)
    assert pipeline.scrape().total("rag_faithfulness_ratio_count") > 0


@pytest.mark.parametrize(
    "subject",
    [Subject("id", "r-1", "shop"), Subject("session_id", "visit-9"), Subject("user_id", "zelda")],
    ids=lambda subject: subject.field,
)
async def test_erasure_removes_a_persons_text_and_survives_a_replay(new_pipeline, clock, subject):
    pipeline = new_pipeline()
    theirs = [
        request(query="My private question", session_id="visit-9", user_id="zelda"),
        response(answer="A private answer"),
        vote(comment="A private comment"),
    ]
    await pipeline.send(*theirs, exchange("other"))
    await pipeline.runtime.ingest.submit([], [Reject("p", Reason.NOT_JSON, "c", b"private")])
    await pipeline.score_all()

    assert (await erasure.erase(pipeline.database, subject, clock.now)).count == 1
    if pipeline.database.is_sqlite:
        files = Path(pipeline.database.name).parent.glob("monitor.db*")
        assert not any(b"private" in path.read_bytes() for path in files)

    # Long after, when the ids have been forgotten, a replay gives them new timestamps.
    clock.now += pipeline.settings.score_retention + 1
    await pipeline.maintenance.expire()
    await pipeline.send(exchange("other"))
    for event in reversed(theirs):
        await pipeline.send(event)
    stored = _everything(pipeline)
    assert not any(word in stored for word in ("private", "zelda", "visit-9"))
    assert "kettle" in stored


async def test_a_half_stored_before_its_other_names_an_erased_user_is_erased(new_pipeline, clock):
    pipeline = new_pipeline()
    await pipeline.database.write(erase, Subject("user_id", "zelda"), clock.now)
    await pipeline.send(response(answer="A private answer"))
    await pipeline.send(request(user_id="zelda"))

    assert "private" not in _everything(pipeline)
    assert pipeline.scrape().total("rag_evaluations_total", outcome="no_text") == 1


async def test_a_score_that_was_under_way_does_not_undo_an_erasure(new_pipeline, clock):
    pipeline, now = new_pipeline(), clock.now
    await pipeline.send(exchange(user_id="zelda"))
    lease = await pipeline.database.write(queue.take_lease, 1, now, now + 30)
    await pipeline.database.write(erase, Subject("user_id", "zelda"), now)
    late = [Score(Outcome.NO_CLAIMS, query_embedding=(0.5, 0.5))]
    await pipeline.database.write(queue.finish_lease, lease, late, True, now)

    assert [row.query_embedding for row in pipeline.rows(tables.evaluations)] == [None]
    [job] = (await pipeline.database.write(queue.take_lease, 1, now, now + 30)).jobs
    assert job.content is None


async def test_a_comment_is_erased_though_a_later_vote_names_no_user(new_pipeline, clock):
    pipeline = new_pipeline()
    await pipeline.send(vote(comment="A private comment", user_id="zelda"))
    clock.now += 1
    await pipeline.send(vote())
    await pipeline.database.write(erase, Subject("user_id", "zelda"), clock.now)
    assert "private" not in _everything(pipeline)


async def test_a_replay_does_not_bring_erased_text_back_as_a_reject(new_pipeline, clock):
    pipeline = new_pipeline()
    await pipeline.database.write(erase, Subject("user_id", "4711", "shop"), clock.now)
    rejects = [
        Reject("a", Reason.TOO_OLD, "c", b'{"question": "private", "customer": 4711}'),
        Reject("b", Reason.NOT_JSON, "c", b'{"query": "private", "service":"shop","user_id": 4711'),
        Reject("c", Reason.NOT_JSON, "c", b'{"query": "kettle", "service":"shop","user_id": 4712'),
    ]
    await pipeline.runtime.ingest.submit([], rejects)

    assert [bool(row.excerpt) for row in pipeline.rows(tables.rejects)] == [False, False, True]
    assert pipeline.scrape().total("rag_events_rejected_total") == 3
