import json

import pytest

from tests.support.llm import Response
from tests.support.service import ServiceProcess, run_command

KEY = "test-key-8c1f"


def event(answer):
    contexts = ["The warranty lasts 2 years."]
    return {"query": "How long is the warranty?", "answer": answer, "contexts": contexts}


@pytest.mark.models
def test_the_service_judges_with_a_key_from_a_file_that_it_never_logs(llm, tmp_path):
    (tmp_path / "key").write_text(f"{KEY}\n")
    llm.script = lambda call: Response(401, KEY) if "sings" in str(call.material) else None
    settings = llm.settings | {"judge_api_key_file": tmp_path / "key", "sample_rate": 1}
    with ServiceProcess(tmp_path, "--profile", "judge", **settings) as service:
        service.send([event("The warranty lasts 2 years."), event("The kettle sings.")])
        scrape = service.wait_for_metric("rag_evaluations_total", 2)
        assert scrape.total("rag_evaluations_total", outcome="error") == 1
        assert scrape.total("rag_faithfulness_ratio_sum") == 1
        assert scrape.total("rag_answer_relevancy_ratio_sum") > 0.5
        assert KEY not in service.log()
    assert {call.headers["Authorization"] for call in llm.calls} == {f"Bearer {KEY}"}


def test_the_profile_without_a_url_says_what_to_set():
    result = run_command("score", "-", "--profile", "judge", input=json.dumps(event("Yes.")))
    assert result.returncode == 2 and "RAG_MONITOR_JUDGE_URL" in result.stderr
