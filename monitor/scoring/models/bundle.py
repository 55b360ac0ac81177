"""A folder with all that scoring reads, for machines with no internet."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from monitor.errors import UserError
from monitor.scoring.by_service import distinct_scorers
from monitor.scoring.models.catalog import Model
from monitor.scoring.models.onnx_runner import default_cache, exported
from monitor.scoring.models.toolkit import Toolkit
from monitor.scoring.models.transformer import uses_onnx
from monitor.scoring.settings import ScoringSettings

_WORD_FILES = ("tokenizer.json", "model.safetensors")


def fetch(settings: ScoringSettings) -> list[Model]:
    """Load each model that any service needs, which leaves it ready in this machine's caches."""
    if not uses_onnx(settings):  # The GPU may be in the other machine.
        settings = settings.model_copy(update={"device": "cpu", "model_runtime": "torch"})
    toolkit = Toolkit(settings)
    models: list[Model] = []
    for service, *_ in distinct_scorers(settings):
        own = toolkit.with_settings(settings.for_service(service))
        for kit in (own.for_english(), own):
            kit.load_all()
            models += map(kit.locate, kit.roles())
    return list(dict.fromkeys(models))


class Bundle:
    """`hub/` is laid out as Hugging Face's cache, and `onnx/` as `model_cache`.

    It holds plain files that anyone may read, so it survives any way of copying. Adding to it
    again repairs it, and keeps the models of other settings.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self._hub = self.folder / "hub"
        self._exports = self.folder / "onnx"
        # Find out before the downloads whether it can be written.
        with self._writing():
            _make_folder(self.folder)
            tempfile.TemporaryFile(dir=self.folder).close()

    def add(self, model: Model, settings: ScoringSettings) -> None:
        is_exported = model.role != "word" and uses_onnx(settings)
        with self._writing():
            if is_exported:
                export = exported(model, settings.model_cache or default_cache())
                for file in _files(export):
                    _copy(file, self._exports / file.relative_to(export.parent))
            if model.revision is not None:
                self._add_download(model, is_exported)

    def variables(self) -> dict[str, str]:
        return {
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_CACHE": str(self._hub),
            "RAG_MONITOR_MODEL_CACHE": str(self._exports),
        }

    def size(self) -> int:
        return sum(file.stat().st_size for file in _files(self.folder))

    def _add_download(self, model: Model, is_exported: bool) -> None:
        config = model.file("config.json")
        snapshot, repository = config.parent, config.parents[2]
        # With these, a name that has no commit can be pinned offline.
        files = [config, *_files(repository / "refs")]
        if model.role == "word":
            files += [model.file(name) for name in _WORD_FILES]
        elif not is_exported:  # Beside an export, the original weights are never read.
            files += _files(snapshot)
        for file in dict.fromkeys(files):
            _copy(file, self._hub / file.relative_to(repository.parent))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(
                f"Cannot write the models to {self.folder}: {error.strerror}. "
                "Give a folder that can be written and has room."
            ) from None


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)


def _copy(source: Path, target: Path) -> None:
    """The file appears whole or not at all."""
    if target.exists() and target.samefile(source):
        return
    _make_folder(target.parent)
    partial = target.with_name(f"{target.name}.partial")
    try:
        shutil.copyfile(source, partial)
        partial.chmod(0o644)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
