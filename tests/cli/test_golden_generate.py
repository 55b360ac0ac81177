import json

import pytest

from tests.support.llm import LlmServer, Response
from tests.support.service import run_command

DOCUMENTS = {
    "refunds.md": "Refunds take 7 days. Gift cards are never refunded. Shipping costs 5 euros.",
    "kettle.txt": "The kettle holds 2 litres. Its warranty lasts three years.",
}


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def generate(tmp_path, llm):
    (tmp_path / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (tmp_path / "docs" / name).write_text(text)
    return lambda *flags: run_command(
        "golden", "generate", "docs", *flags, settings=llm.settings, cwd=tmp_path
    )


@pytest.mark.models
def test_it_writes_a_golden_set_that_is_marked_as_generated(generate):
    result = generate("--count", 4)
    assert result.returncode == 0, result.stderr
    *answerable, unanswerable = rows = list(map(json.loads, result.stdout.splitlines()))
    assert len({row["id"] for row in rows}) == 4
    assert {(row["model_generated"], row["generated_by"]) for row in rows} == {(True, "small")}
    assert unanswerable["unanswerable"] is True and "reference" not in unanswerable
    for row in answerable:
        assert row["reference"] and row["reference_contexts"][0] in DOCUMENTS[row["source"]]


@pytest.mark.models
def test_a_refused_key_is_an_error_and_leaves_no_file(generate, llm, tmp_path):
    llm.script = lambda call: Response(401)
    result = generate("--output", "golden.jsonl")
    assert result.returncode == 2 and "check `judge_api_key`" in result.stderr
    assert not (tmp_path / "golden.jsonl").exists()


def test_it_never_overwrites_a_file(generate, llm, tmp_path):
    (tmp_path / "golden.jsonl").write_text("edited")
    assert generate("--output", "golden.jsonl").returncode == 2
    assert ((tmp_path / "golden.jsonl").read_text(), llm.calls) == ("edited", [])
