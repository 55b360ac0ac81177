"""Installs rag-monitor in a clean environment outside the checkout, and uses it.

    python -m tests.packaging.installs git     the last commit, from this repository's git URL
    python -m tests.packaging.installs image   a wheel, by the Dockerfile's steps; needs root

Each takes minutes and gigabytes, so the test suite leaves them out.
"""

import argparse
import ctypes
import json
import multiprocessing
import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.packaging.dockerfile import replay
from tests.support.events import exchange
from tests.support.service import ROOT, ServiceProcess

_PASSED_ON = re.compile(r"HOME|(PIP|UV|HF|SSL|TORCH)_.*|.*_CA_BUNDLE|.*_PROXY", re.IGNORECASE)
_TOKEN = "made-up-token"


class Installed(ServiceProcess):
    """An installed `rag-monitor`, which sees no variables but those given."""

    def __init__(self, directory, program, variables, serve=("serve",), **options):
        super().__init__(directory)
        self._program, self._serve = program, serve
        self._options = {"env": variables, **options}

    def command(self):
        return [*self._program, *self._serve, "--port", str(self.port), "--sample-rate", "1"]

    def process_options(self):
        return self._options

    def fetch(self, path, body=None, headers=None):
        return super().fetch(path, body, {"Authorization": f"Bearer {_TOKEN}"})

    def run(self, *arguments, status=0):
        command = [*self._program, *arguments]
        done = subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, **self._options
        )
        assert done.returncode == status, done.stdout + done.stderr
        print(f"ok: rag-monitor {' '.join(arguments)}", flush=True)
        return done


def use(installed):
    assert installed.run("--version").stdout.startswith("rag-monitor ")

    with installed:
        installed.send([exchange("good"), exchange("bad", answer="It has a nine-year warranty.")])
        installed.wait_for_metric("rag_evaluations_total", 2, outcome="scored")
        assert 'data-verdict="supported"' in installed.fetch("/answers/shop/good")[1]
        assert 'data-verdict="contradicted"' in installed.fetch("/answers/shop/bad")[1]
        for path in ("/", "/queue", "/incidents", "/static/base.css"):
            assert installed.fetch(path)[0] == 200, path
    assert {entry["level"] for entry in installed.log_entries()} == {"info"}, installed.log()
    print("ok: rag-monitor serve, with its scores and review pages", flush=True)

    row = exchange(reference="Two years.", retrieved_ids=["a", "b"], relevant_ids=["a"])
    (installed.directory / "golden.jsonl").write_text(json.dumps(row))
    report = json.loads(installed.run("eval", "golden.jsonl", "--format", "json").stdout)
    assert report["metrics"]["faithfulness"]["value"] == 1
    assert "<html" in installed.run("eval", "golden.jsonl", "--format", "html").stdout

    quickly = ("--profile", "fast", "--speed", "20", "--exit", "--port", str(installed.port))
    assert "/incidents/" in installed.run("demo", *quickly).stdout


def from_git(folder, python, variables):
    variables |= {"PATH": f"{folder}/venv/bin:{os.defpath}"}
    for command in (
        [python, "-m", "venv", "venv"],
        ["pip", "install", "--quiet", "--no-compile", f"rag-monitor @ git+{ROOT.as_uri()}"],
        ["pip", "check"],
    ):
        subprocess.run(command, cwd=folder, env=variables, check=True)
    installed = Installed(folder / "work", ["rag-monitor"], variables)
    use(installed)
    refusal = installed.run("serve", "--store", "postgresql://127.0.0.1/none", status=2)
    assert "`postgres` extra" in refusal.stderr


def from_dockerfile(folder, python, variables):
    folder.chmod(0o755)
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(python)
    # Downloads are reused. Exports are not, since making them needs the right dependencies.
    downloads = variables.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
    build = variables | {"HF_HOME": downloads, "RAG_MONITOR_MODEL_CACHE": f"{folder}/exports"}
    image = replay(folder / "image", {"PATH": f"{folder}/bin:{os.defpath}"}, build, variables)
    confined = multiprocessing.get_context("fork").Process(target=_start_confined, args=[image])
    confined.start()
    confined.join()
    assert confined.exitcode == 0, "The image failed."


def _start_confined(image):
    """As its user, with no network but loopback, and only /data and /tmp to write to."""
    new_mounts, new_network = 0x20000, 0x40000000  # os.unshare needs Python 3.12.
    if ctypes.CDLL(None).unshare(new_mounts | new_network) != 0:
        raise SystemExit("Cannot have mounts and a network of its own. Run this as root.")
    for command in (
        ["mount", "--make-rprivate", "/"],
        ["ip", "link", "set", "lo", "up"],
        ["mount", "--bind", image.directory, image.directory],
        ["mount", "-t", "tmpfs", "tmpfs", "/tmp"],
        ["mount", "-o", "remount,bind,ro", "/"],
    ):
        subprocess.run(command, check=True)
    assert not os.access(image.variables["HF_HUB_CACHE"], os.W_OK)
    user, group = map(int, image.user.split(":"))
    tokens = {"RAG_MONITOR_API_TOKEN": _TOKEN, "RAG_MONITOR_INGEST_TOKEN": _TOKEN}
    identity = {"user": user, "group": group, "extra_groups": []}
    variables = image.variables | tokens
    installed = Installed(image.directory, image.entrypoint, variables, image.command, **identity)
    use(installed)
    assert (image.directory / "rag-monitor.db").stat().st_uid == user
    for profile in ("light", "fast"):
        installed.run("score", "golden.jsonl", "--profile", profile)
    lean = "import importlib.util, psycopg; assert not importlib.util.find_spec('torch')"
    subprocess.run(
        ["python", "-c", lean], env=variables, cwd=image.directory, check=True, **identity
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("way", choices=["git", "image"])
    parser.add_argument("--python", default="/usr/bin/python3", help="Any user must reach it.")
    arguments = parser.parse_args()
    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    install = from_git if arguments.way == "git" else from_dockerfile
    # Not under /tmp, which the image gets empty.
    with tempfile.TemporaryDirectory(prefix="rag-monitor-install-", dir="/var/tmp") as folder:
        install(Path(folder), arguments.python, variables)
    print("Passed.")


if __name__ == "__main__":
    main()
