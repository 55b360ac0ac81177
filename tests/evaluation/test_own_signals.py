"""A team's own signals in `score`, `backtest`, `eval`, `gate` and `compare`."""

import json

import pytest
import yaml

from monitor.evaluation import file_scoring
from tests.pipeline.own.declared import OWN, score, traffic
from tests.signals.own.installed import install_example
from tests.support.llm import LlmServer
from tests.support.scripted import ScriptedScorer
from tests.support.spans import rag_trace, span, to_json

ONLY = ("--metrics", "judge,cites")


@pytest.fixture
def config(cli):
    def write(**settings):
        path = cli.folder / "settings.yaml"
        path.write_text(yaml.safe_dump(OWN | settings))
        return "--config", path

    return write


def release(judged, cites=True):
    rows = traffic(40, cites=cites, judge=judged)
    return [
        row | {"id": f"q{number}", "query": f"Kettle {number}?"} for number, row in enumerate(rows)
    ]


def test_eval_reads_scores_from_rows_and_score_events_and_names_the_unused(cli, config):
    rows = release([4, 5])
    rows[0]["scores"] = {"tone": 1}
    found = cli.eval([score("q0", Judge=4), *rows], *config(), *ONLY)
    assert found.values == {"cites": 1, "judge": 4.5}
    judge = found.json["metrics"]["judge"]
    assert 4 < judge["low"] < 4.5 < judge["high"] < 5 and judge["n"] == 40
    assert any("1 score of `tone` went unused" in note for note in found.json["notes"])
    assert cli.loads == 0


def test_the_gate_blocks_on_a_threshold_in_the_signals_units_unless_waived(cli, config):
    flags = (*config(thresholds={"judge": 4, "cites": "90%"}), *ONLY)
    assert cli.gate(release([4, 5]), *flags).status == 0
    assert cli.gate(release([4, 5]), *flags, "--threshold", "judge=4.8").status == 1
    blocked = cli.gate(release([3, 4]), *flags, "-o", cli.folder / "gate.html")
    assert blocked.status == 1
    assert blocked.json["gate"]["message"].startswith("Blocked by judge.")
    waivers = cli.folder / "waivers.yaml"
    waivers.write_text("- {metric: judge, reason: A stricter judge., limit: 3.2}")
    assert cli.gate(release([3, 4]), *flags, "--waivers", waivers).status == 0
    assert cli.gate(release([3]), *flags, "--waivers", waivers).status == 1
    assert (
        "judge takes a number from 1 to 5"
        in cli.gate(release([3]), *flags, "--threshold", "judge=0.8").err
    )


def test_a_gate_cannot_pass_on_the_few_values_that_were_usable(cli, config):
    found = cli.gate(release([5, 80]), *config(thresholds={"judge": 4}), *ONLY)
    assert found.status == 3
    assert found.json["gate"]["doubts"] == ["judge has no usable value on 20 of 40 rows."]


def test_a_regression_blocks_unasked_and_saved_reports_compare_without_settings(cli, config):
    before, after = (
        cli.report(rows, *config()) for rows in (release([4, 5]), release([4, 5], False))
    )
    gate = cli.gate(release([4, 5], cites=False), *config(), "--against", before).json["gate"]
    assert ("cites", "regression") in [(one["metric"], one["kind"]) for one in gate["findings"]]
    ranking = cli("compare", after, before, "--format", "json").json["metrics"]["cites"]["ranking"]
    assert [place["value"] for place in ranking] == [1, 0]

    other = cli.report(release([4]), *config(checks={"cites": {"must_match": "kettle"}}))
    compared = cli("compare", before, other, "--format", "json").json
    assert "cites" not in compared["metrics"] and "judge" in compared["metrics"]
    assert "Not compared, since the runs define them differently: cites." in compared["notes"]


def test_score_runs_scorers_and_questions_and_backtest_reads_its_records(cli, config, monkeypatch):
    install_example(cli.folder, monkeypatch)
    monkeypatch.setattr(file_scoring, "load_scorer", ScriptedScorer)
    length = {"scorer": "sentence_length", "better": "lower", "range": [0, 60]}
    with LlmServer() as llm:
        llm.script = lambda call: call.signed(reason="So.", yes="[1]" in call.material["answer"])
        asking = config(
            signals={"length": length}, checks={"polite": {"ask": "Polite?"}}, **llm.settings
        )
        done = cli("score", traffic(1, judge=[4]), *asking, "--format", "jsonl")
    assert done.json["scores"].keys() == {"judge", "length", "polite"}
    assert done.json["scores"]["length"] == 3.5

    flags = config(drift_baseline_scores=100, drift_provisional_days=0)
    rows = traffic(120, toxicity=[0, 0.1]) + traffic(40, "v8", cites=False, toxicity=[0.8])
    scored = cli("score", rows, *flags, "--format", "jsonl").out
    records = [json.loads(line) for line in scored.splitlines()]
    late = [
        part for row in rows for part in (row | {"scores": None}, score(row["id"], **row["scores"]))
    ]
    for given in (records, late):
        lines = cli("backtest", given, *flags, "--format", "jsonl").out.splitlines()
        fired = {one["signal"]: one for one in map(json.loads, lines)}
        assert (fired["toxicity"]["severity"], fired["cites"]["severity"]) == ("page", "ticket")
        assert fired["toxicity"]["suspect"] == {"label": "prompt", "value": "v8"}
        assert fired["toxicity"]["baseline"] == pytest.approx(0.05)


def test_a_spreadsheet_has_scores_in_columns_and_sets_a_baseline(cli, config):
    path = cli.folder / "scores.csv"
    path.write_text(
        "id;scores.judge;scores.blocked\n" + "".join(f"{n};4,5;no\n" for n in range(40))
    )
    store = ("--store", cli.folder / "monitor.db")
    assert cli("baseline", "set", path, *config(), *store).status == 0
    shown = cli("baseline", "show", *store, "--format", "json").out
    signals = json.loads(shown)["services"][0]["signals"]
    assert (signals["judge"]["baseline"], signals["blocked"]["baseline"]) == (4.5, 0)


def test_a_file_of_traces_brings_its_evaluations(cli, config):
    evaluation = {"gen_ai.evaluation.name": "judge", "gen_ai.evaluation.score.value": 3.0}
    spans = [
        *rag_trace(),
        span(4, 1, 1900, 1950, events=[("gen_ai.evaluation.result", evaluation)]),
    ]
    export = json.loads(to_json(spans, 1_800_000_000))
    assert cli.eval([export], *config(), *ONLY).values == {"cites": 0, "judge": 3}


def test_score_joins_score_events_to_their_answers_in_any_order(cli, config, monkeypatch):
    monkeypatch.setattr(file_scoring, "load_scorer", ScriptedScorer)
    first, second = release([3])[:2]
    corrected = [score("q1", 1_800_000_060, judge=5), score("q1", 1_800_000_000, judge=1)]
    rows = [score("q0", toxicity=0.5), first, second, *corrected, score("none", judge=2)]
    done = cli("score", rows, *config(), "--format", "jsonl")
    found = [json.loads(line)["scores"] for line in done.out.splitlines()]
    assert [(one["judge"], one.get("toxicity")) for one in found] == [(3, 0.5), (5, None)]
    assert "1 score event left out: no answer has that service and id." in done.err


def test_backtest_counts_a_repeated_score_once_however_its_type_is_spaced(cli, config):
    again = score("q0", judge=1) | {"type": " Score "}
    lines = cli("backtest", [*release([4]), again], *config()).out.splitlines()
    assert [line.split()[-1] for line in lines if " judge " in line] == ["4.000"]
