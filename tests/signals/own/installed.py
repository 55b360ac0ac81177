"""Scorers that look installed, in this process and in those that it starts."""

import os
import signal
import time
import tomllib
from pathlib import Path

from monitor.signals.own.scorers import GROUP

EXAMPLE = Path(__file__).parents[3] / "examples/own_scorer"


def install(folder, monkeypatch, entry_points):
    metadata = folder / "site/own-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: own\nVersion: 1.0\n")
    lines = [f"{name} = {target}" for name, target in entry_points.items()]
    (metadata / "entry_points.txt").write_text("\n".join([f"[{GROUP}]", *lines]))
    monkeypatch.syspath_prepend(metadata.parent)


def install_example(folder, monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    monkeypatch.syspath_prepend(EXAMPLE)
    install(folder, monkeypatch, project["entry-points"][GROUP])


class Moody:
    """Does what the question tells it to, or gives the id of its process."""

    def __call__(self, query, answer, contexts):
        if query == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if query == "hang" and "MOODY_IS_WELL" not in os.environ:
            time.sleep(600)
        if query == "raise":
            raise KeyError(answer)
        return {"nothing": None, "words": "good"}.get(query, os.getpid())
