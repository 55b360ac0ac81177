"""No service, and no answer, holds up the others."""

from collections import Counter

import pytest

from monitor.durations import HOUR
from monitor.events.schema import Content
from monitor.pipeline.scoring.scorer_process import ScorerHungError
from monitor.pipeline.scoring.turns import Turns
from monitor.pipeline.scoring.worker import ScoringWorker
from monitor.store.events import queue
from monitor.store.schema import tables
from tests.support.events import CONTEXT, exchange, vote
from tests.support.fixtures import LocalScorer
from tests.support.scripted import HANG, ScriptedScorer

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


class _Timed(LocalScorer):
    """Notes each batch with its time limit, and times out at once on an answer that would hang."""

    def __init__(self):
        super().__init__(ScriptedScorer())
        self.batches = []

    async def score(self, contents, services, time_limit=None):
        self.batches.append(([content.query for content in contents], time_limit))
        if any(HANG in content.answer for content in contents):
            raise ScorerHungError("the scorer hung")
        return await super().score(contents, services)


def _named(*names, **fields):
    return [exchange(name, query=name, **fields) for name in names]


def _outcomes(pipeline, service):
    return Counter(r.outcome for r in pipeline.rows(tables.evaluations) if r.service == service)


@on_sqlite
async def test_a_flood_sheds_only_its_own_answers_and_keeps_its_mean(new_pipeline, monkeypatch):
    """The scorer takes 40 answers a round, of 308. The flood turns bad once it is being shed."""
    monkeypatch.setattr("monitor.pipeline.scoring.turns._MAX_BATCH", 40)
    pipeline = new_pipeline(max_backlog=200)
    worker = ScoringWorker(pipeline.runtime, _Timed(), pipeline.settings, smallest_batch=40)
    for round in range(17):
        fields = {"service": "flood"} | ({"answer": "No."} if round >= 5 else {})
        await pipeline.send(*(exchange(f"{round}-{n}", **fields) for n in range(300)))
        await pipeline.send(*(exchange(f"{round}-{n}", service="quiet") for n in range(8)))
        await worker.score_next_batch()
        waiting = pipeline.database.read_now(lambda c: queue.backlog_by_service(c, False))
        assert waiting.keys() == {"flood"} and waiting["flood"] < 400
    while await worker.score_next_batch():
        pass

    assert _outcomes(pipeline, "quiet") == {"scored": 136}
    assert _outcomes(pipeline, "flood")["shed"] > 4000
    rows = [r for r in pipeline.rows(tables.evaluations) if r.service == "flood" and r.scored_at]
    weighted = sum(r.faithfulness / r.inclusion for r in rows) / sum(1 / r.inclusion for r in rows)
    assert weighted == pytest.approx(5 / 17, abs=0.06)
    assert sum(r.faithfulness for r in rows) / len(rows) > 0.45


async def test_many_floods_fill_a_bounded_backlog_and_leave_room_for_a_review(new_pipeline):
    pipeline = new_pipeline(max_backlog=50, services={"quiet": {"sample_rate": 0}})
    for flood in range(8):
        await pipeline.send(*(exchange(n, service=f"flood-{flood}") for n in range(150)))
    await pipeline.send(exchange(service="quiet"), vote(service="quiet"))

    waiting = pipeline.database.read_now(lambda c: queue.backlog_by_service(c, False))
    assert sum(waiting.values()) < 4 * 50
    assert waiting.pop("quiet") == 1
    assert len(waiting) == 8 and min(waiting.values()) >= 50 // 8


def test_services_get_equal_time_whatever_their_answers_and_scorers_cost():
    costs = {"short": 0.01, "long": 0.1, "careful": 1.5}
    turns, used = Turns(lambda service: service == "careful", 4, timeout=300), Counter()
    owners = dict(enumerate(service for service in costs for _ in range(300)))
    waiting = [queue.Waiting(id, service, False, 0, 0, None) for id, service in owners.items()]
    for _ in range(100):
        batch = [owners[id] for id in turns.choose(waiting, now=0)]
        assert set(batch) == {"careful"} or "careful" not in batch
        jobs = [_job(service, round(costs[service] * 10_000)) for service in batch]
        turns.note_scored(jobs, sum(costs[service] for service in batch))
        for service in batch:
            used[service] += costs[service]

    assert max(used.values()) < 1.15 * min(used[service] for service in costs)


def _job(service, length):
    content = Content(answer="x" * length)
    return queue.Job(0, service, "", "sample", 0, False, 1, {}, None, None, 1, content)


@on_sqlite
@pytest.mark.parametrize("is_long", [True, False])
async def test_an_answer_that_times_out_is_tried_again_last_and_alone(new_pipeline, clock, is_long):
    pipeline, scorer = new_pipeline(), _Timed()
    worker = ScoringWorker(pipeline.runtime, scorer, pipeline.settings)
    await pipeline.send(*_named("first"))
    await worker.score_next_batch()
    slow = _named("slow", answer=HANG, contexts=[CONTEXT * (1000 if is_long else 1)])
    await pipeline.send(*_named("before"), *slow, *_named("after"))
    await worker.score_next_batch()
    await pipeline.send(*_named("old", timestamp=clock.now - 2 * HOUR), *_named("new"))
    while await worker.score_next_batch():
        pass

    found_out = [] if is_long else [(["slow"], 30)]
    assert scorer.batches[1:] == [
        (["before", "slow", "after"], 30),
        (["before"], 30),
        *found_out,
        (["after"], 30),
        (["new"], 30),
        (["old"], 30),
        (["slow"], 300),
    ]
    assert _outcomes(pipeline, "shop") == {"scored": 5, "error": 1}


async def test_a_last_try_comes_even_if_the_queue_never_empties(new_pipeline, clock):
    pipeline = new_pipeline()
    worker = ScoringWorker(pipeline.runtime, _Timed(), pipeline.settings)
    await pipeline.send(exchange("slow", answer=HANG))
    await worker.score_next_batch()
    errors = []
    for number in range(3):
        clock.now += 120
        await pipeline.send(exchange(number))
        await worker.score_next_batch()
        errors.append(_outcomes(pipeline, "shop")["error"])

    assert errors == [0, 0, 1]
