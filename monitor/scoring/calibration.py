"""The fitted parameters that turn features into probabilities, and the file that holds them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from monitor.errors import UserError

SHIPPED = Path(__file__).with_name("data") / "calibration.json"

Array = NDArray[np.float64]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Head(_Part):
    """A logistic regression over named features."""

    bias: float
    weights: dict[str, float]

    def logits(self, rows: Sequence[Mapping[str, float]]) -> Array:
        weights = self.weights.items()
        return np.array([self.bias + sum(w * row[name] for name, w in weights) for row in rows])


class Calibration(_Part):
    format: Literal[1] = 1
    threshold: float = Field(gt=0, lt=1)
    heads: dict[str, Head]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


def load_calibration(path: Path | None = None) -> Calibration:
    path = path or SHIPPED
    try:
        return Calibration.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the calibration {path}: {error.strerror}.") from None
    except ValidationError:
        raise UserError(f"{path} is not a calibration file.") from None


def save_calibration(calibration: Calibration, path: Path) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(calibration.model_dump_json(indent=1) + "\n")
    partial.replace(path)
