"""scripts/set-up-venv, with a pip and a uv that only note what they were asked."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.shipped import ROOT
from tests.servers.process import HOST

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere there is only one build")


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def venv(tmp_path):
    note = f'>> "{tmp_path}/installs"'
    uv = write_program(tmp_path / "uv", f'echo "uv $*" {note}; exit "${{INDEX_STATUS:-0}}"')
    # Without site-packages (-S), this Python has no PyTorch.
    write_program(
        tmp_path / "venv/bin/python",
        f"""case "$*" in
        *--index-url*) echo "$*" {note}; exit "${{INDEX_STATUS:-0}}" ;;
        "-m pip install --quiet --target"*) mkdir "$6/bin"
            ln -s "${{UV_TO_GIVE:-{uv}}}" "$6/bin" ;;
        "-m pip install"*) echo "$* $PIP_RETRIES" {note} ;;
        "-m pip --version") ;;
        *) exec "{sys.executable}" -S "$@" ;;
        esac""",
    )
    (tmp_path / "installs").touch()
    return tmp_path / "venv"


def set_up(venv, **variables):
    done = subprocess.run(
        [ROOT / "scripts/set-up-venv", venv, ".[dev]"],
        env={"PATH": os.defpath, "HOME": str(venv.parent), **variables},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stderr


def asked(venv):
    return (venv.parent / "installs").read_text().splitlines()


def installed(venv):
    return [line.split()[-1] for line in asked(venv)]


@on_linux
@pytest.mark.parametrize("index_status", ["0", "1"])
@pytest.mark.parametrize(
    ("mirror", "how"), [("", "--torch-backend cpu"), ("file:///cpu", "--index-url file:///cpu")]
)
def test_cpu_build_is_tried_first_and_its_failure_is_not_fatal(venv, mirror, how, index_status):
    status, said = set_up(venv, TORCH_INDEX=mirror, INDEX_STATUS=index_status)
    assert (status, installed(venv)) == (0, ["torch", ".[dev]"])
    assert how in asked(venv)[0]
    assert ("default build" in said) == (index_status == "1")


@on_linux
def test_real_uv_gives_up_after_one_try_where_the_network_drops_its_requests(venv):
    uv = shutil.which("uv", path=Path(sys.executable).parent)
    with socket.create_server((HOST, 0)) as silent:
        proxy = f"http://{HOST}:{silent.getsockname()[1]}"
        status, said = set_up(venv, UV_TO_GIVE=uv, HTTPS_PROXY=proxy)
        silent.setblocking(False)
        with silent.accept()[0] as attempt:
            assert b"pytorch" in attempt.recv(1000)
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert (status, installed(venv)) == (0, [".[dev]"])
    assert "default build" in said


def test_default_build_can_be_asked_for(venv):
    status, _ = set_up(venv, TORCH_BUILD="default")
    assert (status, installed(venv)) == (0, [".[dev]"])


@pytest.mark.parametrize(("forbidden", "flag"), [("", "--no-compile"), ("1", "--compile")])
def test_modules_are_compiled_ahead_only_if_python_may_not_keep_them(venv, forbidden, flag):
    set_up(venv, TORCH_BUILD="default", PYTHONDONTWRITEBYTECODE=forbidden)
    assert flag in asked(venv)[0].split()


@pytest.mark.parametrize(("uv_status", "installers"), [("0", ["uv"]), ("1", ["uv", "-m"])])
def test_uv_installs_when_asked_and_pip_takes_over_if_it_fails(venv, uv_status, installers):
    (venv / "bin/uv").symlink_to(venv.parent / "uv")
    status, _ = set_up(venv, TORCH_BUILD="default", INSTALLER="uv", INDEX_STATUS=uv_status)
    assert status == 0
    assert [line.split()[0] for line in asked(venv) if ".[dev]" in line] == installers


def test_unknown_build_is_refused_with_the_choices(venv):
    status, said = set_up(venv, TORCH_BUILD="gpu")
    assert (status, installed(venv)) == (2, [])
    assert "cpu or default" in said


def test_old_python_gets_one_line_that_says_what_to_do(tmp_path):
    old = write_program(tmp_path / "python3.9", "exit 1")
    status, said = set_up(tmp_path / "new", PYTHON=str(old))
    assert status == 2
    assert said.count("\n") == 1 and "Python 3.11 or later" in said


def test_linked_environment_is_left_alone(venv, tmp_path):
    (tmp_path / "link").symlink_to(venv)
    status, _ = set_up(tmp_path / "link")
    assert (status, installed(venv)) == (0, [])
