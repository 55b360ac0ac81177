import pytest

from monitor.errors import UserError
from monitor.settings import load_settings


@pytest.fixture
def config(tmp_path):
    return tmp_path / "monitor.yaml"


def test_flags_come_before_variables_before_the_file(config):
    config.write_text("port: 1\ngroup: file\nsample-rate: 0.5\nfeedback_window: 1h30m\n")
    variables = {"RAG_MONITOR_PORT": "2", "RAG_MONITOR_GROUP": "variable"}
    settings = load_settings(config, variables, port=3, group=None)
    assert (settings.port, settings.group, settings.sample_rate) == (3, "variable", 0.5)
    assert settings.feedback_window == 5400


def test_variables_hold_lists_maps_and_sizes():
    variables = {"TOPIC": "a, b", "MAPPING": '{"query": "q"}', "MAX_BODY_SIZE": "2MiB"}
    settings = load_settings(None, {f"RAG_MONITOR_{k}": v for k, v in variables.items()})
    assert (settings.topic, settings.mapping) == (["a", "b"], {"query": "q"})
    assert settings.max_body_size == 2 * 2**20


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(config, encoding):
    config.write_bytes("group: équipe\r\n".encode(encoding))
    assert load_settings(config, {}).group == "équipe"


def test_the_variables_that_kubernetes_adds_for_our_service_are_ignored():
    links = {
        "RAG_MONITOR_PORT": "tcp://192.0.2.1:9724",
        "RAG_MONITOR_PORT_9724_TCP_PORT": "9724",
        "RAG_MONITOR_SERVICE_HOST": "192.0.2.1",
        "RAG_MONITOR_INGEST_SERVICE_PORT_HTTP": "9724",
    }
    assert load_settings(None, links) == load_settings(None, {})


def test_a_secret_can_come_from_a_file_and_is_never_shown(tmp_path):
    (tmp_path / "token").write_text("hunter2\n")
    settings = load_settings(None, {"RAG_MONITOR_API_TOKEN_FILE": str(tmp_path / "token")})
    assert settings.api_token.get_secret_value() == "hunter2"
    assert "hunter2" not in repr(settings)


def test_a_secrets_file_wins_within_a_source_and_loses_to_a_flag(config, tmp_path):
    (tmp_path / "url").write_text("from-file.db")
    config.write_text("store: from-config.db")
    variables = {"RAG_MONITOR_STORE_FILE": str(tmp_path / "url"), "RAG_MONITOR_STORE": "image.db"}
    assert load_settings(config, variables).store.get_secret_value() == "from-file.db"
    assert load_settings(config, variables, store="flag.db").store.get_secret_value() == "flag.db"


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("sample_rat: 1", {}, "Unknown setting `sample_rat` in .*Did you mean `sample_rate`"),
        ("", {"RAG_MONITOR_PROT": "1"}, "Unknown setting RAG_MONITOR_PROT. Did you mean `port`"),
        ("sample_rate: 10", {}, "`sample_rate` in .*less than or equal to 1"),
        ("", {"RAG_MONITOR_SAMPLE_RATE": "nan"}, "RAG_MONITOR_SAMPLE_RATE"),
        ("feedback_window: soon", {}, "such as 30s"),
        ("redact_patterns: {x: '('}", {}, "x is not a regular expression"),
        ("port: 1\n\tgroup: a", {}, "line 2, is not valid YAML"),
        ("- port", {}, "name: value"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(config, text, variables, message):
    config.write_text(text)
    with pytest.raises(UserError, match=message) as raised:
        load_settings(config, variables)
    assert "\n" not in str(raised.value)
