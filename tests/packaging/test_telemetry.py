import subprocess
import sys

import pytest

from tests.support.service import environment

# It stops short of loading ONNX Runtime, so that even a failing test reports to nobody.
PROGRAM = """
import os, sys

def stop_at_onnxruntime(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(stop_at_onnxruntime)
__import__(sys.argv[1])
"""


@pytest.mark.parametrize("module", ["onnx_runner", "export"])
def test_onnx_runtime_is_told_not_to_report_before_it_loads(module):
    variables = environment()
    variables.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", PROGRAM, f"monitor.scoring.models.{module}"]
    assert subprocess.check_output(command, env=variables, text=True) == "1\n"
