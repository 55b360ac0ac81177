"""Settings of the scorer."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from monitor.overrides import ByServiceSettings
from monitor.scoring.judge.settings import JudgeSettings

Profile = Literal["balanced", "light", "fast", "judge"]

_FORMS = "a Hugging Face name, `name@revision`, or a local folder"


class ScoringSettings(JudgeSettings, ByServiceSettings):
    profile: Profile = Field(default="balanced", description="Which scorer to use.")
    multilingual: bool = Field(
        default=False,
        description="Also score answers in other languages than English, with multilingual models.",
    )
    nli_model: str | None = Field(
        default=None,
        min_length=1,
        description=f"The NLI cross-encoder that checks claims: {_FORMS}.",
    )
    relevancy_model: str | None = Field(
        default=None,
        min_length=1,
        description=f"The reranker that rates a passage for a question: {_FORMS}.",
    )
    answering_model: str | None = Field(
        default=None,
        min_length=1,
        description=f"The cross-encoder that tells if a sentence answers a question: {_FORMS}.",
    )
    embedding_model: str | None = Field(
        default=None, min_length=1, description=f"The sentence embedding model: {_FORMS}."
    )
    word_model: str | None = Field(
        default=None,
        min_length=1,
        description=f"The model whose embedding table gives static word vectors: {_FORMS}.",
    )
    model_cache: Path | None = Field(
        default=None,
        description="Where models exported to ONNX are kept. Default: `rag-monitor` in the "
        "user's cache folder. Downloads go where `HF_HOME` says.",
    )
    device: str = Field(
        default="cpu",
        pattern=r"^(cpu|mps|cuda(:\d+)?)$",
        description="Where models run: `cpu`, `cuda`, `cuda:1` or `mps`.",
    )
    model_runtime: Literal["onnx", "torch"] = Field(
        default="onnx",
        description="What runs models on the CPU: ONNX Runtime with int8 weights, or PyTorch. "
        "Other devices always use PyTorch.",
    )
    scoring_threads: int | None = Field(
        default=None,
        ge=1,
        le=256,
        description="Threads that run models, or with `fast`, processes. Default: the "
        "container's CPU limit, and at most 8 processes.",
    )
    calibration: Path | None = Field(
        default=None, description="A calibration file to use in place of the shipped one."
    )
    context_similarity: bool = Field(
        default=False, description="Also compute `context_similarity` for each answer."
    )

    @property
    def asks_judge(self) -> bool:
        return self.profile == "judge" or self.judge_second_opinion
