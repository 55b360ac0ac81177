import json

import pytest

from tests.support.events import exchange, vote
from tests.support.service import run_command

pytestmark = pytest.mark.models


def _score(tmp_path, lines, *flags):
    path = tmp_path / "rows.jsonl"
    path.write_text(
        "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    )
    return run_command("score", path, "--profile", "fast", *flags)


def test_each_answer_gets_one_record_in_order_and_a_bad_row_is_never_a_score(tmp_path):
    invented = exchange("bad", answer="A free toaster is included.", labels={"prompt": "v2"})
    result = _score(tmp_path, [exchange("good"), "{oops", vote(), invented], "--format", "jsonl")

    good, unread, bad = map(json.loads, result.stdout.splitlines())
    assert (good["id"], good["service"], good["faithfulness"]) == ("good", "shop", 1)
    assert good["claims"][0]["evidence"][0]["context"] == 0
    assert (unread["outcome"], unread["faithfulness"]) == ("error", None)
    assert (bad["hallucinated"], bad["labels"]) == (True, {"prompt": "v2"})
    assert "line 2: not JSON" in result.stderr
    assert result.returncode == 2


def test_the_table_shows_the_unsupported_claim_as_plain_text(tmp_path):
    result = _score(tmp_path, [exchange("\x1b[31m[red]", answer="A free toaster is included.")])
    assert result.returncode == 0
    assert "\x1b" not in result.stdout
    assert "[red]" in result.stdout
    assert "free toaster" in result.stdout
    assert "faithfulness 0.00 (n=1)" in result.stdout


def test_a_missing_or_empty_file_is_bad_input(tmp_path):
    for result in (run_command("score", tmp_path / "none.jsonl"), _score(tmp_path, [])):
        assert (result.returncode, result.stdout) == (2, "")
        assert len(result.stderr.splitlines()) == 1
