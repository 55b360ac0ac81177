import json
import threading
import time

import pytest

from tests.evaluation.support import golden, good
from tests.support.service import ServiceProcess

QUESTIONS = golden(8, 8, answer="A stale answer.", contexts=None)


def test_the_endpoints_answers_replace_the_files_and_it_never_sees_the_reference(cli, endpoint):
    result = cli.eval(QUESTIONS, "--target", endpoint.url)
    assert (result.values["faithfulness"], result.values["mrr"]) == (1, 1)
    assert result.values["latency_p50.retrieval"] == 0.004
    assert {tuple(request) for request, _ in endpoint.requests} == {("query", "id", "history")}


def test_concurrency_is_reached_and_bounded_and_latency_is_measured(cli, endpoint):
    together, active, most = threading.Barrier(2, timeout=60), [], []

    def reply(request):
        active.append(request)
        most.append(len(active))
        together.wait()
        time.sleep(0.02)
        active.pop()
        return {"answer": "Yes.", "latency_ms": 1}

    endpoint.reply = reply
    flags = ["--target", endpoint.url, "--concurrency", 2, "--metrics", "latency_p50"]
    assert cli.eval(QUESTIONS, *flags).values["latency_p50"] >= 0.02
    assert max(most) == 2


def test_the_request_and_the_reply_can_have_any_shape(cli, endpoint, monkeypatch):
    monkeypatch.setenv("RAG_MONITOR_TARGET_TOKEN", "s3cret")
    endpoint.reply = lambda request: {
        "choices": [{"text": "Refunds take 1 days."}],
        "hits": [{"key": "refunds", "body": "Refunds take 1 days."}],
    }
    body = '{"messages": ["{history}", {"role": "user", "content": "Q: {query}"}], "k": 3}'
    mapping = "answer=choices[0].text,contexts=hits,contexts.text=body,contexts.id=key"
    row = good(0, query='Is "{id}" kept?', history=["Hello"])
    result = cli.eval(
        [row], "--target", endpoint.url, "--target-body", body, "--target-map", mapping
    )
    assert (result.values["faithfulness"], result.values["mrr"]) == (1, 1)
    [(request, headers)] = endpoint.requests
    assert [turn["content"] for turn in request["messages"]] == ["Hello", 'Q: Is "{id}" kept?']
    assert headers["Authorization"] == "Bearer s3cret"
    assert "s3cret" not in result.out + result.err


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (500, "answered 500"),
        (401, "check `target_token`"),
        (307, "answered 307"),
        (b"<html>", "not JSON"),
        ([], "not a JSON object"),
        ({"text": "Yes."}, "see --target-map"),
        ({"answer": {"text": "Yes."}}, "`answer` must be text"),
        ({"error": "no capacity"}, "the request failed"),
    ],
)
def test_a_bad_reply_is_an_error_with_its_cause_and_never_a_score(cli, endpoint, reply, cause):
    endpoint.reply = lambda request: reply
    result = cli.gate(golden(2), "--target", endpoint.url)
    assert (result.status, result.json["metrics"], len(endpoint.requests)) == (3, {}, 2)
    assert cause in result.json["notes"][0]


def test_an_endpoint_that_hangs_or_is_down_is_inconclusive(cli, endpoint, monkeypatch):
    released = threading.Event()
    endpoint.reply = lambda request: released.wait(60)
    with monkeypatch.context() as patch:
        patch.setenv("RAG_MONITOR_TARGET_TIMEOUT", "50ms")
        hung = cli.gate(golden(2), "--target", endpoint.url)
    released.set()
    endpoint.shutdown()
    endpoint.server_close()
    down = cli.eval(golden(2), "--target", endpoint.url)
    assert (hung.status, down.status) == (3, 3)
    assert "target_timeout" in hung.out.partition("Inconclusive.")[2] and "refused" in down.out


def test_a_reply_that_leaves_out_its_contexts_is_a_miss(cli, endpoint):
    endpoint.reply = lambda request: good(0) if request["id"] == "q0" else {"answer": "Sorry."}
    assert cli.eval(QUESTIONS, "--target", endpoint.url).values["hit_rate@8"] == 1 / 8


def test_push_sets_a_provisional_baseline_with_the_api_token(cli, tmp_path, monkeypatch):
    rows = [row | {"service": "shop"} for row in golden(40, 4, answer="We open on Sundays.")]
    with ServiceProcess(tmp_path, scripted=True, api_token="s3cret") as service:
        refused = cli.eval(rows, "--push", service.url)
        monkeypatch.setenv("RAG_MONITOR_API_TOKEN", "s3cret")
        broken = cli.eval([*rows, *golden(9, 9, error="timeout")], "--push", service.url)
        pushed = cli.eval(rows, "--push", service.url)
        headers = {"Authorization": "Bearer s3cret"}
        signals = json.loads(service.fetch("/api/v1/baselines/shop", headers=headers)[1])["signals"]
    assert (refused.status, broken.status, pushed.status) == (2, 3, 0)
    assert signals["faithfulness"]["state"] == "provisional"
    assert signals["faithfulness"]["baseline"] == pytest.approx(0.9)
    assert signals["hallucination_rate"]["baseline"] == pytest.approx(0.1)
