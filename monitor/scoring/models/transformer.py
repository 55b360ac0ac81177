"""A transformer that takes text of any length."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from monitor.errors import UserError
from monitor.scoring.models.catalog import Model, cannot_load
from monitor.scoring.models.lean import require_pytorch
from monitor.scoring.models.runner import RawOutput, Runner, Vector
from monitor.scoring.models.threads import cpu_limit
from monitor.scoring.settings import ScoringSettings

Input = str | tuple[str, str]

_AT_ONCE = 256  # Bounds the memory that encodings take.


@dataclass(frozen=True, slots=True)
class Output:
    values: Vector  # The logits, or the embedding.
    marks: Vector  # From a verifier: for each token of the claim, a logit that it is unsupported.
    offsets: NDArray[np.intp]  # Where each of those tokens starts and ends.


class Transformer:
    def __init__(self, model: Model, settings: ScoringSettings, pool: Executor) -> None:
        self.identity = model.identity
        self.name = model.name
        self.verifier = model.verifier
        self._runner = _open(model, settings, pool)
        self.labels = self._runner.description.labels
        self._runner.tokenizer.no_truncation()
        self._runner.tokenizer.no_padding()

    def run(self, inputs: Sequence[Input]) -> Iterator[Output]:
        """An input too long for the model is run in pieces, whose outputs are averaged."""
        for start in range(0, len(inputs), _AT_ONCE):
            pieces = [self._encode(given) for given in inputs[start : start + _AT_ONCE]]
            raw = iter(self._runner.run([piece for group in pieces for piece, _ in group]))
            for group in pieces:
                yield _joined(group, [next(raw) for _ in group])

    def _encode(self, given: Input, offset: int = 0) -> list[tuple[Encoding, int]]:
        """The pieces, each with the place in the second text at which its own part starts."""
        texts = [given] if isinstance(given, str) else list(given)
        encoding = self._runner.tokenizer.encode(*texts)
        if len(encoding) <= self._runner.description.max_tokens:
            return [(encoding, offset)]
        if isinstance(given, str):
            return [piece for half in _halves(given) for piece in self._encode(half)]
        first, second = given
        if len(first) > len(second):
            return [p for half in _halves(first) for p in self._encode((half, second), offset)]
        left, right = _halves(second)
        return self._encode((first, left), offset) + self._encode(
            (first, right), offset + len(left)
        )


def _joined(pieces: list[tuple[Encoding, int]], outputs: list[RawOutput]) -> Output:
    values = np.mean([output[0] for output in outputs], axis=0)
    if len(outputs[0]) == 1:
        return Output(values, np.empty(0, np.float32), np.empty((0, 2), np.intp))
    marks, offsets = [], []
    for (piece, offset), output in zip(pieces, outputs, strict=True):
        second = [index for index, text in enumerate(piece.sequence_ids) if text == 1]
        marks.append(output[1][second])
        offsets.append(np.array(piece.offsets, np.intp)[second] + offset)
    return Output(values, np.concatenate(marks), np.concatenate(offsets))


def _halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle)
    cut = space if space > 0 else middle
    return text[:cut], text[cut:]


def uses_onnx(settings: ScoringSettings) -> bool:
    return settings.device == "cpu" and settings.model_runtime == "onnx"


def _open(model: Model, settings: ScoringSettings, pool: Executor) -> Runner:
    if uses_onnx(settings):
        from monitor.scoring.models.onnx_runner import OnnxRunner

        return OnnxRunner(model, settings.model_cache, pool)

    require_pytorch()
    import torch

    from monitor.scoring.models.network import Network

    try:
        torch.zeros(1, device=settings.device)
    except (AssertionError, RuntimeError):
        raise UserError(
            f"PyTorch cannot use the device `{settings.device}` here. "
            "Set `device` to `cpu`, or install a build of PyTorch and a driver for that device."
        ) from None
    torch.set_num_threads(settings.scoring_threads or cpu_limit())
    try:
        return Network(model, settings.device)
    except Exception as error:  # The loaders raise a dozen unrelated types.
        raise cannot_load(model.role, model.name, error) from None
