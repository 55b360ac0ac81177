"""The wheel. installs.py puts it in a clean environment, which takes too long for every run."""

import subprocess
import sys
import zipfile

import pytest

from monitor import __version__
from tests.support.service import ROOT, environment

HEAVY = {
    *("aiohttp", "aiokafka", "alembic", "huggingface_hub", "numpy", "onnxruntime", "scipy"),
    *("sentence_transformers", "sklearn", "sqlalchemy", "tokenizers", "torch", "transformers"),
}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def package_files(root):
    paths = (path for path in (root / "monitor").rglob("*") if "__pycache__" not in path.parts)
    return {p.relative_to(root) for p in paths if p.is_file() and not p.name.startswith(".")}


def test_wheel_holds_every_template_migration_and_data_file(unpacked):
    files = package_files(unpacked)
    assert files == package_files(ROOT)
    assert {".html", ".css", ".js", ".json", ".yaml"} <= {path.suffix for path in files}


def test_wheel_holds_the_licence_and_no_other_package(unpacked):
    metadata = unpacked / f"rag_monitor-{__version__}.dist-info"
    assert set(unpacked.iterdir()) == {unpacked / "monitor", metadata}
    assert "License-Expression: Apache-2.0" in (metadata / "METADATA").read_text()
    assert "Apache License" in (metadata / "licenses/LICENSE").read_text()


@pytest.mark.parametrize(("flag", "shown"), [("--help", "serve"), ("--version", __version__)])
def test_help_and_version_import_nothing_heavy(unpacked, flag, shown):
    # Unlike -X importtime, this also sees what importlib loads.
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from monitor.cli.app import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, flag],
        cwd=unpacked,
        env=environment(PYTHONPATH=str(unpacked)),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = set(done.stderr.split())
    assert shown in done.stdout
    assert "monitor.cli.commands.serve" in imported
    assert imported & HEAVY == set()
