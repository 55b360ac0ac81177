"""A team's scorers and judge checks run beside our scorer, and their failures cost it nothing."""

import math
import os

import aiohttp
import pytest

from monitor.errors import UserError
from monitor.service import Service
from monitor.settings import Settings
from monitor.store.events import awaited
from tests.pipeline.own.declared import counted
from tests.signals.own.installed import install
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches
from tests.support.llm import LlmServer
from tests.support.scripted import ScriptedScorer

UNUSED = "rag_own_scores_unused_total"
MOODY = {"process": {"scorer": "moody", "better": "higher", "range": [0, 10**8]}}


async def test_a_scorer_that_fails_gives_no_score_and_ours_go_on(
    new_service, tmp_path, monkeypatch, logged_exceptions
):
    logged_exceptions.expect("KeyError")
    install(tmp_path, monkeypatch, {"moody": "tests.signals.own.installed:Moody"})
    service, client = await new_service(signals=MOODY)
    queries = ("raise", "nothing", "words", "crash", "fine", "hang")
    await client.post("/v1/events", json=[exchange(one, query=one) for one in queries[:-1]])
    await metric_reaches(service, "rag_score_weight_total", 1, signal="process")
    await client.post("/v1/events", json=exchange("hang", query="hang"))
    await client.post("/v1/events", json=[exchange(number) for number in range(10)])

    scrape = await metric_reaches(service, "rag_evaluations_total", 16, outcome="scored")
    count, process = counted(scrape, "process")
    assert count == 1 and process != os.getpid()
    assert scrape.total(UNUSED, score="process", reason="failed") == 3
    assert scrape.total("rag_scorer_restarts_total") == 0


@pytest.mark.parametrize("keep_text", [True, False])
async def test_what_waits_at_a_restart_is_scored_after_it_or_else_counted(
    new_service, tmp_path, monkeypatch, keep_text
):
    install(tmp_path, monkeypatch, {"moody": "tests.signals.own.installed:Moody"})
    settings = {"store": str(tmp_path / "kept.db"), "signals": MOODY, "keep_text": keep_text}
    first = Service(Settings(**settings, port=0, sample_rate=1), ScriptedScorer)
    async with first, aiohttp.ClientSession(first.url) as client:
        await client.post("/v1/events", json=[exchange(n, query="hang") for n in range(3)])
        await metric_reaches(first, "rag_evaluations_total", 3, outcome="scored")

    monkeypatch.setenv("MOODY_IS_WELL", "1")
    second, _ = await new_service(**settings)
    if keep_text:
        scrape = await metric_reaches(second, "rag_score_weight_total", 3, signal="process")
    else:
        scrape = await metric_reaches(second, UNUSED, 3, score="process", reason="interrupted")
    assert counted(scrape, "process")[0] + scrape.total(UNUSED) == 3
    assert not second.runtime.database.read_now(awaited.has_abandoned, math.inf)


def test_a_scorer_that_is_not_installed_stops_the_start_by_name(tmp_path):
    with pytest.raises(UserError, match="The scorer `moody` is not installed"):
        Service(Settings(store=str(tmp_path / "monitor.db"), signals=MOODY))


async def test_the_judge_answers_questions_until_its_budget_is_spent(new_service):
    with LlmServer() as llm:
        llm.script = lambda call: call.signed(reason="So.", yes="please" in call.material["answer"])
        budget = {"judge_token_budget": 4096 + 1000, "judge_concurrency": 1}
        checks = {"polite": {"ask": "Is the answer polite?"}}
        service, client = await new_service(checks=checks, **llm.settings, **budget)
        answers = ["Write to anna@example.com, please.", "No."] * 10
        await client.post("/v1/events", json=[exchange(n, answer=a) for n, a in enumerate(answers)])
        await metric_reaches(service, "rag_evaluations_total", 20, outcome="scored")
        scrape = await metric_reaches(service, UNUSED, 20 - 10, reason="failed")
        asked = len(llm.calls)
        scrape = await metric_reaches(service, UNUSED, 20 - asked, reason="failed")

    passed = sum("please" in call.material["answer"] for call in llm.calls)
    assert 0 < passed < asked <= 10  # Each reply costs 100 tokens.
    assert counted(scrape, "polite") == (asked, passed)
    assert "Is the answer polite?" in llm.calls[0].body["messages"][0]["content"]
    assert "anna@" not in str([call.body for call in llm.calls])
