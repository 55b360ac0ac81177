"""Static word vectors, read from a model's embedding table. No transformer runs."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from monitor.errors import UserError
from monitor.scoring.models.catalog import Model, cannot_load
from monitor.scoring.models.runner import Vector

_TABLES = ("word_embeddings.weight", "embed_tokens.weight", "embedding.weight", "embeddings")


class WordVectors:
    def __init__(self, model: Model) -> None:
        self.identity = model.identity
        try:
            self._tokenizer = Tokenizer.from_file(str(model.file("tokenizer.json")))
            with safe_open(model.file("model.safetensors"), framework="numpy") as weights:
                names = [name for name in list(weights.keys()) if name.endswith(_TABLES)]
                if not names:
                    raise ValueError("it has no table of word embeddings")
                table = weights.get_tensor(names[0]).astype(np.float32)
        except UserError:
            raise
        except Exception as error:  # Both libraries raise plain exceptions.
            raise cannot_load(model.role, model.name, error) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._table: Vector = table - table.mean(axis=0)
        self._commonest = self._pieces("the")[0]
        self.lookup = lru_cache(maxsize=30_000)(self._lookup)

    def matrix(self, words: Sequence[str]) -> Vector:
        """A unit vector for each word."""
        rows = [self.lookup(word)[0] for word in words]
        return np.array(rows, dtype=np.float32).reshape(len(words), self._table.shape[1])

    def rarities(self, words: Sequence[str]) -> Vector:
        """From 0.3 for the commonest words to 1 for rare ones."""
        return np.array([self.lookup(word)[1] for word in words], dtype=np.float32)

    def embed(self, words: Sequence[str]) -> Vector:
        """One unit vector for a text, in which rare words count most. Zeros for no words."""
        return unit_length(self.rarities(words) @ self.matrix(words))

    def _lookup(self, word: str) -> tuple[Vector, float]:
        pieces = self._pieces(word)
        # Vocabularies are ordered by frequency, and a word in several pieces is rarer than all.
        rank = abs(pieces[0] - self._commonest) if len(pieces) == 1 else len(self._table)
        rarity = min(1.0, 0.3 + 0.14 * math.log1p(rank / 150))
        return unit_length(self._table[pieces].sum(axis=0)), rarity

    def _pieces(self, word: str) -> list[int]:
        return self._tokenizer.encode(word, add_special_tokens=False).ids or [0]


def unit_length(vector: Vector) -> Vector:
    return vector / np.float32(max(math.sqrt(vector @ vector), 1e-9))
