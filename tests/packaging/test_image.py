"""What can be told of the image without building it. installs.py replays its steps."""

import shlex
import subprocess
import sys
from pathlib import Path

from monitor.scoring.models.bundle import Bundle
from monitor.settings import load_settings
from tests.packaging.dockerfile import instructions, last_stage
from tests.support.service import ROOT


def variables():
    lines = [rest for keyword, rest in last_stage() if keyword == "ENV"]
    return dict(pair.split("=", 1) for line in lines for pair in shlex.split(line))


def test_dockerfile_passes_hadolint():
    hadolint = [Path(sys.executable).with_name("hadolint"), "--failure-threshold", "style"]
    done = subprocess.run([*hadolint, ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_image_serves_as_the_user_and_on_the_store_that_manifests_expect():
    steps = dict(last_stage())
    settings = load_settings(environ=variables())
    assert (steps["ENTRYPOINT"], steps["CMD"]) == ('["rag-monitor"]', '["serve"]')
    assert (steps["USER"], steps["EXPOSE"]) == ("10001:10001", str(settings.port))
    assert (settings.host, settings.store.get_secret_value()) == ("0.0.0.0", "/data/rag-monitor.db")


def test_image_sets_what_models_pull_asks_for(tmp_path):
    asked = Bundle(tmp_path).variables()
    in_image = {name: value.replace(str(tmp_path), "/opt/models") for name, value in asked.items()}
    assert in_image.items() <= variables().items()


def test_build_context_is_just_what_is_copied():
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    copies = [
        rest for keyword, rest in instructions() if keyword == "COPY" and "--from" not in rest
    ]
    sources = {source for rest in copies for source in rest.split()[:-1]}
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == sources
    assert all((ROOT / source).exists() for source in sources)
