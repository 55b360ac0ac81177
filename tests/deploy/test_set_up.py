"""scripts/set-up-venv, with a pip that only notes what it was asked."""

import os
import subprocess
import sys

import pytest

from tests.deploy.shipped import ROOT
from tests.servers.process import HOST, Server, free_port


class Index(Server):
    def command(self):
        (self.directory / "torch").mkdir()
        return [sys.executable, "-u", "-m", "http.server", "--bind", HOST, str(self.port)]

    def is_ready(self):
        return "Serving" in self.log()


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def venv(tmp_path):
    # Without site-packages (-S), this Python has no PyTorch.
    write_program(
        tmp_path / "venv/bin/python",
        f"""case "$*" in
        *--index-url*) echo "$*" >> "{tmp_path}/installs"; exit "${{INDEX_STATUS:-0}}" ;;
        "-m pip install"*) echo "$*" >> "{tmp_path}/installs" ;;
        "-m pip --version") ;;
        *) exec "{sys.executable}" -S "$@" ;;
        esac""",
    )
    (tmp_path / "installs").touch()
    return tmp_path / "venv"


def set_up(venv, **variables):
    nowhere = f"http://{HOST}:{free_port()}"
    done = subprocess.run(
        [ROOT / "scripts/set-up-venv", venv, ".[dev]"],
        env={"PATH": os.environ["PATH"], "TORCH_INDEX": nowhere, **variables},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stderr


def installed(venv):
    return [line.split()[-1] for line in (venv.parent / "installs").read_text().splitlines()]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the default build is the CPU build")
@pytest.mark.parametrize("index_status", ["0", "1"])
def test_cpu_build_is_tried_first_and_its_failure_is_not_fatal(venv, tmp_path, index_status):
    with Index(tmp_path / "index") as index:
        status, said = set_up(
            venv, TORCH_INDEX=f"http://{index.address}", INDEX_STATUS=index_status
        )
    assert (status, installed(venv)) == (0, ["torch", ".[dev]"])
    assert ("default build" in said) == (index_status == "1")


def test_unreachable_index_is_not_left_to_the_retries_of_pip(venv):
    status, _ = set_up(venv)
    assert (status, installed(venv)) == (0, [".[dev]"])


def test_old_python_gets_one_line_that_says_what_to_do(tmp_path):
    old = write_program(tmp_path / "python3.9", "exit 1")
    status, said = set_up(tmp_path / "new", PYTHON=str(old))
    assert status == 2
    assert said.count("\n") == 1 and "Python 3.11 or later" in said


def test_linked_environment_is_left_alone(venv, tmp_path):
    (tmp_path / "link").symlink_to(venv)
    status, _ = set_up(tmp_path / "link")
    assert (status, installed(venv)) == (0, [])
