import re
import signal
import socket
import subprocess
import urllib.request

import pytest

from tests.servers.process import HOST, free_port
from tests.support.service import COMMAND, environment, run_command


@pytest.mark.models
def test_demo_pages_with_the_cause_then_stays_up_until_interrupted(tmp_path):
    port, own_store, scratch = free_port(), tmp_path / "production.db", tmp_path / "tmp"
    scratch.mkdir()
    with subprocess.Popen(
        [*COMMAND, "demo", "--port", str(port), "--profile", "fast", "--speed", "20"],
        env=environment({"store": own_store}, TMPDIR=str(scratch)),
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as demo:
        try:
            shown = ""
            while "Metrics" not in shown and (line := demo.stdout.readline()):
                shown += line
            for name in ("Worst answers", "Review pages", "Metrics"):
                with urllib.request.urlopen(re.search(rf"{name} +(\S+)", shown)[1]) as reply:
                    assert reply.status == 200
            assert list(scratch.glob("rag-monitor-demo-*"))
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        finally:
            demo.kill()

    before, after = shown.split("3/3")
    assert "watching" in before and "DRIFT" not in before
    assert "DRIFT" in after and "PAGE" in after
    assert re.search(r"Suspect +prompt=v8", after) and re.search(r"Stage +generation", after)
    assert "rag-monitor demo --act 2" in after
    assert "\x1b" not in shown
    assert not own_store.exists() and not list(scratch.glob("rag-monitor-demo-*"))


def test_port_in_use_is_one_line():
    with socket.create_server((HOST, 0)) as taken:
        done = run_command("demo", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and "--port" in done.stderr


def test_scorer_that_cannot_load_ends_the_demo(tmp_path):
    missing = tmp_path / "calibration.json"
    done = run_command("demo", "--port", free_port(), settings={"calibration": missing})
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and missing.name in done.stderr
