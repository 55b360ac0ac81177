"""Runs models on the CPU with ONNX Runtime, exporting each the first time that it is used."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
import structlog
from tokenizers import Encoding, Tokenizer

from monitor.errors import UserError
from monitor.scoring.models.catalog import Model, cannot_load
from monitor.scoring.models.lean import require_converter
from monitor.scoring.models.runner import Description, RawOutput

log = structlog.get_logger()

_EXPORT_VERSION = 3  # Raise it whenever export.py would write something else.


class OnnxRunner:
    """Runs each input alone, on one thread, and several at a time.

    Dynamic quantisation takes its scale from the whole batch, so in a batch a score would depend
    on its neighbours. Alone, an input always gets the same result and needs no padding.
    """

    def __init__(self, model: Model, cache: Path | None, pool: Executor) -> None:
        folder = exported(model, cache or default_cache())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every input length.
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
            )
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.description = Description(**json.loads((folder / "description.json").read_text()))
            # Mapped, so that only the words that occur take memory, and processes share them.
            self._table = np.load(folder / "table.npy", mmap_mode="r")
        except Exception:  # These libraries raise plain exceptions.
            raise UserError(
                f"The exported model in {folder} is damaged. Delete that folder and start again."
            ) from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._pool = pool

    def run(self, encodings: Sequence[Encoding]) -> list[RawOutput]:
        return list(self._pool.map(self._run_one, encodings))

    def _run_one(self, encoding: Encoding) -> RawOutput:
        ids, types = np.array([[encoding.ids], [encoding.type_ids]], dtype=np.int64)
        given = {"ids": ids, "types": types, "table": self._table}
        feed = {name: given[name] for name in self._inputs}
        return [output[0] for output in self._session.run(None, feed)]


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rag-monitor")


def exported(model: Model, cache: Path) -> Path:
    """The folder with the model's export. It appears whole or not at all."""
    key = hashlib.sha256(f"{_EXPORT_VERSION} {model.identity}".encode()).hexdigest()[:16]
    folder = cache.expanduser() / f"{model.role}-{key}"
    try:
        if folder.is_dir():
            return folder
        require_converter(model, folder.parent)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Replicas that start together export only once.
            if not folder.is_dir():
                _export(model, folder)
    except OSError as error:
        raise UserError(
            f"Cannot keep models in {folder.parent}: {error.strerror}. "
            "Set `model_cache` to a folder that can be written."
        ) from None
    return folder


def _export(model: Model, folder: Path) -> None:
    if not model.file("config.json").is_file():  # A wrong name fails here, before PyTorch loads.
        raise cannot_load(model.role, model.name, "it has no config.json")
    log.info("Preparing a model. This happens once.", model=model.name)
    for abandoned in folder.parent.glob(f"{folder.name}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    partial = folder.with_suffix(f".partial-{os.getpid()}")
    partial.mkdir()
    try:
        arguments = ["monitor.scoring.models.export", json.dumps(asdict(model)), str(partial)]
        done = subprocess.run(
            [sys.executable, "-m", *arguments], stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode != 0:
            report = partial / "error.txt"
            cause = f"its export ended with status {done.returncode}, perhaps for want of memory"
            raise cannot_load(
                model.role, model.name, report.read_text("utf-8") if report.exists() else cause
            )
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
