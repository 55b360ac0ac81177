import re

import pytest
from typer.testing import CliRunner

from monitor.cli import app


@pytest.fixture(scope="module")
def shown():
    built = app.build_app()

    def show(*words):
        result = CliRunner().invoke(built, words, prog_name="rag-monitor", env={"COLUMNS": "200"})
        assert result.exit_code == 0, result.output
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", result.output).split())

    return show


def test_no_help_shows_a_python_type(shown):
    for command in ["", *app._GROUP_HELP, *app._COMMANDS]:
        text = shown(*command.split(), "--help")
        assert re.findall(r"<[\w\[\]| ]+>|\{[A-Z][A-Z_]*\}|\[\[", text) == [], command


def test_a_switch_takes_no_value_and_other_flags_name_theirs(shown):
    text = shown("eval", "-h")
    assert "Usage: rag-monitor eval [OPTIONS] FILE " in text
    assert "--no-cache Neither" in text
    assert "--config FILE " in text
    assert "--format table|jsonl " in shown("score", "-h")
    assert "--user-id ID " in shown("erase", "-h")


def test_every_command_is_listed_under_a_task():
    listed = {name for names in app._TASKS.values() for name in names}
    assert {words.split()[0] for words in app._COMMANDS} <= listed
