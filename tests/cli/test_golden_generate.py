import json

import pytest
from typer.testing import CliRunner

from monitor.cli.app import build_app
from monitor.errors import UserError
from tests.support.llm import LlmServer, Response

DOCUMENTS = {
    "refunds.md": "Refunds take 7 days. Gift cards are never refunded. Shipping costs 5 euros.",
    "kettle.txt": "The kettle holds 2 litres. Its warranty lasts three years.",
}


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def generate(tmp_path, llm, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (tmp_path / "docs" / name).write_text(text)
    (tmp_path / "settings.yaml").write_text(json.dumps(llm.settings))
    command = ["golden", "generate", "docs", "--config", "settings.yaml"]
    return lambda *flags: CliRunner().invoke(
        build_app(), [*command, *flags], catch_exceptions=False
    )


@pytest.mark.models
def test_it_writes_a_golden_set_that_is_marked_as_generated(generate):
    result = generate("--count", "4")
    assert result.exit_code == 0, result.stderr
    *answerable, unanswerable = rows = list(map(json.loads, result.stdout.splitlines()))
    assert len({row["id"] for row in rows}) == 4
    assert {(row["model_generated"], row["generated_by"]) for row in rows} == {(True, "small")}
    assert unanswerable["unanswerable"] is True and "reference" not in unanswerable
    for row in answerable:
        assert row["reference"] and row["reference_contexts"][0] in DOCUMENTS[row["source"]]


@pytest.mark.models
def test_a_refused_key_is_an_error_and_leaves_no_file(generate, llm, tmp_path):
    llm.script = lambda call: Response(401)
    with pytest.raises(UserError, match="check `judge_api_key`"):
        generate("--output", "golden.jsonl")
    assert not (tmp_path / "golden.jsonl").exists()


def test_it_never_overwrites_a_file(generate, llm, tmp_path):
    (tmp_path / "golden.jsonl").write_text("edited")
    with pytest.raises(UserError, match="exists"):
        generate("--output", "golden.jsonl")
    assert ((tmp_path / "golden.jsonl").read_text(), llm.calls) == ("edited", [])
