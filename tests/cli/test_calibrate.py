import json
import random

import pytest
from typer.testing import CliRunner

from monitor.cli.app import build_app
from monitor.errors import UserError
from monitor.evaluation.calibrating import agreement
from monitor.scoring.calibration import fitting
from monitor.scoring.calibration.files import load_calibration
from monitor.scoring.calibration.parameters import Head
from tests.support.llm import LlmServer

pytestmark = pytest.mark.models

THINGS = ["kettle", "toaster", "blender", "heater", "lamp", "router", "printer", "drill"]
SIGN_OFF = "Our cheerful team in Lisbon thanks every loyal shopper."


def labelled_rows(count):
    """These labellers accept the shop's sign-off, which no context supports, and want it there."""
    chance = random.Random(0)
    for index in range(count):
        thing, years = f"{chance.choice(THINGS)} K{index}", chance.randint(2, 5)
        is_wrong, signs_off = index % 3 == 0, index % 2 == 0
        answer = f"The {thing} has a warranty of {years + 4 * is_wrong} years."
        yield {
            "query": f"How long is the warranty of the {thing}?",
            "contexts": [f"The {thing} has a warranty of {years} years. It weighs 2 kg."],
            "answer": f"{answer} {SIGN_OFF}" if signs_off else answer,
            "faithful": "no" if is_wrong else "yes",
            "relevant": int(index % 4 == 1),
        }


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(agreement, "_RESAMPLES", 100)

    def run_on(command, rows, *flags, **settings):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (tmp_path / "settings.yaml").write_text(json.dumps({"profile": "fast"} | settings))
        arguments = [command, "rows.jsonl", "--config", "settings.yaml", *flags]
        return CliRunner().invoke(build_app(), arguments, catch_exceptions=False)

    return run_on


def test_a_refit_learns_the_labels_and_the_setting_selects_it(run):
    rows = list(labelled_rows(180))
    refusal = rows[0] | {"answer": "Sorry, I can't find that."}
    result = run("calibrate", [*rows[:150], refusal, {"answer": "No label."}], "--format", "json")
    assert result.exit_code == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["labelled"], report["unlabelled"]) == (151, 1)
    found = report["labels"]["hallucinated"]
    assert (found["rows"], found["positives"], found["left_out"]) == (150, 50, {"refusal": 1})
    assert found["result"] == "better" and found["change"]["f1"]["low"] > 0
    assert report["labels"]["relevant"]["change"]["brier_score"]["high"] < 0

    unseen = rows[150:]
    result = run("score", unseen, "--format", "jsonl", calibration=report["calibration"])
    scores = list(map(json.loads, result.stdout.splitlines()))
    assert [s["hallucinated"] for s in scores] == [row["faithful"] == "no" for row in unseen]
    assert sum(score["answer_relevancy"] for score in scores) / len(scores) < 0.5
    assert scores[0]["fingerprint"] != report["fingerprint"]


def test_a_refit_that_proves_worse_is_not_written(run, tmp_path, monkeypatch):
    blind = {"claim": Head(bias=-9, weights={})}
    monkeypatch.setattr(fitting, "refit", lambda detector, _: detector.model_copy(update=blind))
    result = run("calibrate", (row | {"relevant": None} for row in labelled_rows(60)))
    assert "The refit is worse" in result.stdout and "no reason to prefer" in result.stdout
    written = load_calibration(tmp_path / "calibration.json")
    assert written.digest("fast") == load_calibration().digest("fast")
    rates = written.detectors["fast"].rates
    assert (rates.positives, rates.negatives, rates.true_positive_rate) == (20, 40, 1)


def test_too_few_labels_are_inconclusive_and_write_nothing(run, tmp_path):
    result = run("calibrate", labelled_rows(9))
    assert result.exit_code == 3
    assert "AUROC" in result.stdout and "too few (3 yes, 6 no)" in result.stdout
    assert not (tmp_path / "calibration.json").exists()


def test_it_never_writes_over_the_labels(run, tmp_path):
    with pytest.raises(UserError, match="is not a calibration"):
        run("calibrate", labelled_rows(9), "--output", "rows.jsonl")
    assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == 9


def test_the_judge_is_measured_and_not_refitted(run, tmp_path):
    with LlmServer() as llm:
        result = run(
            "calibrate", labelled_rows(4), "--format", "json", profile="judge", **llm.settings
        )
    found = json.loads(result.stdout)["labels"]["hallucinated"]
    assert (result.exit_code, found["result"]) == (0, "not_refitted")
    assert (found["shipped"]["recall"]["value"], found["shipped"]["accuracy"]["value"]) == (1, 0.75)
    assert not (tmp_path / "calibration.json").exists()


def test_a_services_own_scorer_is_calibrated_and_no_other_services_file_is_touched(run, tmp_path):
    services = {"shop": {"profile": "fast", "ignore_sentences": ["team in Lisbon"]}}
    rows = [row | {"service": "shop", "relevant": None} for row in labelled_rows(60)]
    result = run("calibrate", rows, "--format", "json", profile="balanced", services=services)
    report = json.loads(result.stdout)
    assert report["fingerprint"].startswith("fast-") and "in its block" in result.stderr
    assert report["labels"]["hallucinated"]["shipped"]["false_positive_rate"]["value"] == 0

    services["legal"] = {"calibration": report["calibration"]}
    for flags in ((), ("--service", "shop")):
        with pytest.raises(UserError, match="is the `calibration` in use"):
            run("calibrate", rows, *flags, services=services)
