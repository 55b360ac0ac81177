"""The settings `signals` and `checks`, and what is refused in them."""

import re

import pytest

from monitor.errors import UserError
from monitor.settings import load_settings
from monitor.signals.own.readings import Fault, read_scores

JUDGE = "signals: {judge: {better: higher, range: [1, 5]}}\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "settings.yaml").write_text(text)
        return load_settings(tmp_path / "settings.yaml", environ={})

    return from_text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("signals: {judge: {range: [1, 5]}}", "at judge.better: Field required"),
        ("signals: {judge: {better: higher, range: [5, 1]}}", "the lowest value and then"),
        ("signals: {judge: {better: higher, range: [0, .inf]}}", "at judge.range"),
        ("signals: {Faithfulness: {better: higher}}", "add `sent_as: Faithfulness`"),
        ("signals: {context_recall: {better: higher}}", "uses the name `context_recall` itself"),
        ("signals: {'a\"b': {better: higher}}", "a name is a letter"),
        (JUDGE + "checks: {Judge: {must_match: x}}", "the name `Judge` twice"),
        (JUDGE + "drift_margins: {judge: 4}", "the margin of judge must be less than 4"),
        (JUDGE + "drift_margins: {faithfulness: 1}", "must be less than 1"),
        (JUDGE + "drift_page_signals: [jugde]", "'jugde' is not one of"),
        (JUDGE + "thresholds: {judge: 0.8}", "judge takes a number from 1 to 5"),
        ("checks: {cites: {}}", "a check has patterns"),
        ("checks: {cites: {must_match: '(?<!x)y'}}", "RE2 has no lookaround"),
        (r"checks: {long: {must_match: '\pL{900}'}}", "too large"),
        ("checks: {polite: {ask: 'Polite?'}}", "needs `judge_url` and `judge_model`"),
        ("services: {legal: {checks: {cites: {must_match: '['}}}}", "at legal.checks.cites"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        load(text)


def test_general_settings_may_name_a_signal_that_only_some_services_have(load):
    settings = load(
        JUDGE + "drift_margins: {judge: 0.4, tone: 2}\nthresholds: {tone: 7, judge: 75%}\n"
        "services:\n  legal:\n"
        "    signals: {judge: null, tone: {better: higher, range: [0, 10], page: true}}"
    )
    legal = settings.for_service("legal")
    assert (list(settings.own.signals), list(legal.own.signals)) == (["judge"], ["tone"])
    assert (settings.margin_of("judge"), legal.margin_of("tone")) == (0.1, 0.2)
    assert "tone" in legal.paging_signals and "tone" not in settings.paging_signals
    assert settings.thresholds["judge"] == 4


def test_a_pattern_that_would_hang_a_backtracking_engine_is_answered(load):
    own = load("checks: {plain: {must_match: '^(a+)+$'}, cased: {must_not_match: A}}").own
    assert own.check("a" * 200_000 + "\ud800") == {"plain": False, "cased": True}


def test_scorer_and_checks_share_the_judges_budget(load):
    asking = "judge_url: http://127.0.0.1:1\njudge_model: m\nchecks: {polite: {ask: 'Polite?'}}\n"
    budgets = [
        load(f"{asking}judge_token_budget: 100\nprofile: {profile}")
        .with_judge_share()
        .judge_token_budget
        for profile in ("fast", "judge")
    ]
    assert budgets == [100, 50]


@pytest.mark.parametrize(
    ("given", "value"),
    [
        *((4, 4), ("4.5", 4.5), (True, 5), (False, 1), ("Pass", 5), (5.0000001, 5)),
        *((None, None), (float("nan"), None), ("", None)),
        *((0, Fault.OUT_OF_RANGE), (10**400, Fault.OUT_OF_RANGE), ("inf", Fault.OUT_OF_RANGE)),
        ("good", Fault.NOT_A_NUMBER),
    ],
)
def test_values_are_read_as_evaluators_write_them(load, given, value):
    own = load("signals: {judge: {better: higher, range: [1, 5], sent_as: answer_quality}}").own
    readings = read_scores(own, {"AnswerQuality": given})
    assert (readings.values | readings.faults).get("judge") == value


def test_a_service_may_change_a_part_of_a_signal_or_define_it_anew(load):
    settings = load(
        JUDGE + "services:\n  legal: {signals: {judge: {page: true}}}\n"
        "  shop: {signals: {judge: {better: lower}}}"
    )
    legal, shop = (settings.for_service(name).own.signals["judge"] for name in ("legal", "shop"))
    assert (legal.pages, legal.scale, legal.field) == (True, 5, settings.own.signals["judge"].field)
    assert (shop.lower_is_better, shop.scale) == (True, 1)
