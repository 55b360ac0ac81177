"""Reading the setting `tokens`."""

import pytest

from monitor.access.grants import Access, Grant
from monitor.errors import UserError
from monitor.settings import Settings, load_settings
from monitor.web.security.advice import token_warnings
from monitor.wiring import check_settings

GOOD = "name: legal team, token: hunter2, services: [legal], access: read"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "c.yaml").write_text(text)
        return load_settings(tmp_path / "c.yaml", {})

    return load


def test_entries_are_read_as_they_were_written(load, tmp_path):
    (tmp_path / "token").write_text("\ufeffhunter2\r\n")
    settings = load(f"""
services: {{legal: {{sample_rate: 1}}}}
tokens:
  - {{name: 2027, token: 0123, services: [007, no, 1.10], access: Review}}
  - {{name: one, token-file: {tmp_path}/token, services: legal, access: ingest}}
  - {{name: all, token: 1e5, access: admin}}
  - {{name: star, token: "*a", services: ["*"], access: read}}
""")
    assert {one.token.get_secret_value(): one.grant for one in settings.tokens} == {
        "0123": Grant(Access.REVIEW, frozenset({"007", "no", "1.10"}), "2027"),
        "hunter2": Grant(Access.INGEST, frozenset({"legal"}), "one"),
        "1e5": Grant(Access.ADMIN, None, "all"),
        "*a": Grant(Access.READ, None, "star"),
    }
    assert settings.for_service("legal").tokens == settings.tokens
    assert "hunter2" not in f"{settings!r} {settings.model_dump_json()}"


@pytest.mark.parametrize(
    "text",
    [
        '[\n\t{"name": "a", "token": "0123", "access": "read", "services": ["007"]}\n]',
        "[{name: a, token: 0123, access: read, services: [007]}]",
        "- name: a\n  token: 0123\n  access: read\n  services: [007]\n",
    ],
)
def test_a_variable_holds_the_entries_as_a_file_would(text):
    [one] = load_settings(None, {"RAG_MONITOR_TOKENS": text}).tokens
    assert (one.token.get_secret_value(), one.services) == ("0123", {"007"})
    with pytest.raises(UserError, match="RAG_MONITOR_TOKENS: write a list") as raised:
        load_settings(None, {"RAG_MONITOR_TOKENS": text + "\n]"})
    assert "0123" not in str(raised.value)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("[hunter2]", "entry 1 must be a map"),
        ("hunter2", "must be a list of entries"),
        ("{hunter2: legal}", "must be a list of entries"),
        ("[{name: a, token hunter2, access: read}]", "entry 1 (a) has an unknown field"),
        ("[{name: a, token: hunter2, service: legal}]", "Did you mean `services`?"),
        ("[{token: hunter2, access: read}]", "entry 1 needs a `name`"),
        ("[{name: a (b), token: hunter2, access: read}]", "with no ( )"),
        ("[{name: hunter2, token: hunter2}]", "entry 1 needs one `access`"),
        ("[{name: hunter2, token: hunter2, access: read}]", "has a token in its `name`"),
        ("[{name: a, token: b, access: hunter2}]", "ingest, read, review, admin"),
        ("[{name: a, access: read}]", "exactly one of `token` and `token_file`"),
        (f"[{{{GOOD}, token_file: /x}}]", "exactly one of"),
        ("[{name: a, token_file: hunter2, access: read}]", "cannot be read: No such file"),
        ("[{name: a, token_file: /dev/null, access: read}]", "`token_file` that is empty"),
        ("[{name: a, token: [hunter2], access: read}]", "is not text"),
        ('[{name: a, token: "hunter2\\nx", access: read}]', "a line break"),
        ("[{name: a, token: hunter2€, access: read}]", "not ASCII"),
        ('[{name: a, token: "${hunter2}", access: read}]', "names a variable"),
        (f"[{{{GOOD}}}]\ntokens: []", "line 2, is not valid YAML: `tokens` is given twice"),
        ("[]\nservices: {a: {}}\nservices: {b: {}}", "`services` is given twice"),
        ("[{name: a, token: *hunter2, access: read}]", "starts with * or ! in quotes"),
        ("[{name: a, token: !hunter2 , access: read}]", "starts with * or ! in quotes"),
        *(
            (f"[{{name: a, token: hunter2, access: read, services: {one}}}]", "whole names")
            for one in ("[]", "null", '[""]', "[legal-*]", '"a, b"', "{a: b}")
        ),
        (f"[{{{GOOD}, access: admin}}]", "has a field twice"),
        (f"[{{{GOOD}}}, {{{GOOD}}}]", "entries 1 and 2 have the same name, legal team"),
        (f"[{{{GOOD}}}, {{name: b, token: hunter2, access: admin}}]", "have the same token"),
    ],
)
def test_a_bad_entry_is_named_and_its_secret_is_not(load, entries, cause):
    with pytest.raises(UserError) as raised:
        load(f"tokens: {entries}")
    assert cause in str(raised.value) and "hunter2" not in str(raised.value)


def test_a_server_refuses_a_named_token_that_is_also_a_shared_one(load):
    settings = load(f"{{tokens: [{{{GOOD}}}], api_token: hunter2}}")
    with pytest.raises(UserError, match="`legal team` in `tokens` is the same as `api_token`"):
        check_settings(settings)


def test_the_operator_is_told_what_is_left_open_or_shut():
    def warned(secret="x" * 16, **settings):
        entry = {"name": "a", "token": secret, "services": ["legal"], "access": "read"}
        return " ".join(
            problem for problem, _ in token_warnings(Settings(tokens=[entry], **settings))
        )

    assert warned(metrics_token="m", ingest_token="i") == ""
    assert "/metrics needs no token" in warned(ingest_token="i")
    assert "No token may send events" in warned()
    assert "anyone may send events" in warned(allow_unauthenticated=True)
    assert "under 16 characters: a." in warned("short")
