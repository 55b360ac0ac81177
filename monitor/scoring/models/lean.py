"""What a lean install, which has no PyTorch, says when it is asked for work that needs it."""

from importlib.util import find_spec
from pathlib import Path

from monitor.errors import UserError
from monitor.scoring.models.catalog import Model

_FULL_INSTALL = "`pip install .` in the checkout, or an image built with KEEP_TORCH=true"


def require_converter(model: Model, cache: Path) -> None:
    if missing := _first_missing("torch", "sentence_transformers", "onnx"):
        raise UserError(
            f"The model {model.name} is not prepared in {cache}, and this install lacks {missing} "
            f"to convert it. On a full install ({_FULL_INSTALL}), run `rag-monitor models pull "
            "FOLDER` with the same settings. Bring that folder here, and set the variables that "
            "the command prints."
        )


def require_pytorch() -> None:
    if missing := _first_missing("torch", "sentence_transformers"):
        raise UserError(
            f"This install lacks {missing}, which a GPU and `model_runtime: torch` need. Set "
            f"`device: cpu` and `model_runtime: onnx`, or use a full install: {_FULL_INSTALL}."
        )


def _first_missing(*modules: str) -> str | None:
    missing = next((module for module in modules if find_spec(module) is None), None)
    return "PyTorch" if missing == "torch" else missing
