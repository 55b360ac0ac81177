"""The commands that read files apply each service's block."""

import json
from xml.etree import ElementTree

import pytest
import yaml

from monitor.evaluation import evaluator, file_scoring
from tests.evaluation.support import ReferenceScorer
from tests.support.events import CONTEXT, exchange
from tests.support.spans import chat, span, to_json

SLOGAN = "Brightwell has served you since 1987."
ONLY = ("--metrics", "faithfulness")
SERVICES = {
    "legal": {"tier": "high-stakes", "profile": "light"},
    "shop": {"sample_rate": 1},
    "brand": {"ignore_sentences": ["since 1987"], "contexts_from_prompt": True},
}


@pytest.fixture
def config(cli, monkeypatch):
    def load(settings, beside=()):
        return ReferenceScorer(f"{settings.profile}-1")

    monkeypatch.setattr(evaluator, "load_scorer", load)
    monkeypatch.setattr(file_scoring, "load_scorer", load)

    def write(**settings):
        path = cli.folder / "rag.yml"
        path.write_text(yaml.safe_dump({"tier": "internal", "services": SERVICES} | settings))
        return "--config", path

    return write


def _set(service, bad=2):
    """Its faithfulness is 0.8, which passes the tier `internal` alone."""
    wrong = {"answer": "Toasters from Lisbon are repaired free."}
    return [exchange(n, service=service, **(wrong if n < bad else {})) for n in range(10)]


def _records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_score_goes_by_each_rows_service_unless_a_flag_says_otherwise(cli, config):
    answer = f"{exchange()['answer']} {SLOGAN}"
    rows = [exchange(service=name, answer=answer) for name in ("legal", "brand", None, "legal")]

    def score(*flags):
        records = _records(cli("score", rows, "--format", "jsonl", *config(), *flags))
        return [(one["service"], one["fingerprint"], one["faithfulness"]) for one in records]

    legal = ("legal", "light-1", 0.5)
    assert score() == [legal, ("brand", "balanced-1", 1), ("default", "balanced-1", 0.5), legal]
    assert {fingerprint for _, fingerprint, _ in score("--profile", "fast")} == {"fast-1"}
    assert score("--service", "legal")[1:3] == [("brand", "light-1", 0.5), legal]
    assert (
        "Did you mean `--service legal`" in cli("score", rows, *config(), "--service", "lgal").err
    )


def test_a_traces_contexts_come_from_the_prompt_for_its_service_alone(cli, config):
    call = chat("It holds 1.7 litres.", system=f"Answer from this context:\n\n{CONTEXT}")
    spans = [
        span(1, 0, 0, 100, call, service=service, trace=f"{number:032x}")
        for number, service in enumerate(("brand", "shop"), 1)
    ]
    (path := cli.folder / "traces.json").write_bytes(to_json(spans, 1_700_000_000))

    records = _records(cli("score", path, "--format", "jsonl", *config()))
    assert {one["service"]: one["faithfulness"] for one in records} == {"brand": 1, "shop": None}


def test_backtest_uses_each_services_margin(cli, config):
    services = {"strict": {"drift_margin": 0.02}, "lax": {"drift_margin": 0.5}}
    flags = (*config(services=services, drift_baseline_scores=100), "--format", "jsonl")
    levels = [0.95, 0.85] * 100 + [0.7, 0.6] * 100

    def firing(names, *more):
        rows = [{"service": name, "faithfulness": level} for level in levels for name in names]
        return {one["service"] for one in _records(cli("backtest", rows, *flags, *more))}

    assert firing(services) == {"strict"}
    assert firing([None], "--service", "strict") == {"strict"}
    assert firing([None], "--service", "lax") == set()


def test_the_gate_takes_the_tier_of_the_rows_service_unless_a_flag_says_otherwise(cli, config):
    def status(service, *flags):
        return cli.gate(_set(service), *ONLY, *config(), *flags).status

    assert (status("legal"), status("shop"), status(None)) == (1, 0, 0)
    assert status(None, "--service", "legal") == 1
    assert status("legal", "--service", "wiki") == 0
    assert status("legal", "--tier", "internal") == 0
    assert status("legal", "--threshold", "faithfulness=0.5") == 0


def test_services_with_the_same_settings_share_one_report(cli, config):
    report = cli.eval([*_set("shop"), *_set("wiki")], *ONLY, *config()).json
    assert report["metrics"]["faithfulness"]["n"] == 20


def test_services_with_different_settings_are_each_gated_by_their_own(cli, config):
    rows, folder = [*_set("shop"), *_set("legal")], cli.folder
    outputs = [part for kind in ("xml", "html") for part in ("-o", folder / f"gate.{kind}")]
    gated = cli.gate(rows, *ONLY, *config(), *outputs)

    assert (gated.status, gated.json["gate"]["verdict"]) == (1, "blocked")
    assert [(r["tier"], r["fingerprint"], r["gate"]["verdict"]) for r in gated.json["reports"]] == [
        ("high-stakes", "light-1", "blocked"),
        ("internal", "balanced-1", "passed"),
    ]
    assert "(legal): Blocked" in gated.err and "(shop): Passed" in gated.err
    suites = ElementTree.parse(folder / "gate.xml").getroot()
    assert [one.get("failures") for one in (suites, *suites)] == ["1", "1", "0"]
    page = (folder / "gate.html").read_text()
    assert (page.count("<main>"), page.count("<body>"), page.count('id="row-0"')) == (2, 1, 1)


def test_each_service_is_compared_with_its_own_earlier_rows(cli, config):
    flags = (*ONLY, *config(), "--threshold", "faithfulness=off")
    before = cli.report([*_set("shop", 0), *_set("legal", 0)], *flags)
    gated = cli.gate([*_set("shop", 8), *_set("legal", 0)], *flags, "--against", before)

    gates = {report["tier"]: report["gate"] for report in gated.json["reports"]}
    assert [one["kind"] for one in gates["internal"]["findings"]] == ["regression"]
    assert (gates["high-stakes"]["verdict"], gates["high-stakes"]["paired_rows"]) == ("passed", 10)
    assert "one service at a time" in cli("compare", before, _set("shop"), *config()).err


def _baselines(cli, store):
    views = cli("baseline", "show", "--store", store, "--format", "json").json["services"]
    return {
        (view["service"], name): pytest.approx(signal["baseline"])
        for view in views
        for name, signal in view["signals"].items()
        if name in ("faithfulness", "judge", "satisfaction") and signal["baseline"] is not None
    }


def test_baselines_come_from_each_services_part_of_a_report(cli, config):
    def report(*names):
        rows = [
            row | {"id": f"{row['id']}-{n}"}
            for name, bad in names
            for row in _set(name, bad)
            for n in range(4)
        ]
        return cli.report(rows, *ONLY, *config())

    store = cli.folder / "monitor.db"
    set_baseline = ("baseline", "set", "--store", store, *config())
    assert cli(*set_baseline, report(("shop", 2), ("legal", 1))).status == 0
    assert _baselines(cli, store) == {("shop", "faithfulness"): 0.8, ("legal", "faithfulness"): 0.9}

    pooled = report(("shop", 0), ("wiki", 4), ("legal", 3))
    assert "for shop, wiki together" in cli(*set_baseline, pooled).err
    assert "no report of 'lgal'" in cli(*set_baseline, pooled, "--service", "lgal").err
    assert cli(*set_baseline, pooled, "--service", "legal").status == 0
    assert _baselines(cli, store) == {("shop", "faithfulness"): 0.8, ("legal", "faithfulness"): 0.7}


def test_baselines_from_scores_follow_each_services_signals_and_rating_scale(cli, config):
    judge = {"judge": {"better": "higher", "range": [1, 5]}}
    services = {"legal": {"signals": judge, "rating_scale": "stars"}, "shop": {"sample_rate": 1}}
    scores = [{"faithfulness": 0.9, "scores": {"judge": 1 + n % 5}} for n in range(200)]
    votes = [{"id": n, "rating": 5 if n % 4 else 1} for n in range(200)]
    rows = [row | {"service": "legal"} for row in scores + votes]
    rows += [{"service": "shop", "id": n, "rating": n % 2} for n in range(200)]

    def set_baseline(store, rows, *flags):
        where = ("--store", cli.folder / store, *config(services=services))
        done = cli("baseline", "set", rows, *where, *flags)
        assert done.status == 0, done.err
        return _baselines(cli, cli.folder / store), done.err

    legal = {("legal", "faithfulness"): 0.9, ("legal", "judge"): 3, ("legal", "satisfaction"): 3.75}
    shop = {("shop", "satisfaction"): 2.5}
    assert set_baseline("both.db", rows)[0] == legal | shop
    assert set_baseline("shop.db", rows, "--service", "shop")[0] == shop
    assert set_baseline("legal.db", rows, "--service", "legal")[0] == legal
    assert set_baseline("nameless.db", scores + votes, "--service", "legal")[0] == legal
    _, said = set_baseline("legal.db", scores)
    assert "200 scores of `judge` went unused" in said and "See --service" in said
