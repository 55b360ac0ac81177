"""The models that a profile uses, each loaded when it is first needed."""

import copy
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from monitor.scoring.models.catalog import ENGLISH, Model, Role, choose, locate
from monitor.scoring.models.runner import Vector
from monitor.scoring.models.threads import cpu_limit
from monitor.scoring.models.transformer import Transformer, uses_onnx
from monitor.scoring.models.word_vectors import WordVectors, unit_length
from monitor.scoring.settings import ScoringSettings
from monitor.scoring.text.terms import read

_TRANSFORMER_ROLES: tuple[Role, ...] = ("nli", "relevancy", "answering", "embedding")


class Toolkit:
    """With `multilingual`, these are the multilingual models, and `for_english` has the others."""

    def __init__(self, settings: ScoringSettings) -> None:
        self.settings = settings
        self._pool = ThreadPoolExecutor(settings.scoring_threads or cpu_limit(), "model")
        self._loaded: dict[Model, Transformer] = {}
        self._word_vectors: dict[Model, WordVectors] = {}
        self._located: dict[Role, Model] = {}

    def for_english(self) -> "Toolkit":
        english = self.with_settings(self.settings.model_copy(update={"multilingual": False}))
        english.words = self.words
        return english

    def with_settings(self, settings: ScoringSettings) -> "Toolkit":
        """It shares this one's threads, and any model that both use."""
        other = copy.copy(self)
        other.settings, other._located = settings, {}
        vars(other).pop("words", None)
        return other

    @cached_property
    def words(self) -> WordVectors:
        model = self.locate("word")
        if model not in self._word_vectors:
            self._word_vectors[model] = WordVectors(model)
        return self._word_vectors[model]

    def has(self, role: Role) -> bool:
        return self.settings.profile != "fast" and choose(role, self.settings) is not None

    def is_default(self, role: Role) -> bool:
        return self.locate(role).identity == ENGLISH[role]

    def model(self, role: Role) -> Transformer:
        model = self.locate(role)
        if model not in self._loaded:
            self._loaded[model] = Transformer(model, self.settings, self._pool)
        return self._loaded[model]

    def roles(self) -> list[Role]:
        return [*filter(self.has, _TRANSFORMER_ROLES), "word"]

    def load_all(self) -> str:
        """Loads now whatever could fail to load later, and returns a digest of what it is."""
        names = [self.words.identity]
        for role in _TRANSFORMER_ROLES:
            if self.has(role):
                names += [self.model(role).identity, "int8" if uses_onnx(self.settings) else "fp32"]
        return hashlib.sha256(" ".join(names).encode()).hexdigest()

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Unit vectors, whose dot product is the similarity. A text of any length is read whole."""
        if self.has("embedding"):
            distinct = list(dict.fromkeys(texts))
            outputs = dict(zip(distinct, self.model("embedding").run(distinct), strict=True))
            return [unit_length(outputs[text].values) for text in texts]
        spelled = ([term.word for term in read(text).terms] or [text[:100]] for text in texts)
        return [self.words.embed(words) for words in spelled]

    def locate(self, role: Role) -> Model:
        if role not in self._located:
            self._located[role] = locate(role, choose(role, self.settings) or ENGLISH[role])
        return self._located[role]
