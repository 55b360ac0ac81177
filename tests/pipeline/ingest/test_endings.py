import json

import pytest

from monitor.durations import DAY
from monitor.pipeline.ingest import endings as ingest_endings
from monitor.pipeline.retention import expire_by_age
from monitor.store import erasure
from monitor.store.schema.tables import endings
from tests.pipeline.drift.replicas import on_sqlite
from tests.pipeline.ingest.test_waiting_spans import Replica
from tests.support.events import exchange, request, response
from tests.support.spans import ANSWER, QUERY, llm, rag_trace, span

CUT = "The kettle has a warranty of"
NO_TEXT_KEPT = {"sample_rate": 0, "feedback_window": 0}


def counted(pipeline, signal):
    """The flagged answers, and all that were judged."""
    names = ("rag_weighted_score_total", "rag_score_weight_total")
    return tuple(pipeline.scrape().total(name, signal=signal) for name in names)


async def test_every_answer_counts_once_though_none_is_sampled(new_pipeline):
    pipeline = new_pipeline(**NO_TEXT_KEPT)
    events = [
        exchange("whole", labels={"prompt": "v1"}),
        exchange("cut", answer=CUT, labels={"prompt": "v2"}),
        exchange("said-cut", finish_reason="length"),
        exchange("blank", answer=" "),
        exchange("failed", answer="", error=True),
        response("halves", answer=CUT),
    ]
    await pipeline.send(*events)
    await pipeline.send(*events, request("halves", labels={"prompt": "v2"}))
    assert counted(pipeline, "truncation_rate") == (3, 5)
    assert counted(pipeline, "empty_rate") == (1, 5)
    of_v2 = {"signal": "truncation_rate", "value": "v2"}
    assert pipeline.scrape().total("rag_release_score_ratio_sum", **of_v2) == 2
    stored = [(row.drift_pending, row.failed) for row in pipeline.rows(endings)]
    assert sorted(stored) == [(False, True)] + 5 * [(True, False)]


async def test_slogan_without_a_full_stop_is_cut_off_once_for_each_service(new_pipeline):
    replicas = [new_pipeline(**NO_TEXT_KEPT) for _ in range(2)]
    for n in range(4):
        answer = f"It takes {n} days. Brightwell, better together"
        events = (exchange(f"r-{n}", answer=answer, service=name) for name in ("shop", "docs"))
        await replicas[n % 2].send(*events)
    await replicas[0].send(exchange("said-cut", answer=answer, finish_reason="length"))
    cut = [(row.service, row.event_id) for row in replicas[0].rows(endings) if row.truncated]
    assert sorted(cut) == [("docs", "r-0"), ("shop", "r-0"), ("shop", "said-cut")]


@on_sqlite
async def test_busy_service_is_counted_whole_and_tested_in_part(new_pipeline, monkeypatch):
    monkeypatch.setattr(ingest_endings, "TESTED_AN_HOUR", 100)
    pipeline = new_pipeline(**NO_TEXT_KEPT)
    await pipeline.send(*(exchange(f"r-{n}", answer=CUT) for n in range(400)))
    assert counted(pipeline, "truncation_rate") == (400, 400)
    assert 70 < len(pipeline.rows(endings)) < 130


async def test_erasure_and_retention_reach_the_endings(new_pipeline, clock):
    pipeline = new_pipeline(**NO_TEXT_KEPT)
    await pipeline.send(exchange(session_id="s-1", answer="It is free. Think bright"))
    assert all(row.question_key and row.open_end for row in pipeline.rows(endings))
    await pipeline.database.write(erasure.erase, erasure.Subject("session_id", "s-1"), clock.now)
    [row] = pipeline.rows(endings)
    assert (row.session_id, row.question_key, row.open_end) == (None, None, None)
    for days, left in ((6, 1), (9, 0)):
        await pipeline.database.write(expire_by_age, pipeline.settings, 0, clock.now + days * DAY)
        assert len(pipeline.rows(endings)) == left


def genai(*parts, **message):
    said = [{"role": "user", "parts": [{"type": "text", "content": QUERY}]}]
    reply = [{"role": "assistant", "parts": list(parts), **message}]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(said),
        "gen_ai.output.messages": json.dumps(reply),
    }


@on_sqlite
@pytest.mark.parametrize(
    ("call", "ending"),
    [
        (llm(), (False, False)),
        (llm(CUT), (True, False)),
        (llm(CUT) | {"llm.finish_reason": "stop"}, (False, False)),
        (llm() | {"llm.finish_reason": "length"}, (True, False)),
        (llm() | {"output.value": '{"stop_reason": "max_tokens"}'}, (True, False)),
        (llm(""), (False, True)),
        (llm("__REDACTED__"), None),
        (genai({"type": "text", "content": ANSWER}, finish_reason="length"), (True, False)),
        (genai(finish_reason="length"), (True, True)),
        (genai({"type": "tool_call", "name": "search"}), None),
        (
            {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": ["length"]},
            (True, None),
        ),
    ],
)
async def test_unsampled_trace_has_its_ending(new_pipeline, call, ending):
    replica, (retriever, _, root) = Replica(new_pipeline(**NO_TEXT_KEPT)), rag_trace()
    await replica.export(retriever, span(3, 1, 400, 1900, call), root)
    await replica.wait(60)
    for_drift = [row for row in replica.rows(endings) if row.drift_pending]
    assert [(row.truncated, row.empty) for row in for_drift] == [ending] * bool(ending)
