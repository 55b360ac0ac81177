"""Which model serves which role, and where its files are."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from monitor.errors import UserError
from monitor.scoring.settings import ScoringSettings

Role = Literal["nli", "relevancy", "answering", "embedding", "word"]
Verifier = Literal["balanced", "light"]

_WEIGHTS = Path(__file__).with_name("weights")
# Each profile's NLI model, and the adapter that makes a verifier of it.
VERIFIERS: dict[Verifier, tuple[str, Path]] = {
    "balanced": (
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        _WEIGHTS / "balanced.safetensors",
    ),
    "light": (
        "cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24",
        _WEIGHTS / "light.safetensors",
    ),
}

_MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ENGLISH: dict[Role, str] = {
    "nli": VERIFIERS["balanced"][0],
    "relevancy": "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "answering": "cross-encoder/qnli-electra-base@c7dea87c98b2269a935686c31336e97e837cbbeb",
    "embedding": _MINILM,
    "word": _MINILM,
}
MULTILINGUAL: dict[Role, str] = {
    "nli": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli@8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "relevancy": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    "@1427fd652930e4ba29e8149678df786c240d8825",
    "embedding": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "word": _MINILM,
}

_MODEL_FILES = {".safetensors", ".bin", ".json", ".txt", ".model"}


@dataclass(frozen=True, slots=True)
class Model:
    role: Role
    name: str  # A Hugging Face name, or a folder.
    revision: str | None  # The commit. None for a folder.
    identity: str  # The same wherever the same weights are.
    verifier: Verifier | None = None  # Whose adapter is merged into it.

    def file(self, name: str) -> Path:
        """One of the model's files, downloaded if need be."""
        if self.revision is None:
            return Path(self.name, name)
        return _download(self.role, self.name, name, self.revision)


def choose(role: Role, settings: ScoringSettings) -> str | None:
    """The model that the settings ask for. None where the role is left empty."""
    chosen: str | None = getattr(settings, f"{role}_model")
    if chosen or settings.multilingual:
        return chosen or MULTILINGUAL.get(role)
    return VERIFIERS["light"][0] if (role, settings.profile) == ("nli", "light") else ENGLISH[role]


def locate(role: Role, source: str) -> Model:
    """Pin a model to the exact weights that will load. A pinned name needs no network."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return Model(role, str(folder), None, _digest(role, folder))
    if source.startswith(("/", ".", "~")):
        raise cannot_load(role, source, "there is no such folder")
    name, _, revision = source.partition("@")
    if len(revision) != 40:
        revision = _download(role, name, "config.json", revision or "main").parent.name
    identity = f"{name}@{revision}"
    for verifier, (base, adapter) in VERIFIERS.items():
        if (role, identity) == ("nli", base):
            digest = hashlib.sha256(adapter.read_bytes()).hexdigest()[:16]
            return Model(role, name, revision, f"{identity}+{digest}", verifier)
    return Model(role, name, revision, identity)


def cannot_load(role: Role, name: str, cause: object) -> UserError:
    lines = str(cause).strip().splitlines() or [type(cause).__name__]
    return UserError(
        f"Cannot load the model {name}: {lines[0][:200].rstrip('.')}. Check the name and the "
        f"access to huggingface.co, or set `{role}_model` to a folder that holds the model."
    )


def _download(role: Role, name: str, file: str, revision: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    try:
        if len(revision) == 40 or constants.HF_HUB_OFFLINE:
            cached = try_to_load_from_cache(name, file, revision=revision)
            if isinstance(cached, str):
                return Path(cached)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The client raises a dozen unrelated types.
        if constants.HF_HUB_OFFLINE:
            raise UserError(
                f"Cannot load the model {name}: it is not in {constants.HF_HUB_CACHE}, and "
                "HF_HUB_OFFLINE is set. On a connected machine, run `rag-monitor models pull "
                "FOLDER` with the same settings, and bring that folder here. Or set "
                f"`{role}_model` to a folder that holds the model."
            ) from None
        raise cannot_load(role, name, error) from None


def _digest(role: Role, folder: Path) -> str:
    digest = hashlib.sha256()
    try:
        for path in sorted(folder.rglob("*")):
            if path.suffix in _MODEL_FILES and path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise cannot_load(role, str(folder), error) from None
    return f"folder@{digest.hexdigest()[:40]}"
