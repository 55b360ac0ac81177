"""The quick start's commands, as they stand on the page, but for the port and a quicker profile."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.servers.process import free_port, require
from tests.support.service import ROOT, environment


@pytest.mark.models
def test_the_quick_start_leads_to_an_alert_and_a_blocked_release(tmp_path):
    require("curl", package="curl")
    page, port = (ROOT / "docs/quick-start.md").read_text(encoding="utf-8"), free_port()
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    command = f'rag-monitor() {{ "{sys.executable}" -m monitor "$@"; }}'
    script = "\n".join([command, *blocks]).replace(":9724", f":{port}")

    with (tmp_path / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-e", "-c", script],
            cwd=tmp_path,
            env=environment({"port": port, "profile": "fast"}),
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            shell.wait(400)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    printed = (tmp_path / "output").read_text()
    assert shell.returncode == 0, printed
    assert '{"accepted": 1, "rejected": []}' in printed
    assert "faithfulness 0.50" in printed
    assert re.search(r'rag_drift_incident_info\{.*stage="generation"', printed)
    assert "Blocked with status 1" in printed
