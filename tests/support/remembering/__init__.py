"""The real models, with each distinct input run only once in a test run.

An input always gets the same output, which tests/scoring/test_local.py checks without this. So
the scores are the real ones, and traffic that repeats its passages costs half as much.
"""

import os
import pickle
import threading
from hashlib import sha256
from pathlib import Path

import pytest

from tests.support.service import ROOT

FOLDER_VARIABLE = "TEST_MODEL_OUTPUTS"


def remember_in(folder, patch=setattr):
    from monitor.scoring.models.onnx_runner import OnnxRunner

    run_one = OnnxRunner._run_one

    def remembered(runner, encoding):
        asked = (runner._table.filename, encoding.ids, encoding.type_ids)
        path = folder / sha256(repr(asked).encode()).hexdigest()
        if not path.exists():
            partial = folder / f"{os.getpid()}-{threading.get_ident()}"
            partial.write_bytes(pickle.dumps(run_one(runner, encoding)))
            partial.replace(path)
        return pickle.loads(path.read_bytes())

    patch(OnnxRunner, "_run_one", remembered)


@pytest.fixture(scope="session")
def model_outputs(tmp_path_factory):
    return tmp_path_factory.mktemp("model-outputs")


@pytest.fixture
def remembering_models(model_outputs, monkeypatch):
    """For the scorers of this process."""
    remember_in(model_outputs, monkeypatch.setattr)


@pytest.fixture(scope="session")
def remembering_variables(model_outputs):
    """For a command and the processes that it starts."""
    path = os.pathsep.join(map(str, [ROOT, Path(__file__).with_name("startup")]))
    return {"PYTHONPATH": path, FOLDER_VARIABLE: str(model_outputs)}
