"""The image's last stage, which has prepared models and no PyTorch."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from monitor.errors import UserError
from monitor.events.schema import Content, Context
from monitor.scoring.loading import load_local_scorer
from monitor.scoring.models.bundle import Bundle
from monitor.scoring.models.toolkit import Toolkit
from monitor.scoring.settings import ScoringSettings
from tests.packaging.dockerfile import last_stage, replay
from tests.packaging.test_dependencies import EXTRAS, FOR_USERS, imports_of, provides
from tests.support.service import ROOT

PROFILES = ["balanced", "light", "fast"]
QUERY, CONTEXT = "How much does the kettle hold?", "The kettle holds 1.7 litres of water."
ANSWERS = ["It takes 1.7 litres.", "It is made of copper."]


def lean_requirements(*extras):
    script = [sys.executable, ROOT / "scripts/lean-requirements", *extras]
    return [Requirement(line) for line in subprocess.check_output(script, text=True).splitlines()]


def installed_for(requirements):
    """The names of the distributions that pip would install."""
    seen, waiting = set(), [(requirement, "") for requirement in requirements]
    while waiting:
        requirement, asked_by = waiting.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": asked_by}):
            continue
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [
                    (Requirement(text), extra) for text in distribution(name).requires or ()
                ]
    return {name for name, _ in seen}


def link_environment(folder, python):
    """A lean environment, of links to this one's packages. `python` is where it will run."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "monitor").symlink_to(ROOT / "monitor")
    for name in installed_for(lean_requirements()):
        installed = distribution(name)
        tops = {line.split(",")[0].split("/")[0] for line in installed.read_text("RECORD").split()}
        for top in tops - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    command = folder / "bin/rag-monitor"
    command.write_text(f"#!{python}\nfrom monitor.cli.app import main\nmain()\n")
    command.chmod(0o755)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lean")
    link_environment(folder / "build/opt/venv", folder / "image/opt/venv/bin/python")
    bundle = Bundle(folder / "build/opt/models")
    settings = [ScoringSettings(profile=profile) for profile in PROFILES]
    for model in {kit.locate(role) for kit in map(Toolkit, settings) for role in kit.roles()}:
        bundle.add(model, settings[0])
    # Its RUN steps make the user and its folder, which needs root. installs.py runs those too.
    steps = [step for step in last_stage() if step[0] != "RUN"]
    yield replay(folder / "image", {"PATH": "/nowhere"}, {}, {}, steps)
    shutil.rmtree(folder)  # pytest would keep a gigabyte for three runs.


def score(image, profile, **variables):
    rows = [{"query": QUERY, "answer": answer, "contexts": [CONTEXT]} for answer in ANSWERS]
    return subprocess.run(
        [*image.entrypoint, "score", "-", "--profile", profile, "--format", "jsonl"],
        input="\n".join(map(json.dumps, rows)),
        env=image.variables | variables,
        cwd=image.directory,
        capture_output=True,
        text=True,
    )


@pytest.mark.models
@pytest.mark.parametrize("profile", PROFILES)
def test_last_stage_scores_as_a_full_install_does(image, profile):
    done = score(image, profile)
    assert done.returncode == 0, done.stderr
    full = load_local_scorer(ScoringSettings(profile=profile, scoring_threads=1))
    expected = full.score([Content(QUERY, answer, (Context(CONTEXT),)) for answer in ANSWERS])
    records = [json.loads(line) for line in done.stdout.splitlines()]
    for record, wanted in zip(records, expected, strict=True):
        for name in ("faithfulness", "hallucination_probability", "answer_relevancy"):
            assert record[name] == pytest.approx(getattr(wanted, name), abs=1e-4), name
    assert records[1]["hallucinated"]


@pytest.mark.models
@pytest.mark.parametrize(
    ("variable", "said"),
    [("RAG_MONITOR_MODEL_CACHE", "lacks PyTorch"), ("HF_HUB_CACHE", "HF_HUB_OFFLINE is set")],
)
def test_without_prepared_models_it_says_how_to_get_them(image, variable, said):
    done = score(image, "balanced", **{variable: "/dev/null/models"})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert said in done.stderr and "rag-monitor models pull FOLDER" in done.stderr


@pytest.mark.models
@pytest.mark.parametrize("settings", [{"device": "cuda"}, {"model_runtime": "torch"}])
def test_a_setting_that_needs_pytorch_says_so(monkeypatch, settings):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"lacks PyTorch.*`device: cpu`.*KEEP_TORCH=true"):
        Toolkit(ScoringSettings(**settings)).model("nli")


def test_a_lean_install_lacks_only_what_converts_models():
    lean = lean_requirements(*EXTRAS.keys() - {"dev"})
    assert not installed_for(lean) & {"torch", "transformers", "onnx"}
    left_out = [r for r in FOR_USERS if r.name not in {kept.name for kept in lean}]
    elsewhere = imports_of("monitor", leaving_out="monitor/scoring/models")
    assert [name for name in elsewhere if any(provides(r, name) for r in left_out)] == []
