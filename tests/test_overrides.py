import json
import pickle

import pytest

from monitor.durations import DAY
from monitor.errors import UserError
from monitor.overrides import BY_SERVICE
from monitor.settings import Settings, load_settings


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        (tmp_path / "rag.yml").write_text(text)
        return load_settings(tmp_path / "rag.yml", {}, **flags)

    return load


def test_a_block_changes_its_service_alone(load):
    settings = load(
        """
        sample_rate: 0.2
        calibration: ours.json
        drift_margins: {faithfulness: 0.1, answer_relevancy: 0.2}
        redact_patterns: {order: 'ORD-\\d+'}
        ignore_sentences: [slogan]
        thresholds: {faithfulness: 0.5, latency_p95: 4s}
        services:
          legal:
            Sample-Rate: 1
            text_retention: 1d
            calibration:
            drift_margins: {faithfulness: 0.02}
            drift_page_signals: faithfulness, satisfaction
            redact_patterns: {order: null, case: 'C-\\d+'}
            ignore_sentences: [disclaimer]
            thresholds: {faithfulness: null}
            min_per_hour:
          shop:
        """
    )
    legal = settings.for_service("legal")

    assert (legal.sample_rate, legal.text_retention, legal.calibration) == (1, DAY, None)
    assert legal.drift_margins == {"faithfulness": 0.02, "answer_relevancy": 0.2}
    assert legal.drift_page_signals == ["faithfulness", "satisfaction"]
    assert (list(legal.redact_patterns), legal.ignore_sentences) == (["case"], ["disclaimer"])
    assert legal.thresholds == {"faithfulness": None, "latency_p95": 4}
    assert not legal.has_set_margin("hallucination_rate")
    for other in ("shop", "unknown", None):
        own = settings.for_service(other)
        assert own.model_dump(exclude={"services"}) == settings.model_dump(exclude={"services"})
    assert pickle.loads(pickle.dumps(settings)).for_service("legal").sample_rate == 1


@pytest.mark.parametrize(
    ("block", "told"),
    [
        ("{legal: {sampel_rate: 1}}", "`legal` has the unknown .*`sampel_rate`.*`sample_rate`"),
        ("{legal: {port: 1}}", "`port` cannot differ by service. Move it from `legal`"),
        ("{legal: {max-backlog: 1}}", "`max_backlog` cannot differ"),
        ("{legal: {api_token_file: /none}}", "`api_token_file` cannot differ"),
        ("{legal: {services: {a: {}}}}", "`services` cannot differ"),
        ("{legal: {sample_rate: 2}}", "rag.yml at legal.sample_rate: .* 1"),
        ("{legal: {tier: strict}}", "at legal.tier: .*high-stakes"),
        ("{legal: {text_retention: soon}}", "at legal.text_retention"),
        ("{legal: {drift_margins: {faith: 0.1}}}", "legal.*'faith' is not one of"),
        ("{legal: {drift_margins: wide}}", "`drift_margins` under `legal`"),
        ("{legal: {redact_patterns: {a: '('}}}", "at legal.redact_patterns"),
        ("{legal: high-stakes}", "`legal` needs settings"),
        ("{sample_rate: 1}", "`sample_rate` is a setting. Put it under"),
        ("[legal, shop]", "must be a map"),
        ("{'': {sample_rate: 1}}", "needs a name"),
        ("{legal: {redact: no}, legal: {}}", "line 1.*`legal` is given twice"),
    ],
)
def test_a_bad_block_is_refused_at_load_by_name(load, block, told):
    with pytest.raises(UserError, match=told):
        load(f"services: {block}")


def test_a_name_is_taken_as_it_is_written(load):
    names = ["42", "007", "1.10", "no", "2024-01-01", "Legal-EU"]
    lines = [f"  {name}: {{<<: *strict}}" for name in names]
    settings = load("\n".join(["services:", "  first: &strict {sample_rate: 1}", *lines]))

    assert [settings.for_service(name).sample_rate for name in names] == [1] * len(names)
    assert settings.for_service("7").sample_rate == 0.1


def test_the_block_can_be_json_in_a_variable():
    def load(block):
        text = json.dumps({"legal": block}, indent="\t")
        return load_settings(None, {"RAG_MONITOR_SERVICES": text})

    assert load({"sample-rate": 1e-05}).for_service("legal").sample_rate == 1e-05
    with pytest.raises(UserError, match=r"RAG_MONITOR_SERVICES at legal\.sample_rate"):
        load({"sample_rate": "all"})


def test_a_services_links_follow_the_port_that_was_bound():
    settings = Settings(port=0, services={"legal": {"sample_rate": 1}})
    legal = settings.for_service("legal")
    settings.note_bound_port(4321)

    assert legal.public_url == "http://localhost:4321"
    assert settings.model_copy().for_service("legal").public_url == "http://localhost:4321"


def test_overruling_values_beat_the_blocks_and_leave_the_rest():
    block = {"tier": "high-stakes", "thresholds": {"faithfulness": 0.9, "mrr": 0.5}}
    settings = Settings(services={"legal": block})
    legal = settings.overruled({"tier": "internal", "thresholds": {"mrr": 0.1}}).for_service(
        "legal"
    )

    assert (legal.tier, legal.thresholds) == ("internal", {"faithfulness": 0.9, "mrr": 0.1})


def test_all_that_may_differ_are_settings():
    assert Settings.model_fields.keys() >= BY_SERVICE


def test_a_general_margin_may_name_a_signal_that_a_service_lacks():
    settings = Settings(
        signals={"toxicity": {"better": "lower"}},
        drift_margins={"toxicity": 0.1, "judge": 0.2},
        services={
            "legal": {"signals": {"toxicity": None}},
            "shop": {"signals": {"judge": {"better": "higher"}}},
        },
    )

    assert [list(own.own.signals) for own in settings.variants()] == [
        ["toxicity"],
        [],
        ["toxicity", "judge"],
    ]
