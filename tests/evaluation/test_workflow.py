"""The example workflow's own shell step, run against a live endpoint."""

import shlex
import subprocess

import yaml

from tests.evaluation.support import golden, good
from tests.support.service import COMMAND, ROOT, environment

WORKFLOW = yaml.safe_load((ROOT / "examples/github-actions/rag-quality.yml").read_text())
STEPS = {step.get("name"): step for step in WORKFLOW["jobs"]["gate"]["steps"]}


def test_a_pull_request_is_gated_against_the_nightly_report(cli, endpoint):
    variables = {"GOLDEN_SET": str(cli.file(golden(80))), "TARGET": endpoint.url}

    def run(step):
        script = f'rag-monitor() {{ {shlex.join(COMMAND)} "$@"; }}\n{STEPS[step]["run"]}'
        given = environment(METRICS="hit_rate@8", **variables)
        return subprocess.run(["bash", "-ec", script], cwd=cli.folder, env=given).returncode

    assert (run("Gate"), run("Make this night's report the baseline")) == (0, 0)
    endpoint.reply = lambda request: good(0, **{"contexts": []} if request["id"][-1] == "0" else {})
    assert run("Gate") == 1
    assert "hit_rate@8 went from 1.000 to 0.900" in (cli.folder / "out/summary.md").read_text()
