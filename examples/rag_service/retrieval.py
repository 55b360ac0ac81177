"""Hybrid search for candidates, and a reranker that keeps only what bears on the question."""

import math
import re
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import Stemmer
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from examples.rag_service.chunking import Chunk

_CANDIDATES = 8
_MAX_CONTEXTS = 3
_FUSION_CONSTANT = 60
# Both are in the reranker's logits. At 0 it takes a passage to be as likely relevant as not.
RELEVANCE_FLOOR = 0.0
_NEAR_THE_BEST = 2.0
_ONE_AT_A_TIME = threading.Lock()  # Threads cannot share a tokenizer or a stemmer.


class Bm25:
    """Finds exact terms, such as the error code E21, which embeddings blur."""

    def __init__(self, texts: Sequence[str], saturation: float = 1.2, damping: float = 0.75):
        self._stemmer = Stemmer.Stemmer("english")
        counts = [Counter(self._terms(text)) for text in texts]
        lengths = np.array([count.total() for count in counts])
        half_way = saturation * (1 - damping + damping * lengths / lengths.mean())
        self._size = len(texts)
        self._weights = {}
        for term, holders in Counter(term for count in counts for term in count).items():
            rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
            uses = np.array([count[term] for count in counts])
            self._weights[term] = rarity * uses * (saturation + 1) / (uses + half_way)

    def scores(self, query: str) -> np.ndarray:
        known = (self._weights[term] for term in self._terms(query) if term in self._weights)
        return sum(known, np.zeros(self._size))

    def _terms(self, text: str) -> list[str]:
        return list(self._stemmer.stemWords(re.findall(r"\w+", text.lower())))


class Retriever:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks = chunks
        self._keywords = Bm25([chunk.text for chunk in chunks])
        self._embedder = _load(SentenceTransformer, "sentence-transformers/all-MiniLM-L6-v2")
        self._vectors = self._embed([chunk.text for chunk in chunks])

    def search(self, query: str, is_broken: bool = False) -> list[Chunk]:
        """Fuses the two rankings by reciprocal rank, since their scores share no scale."""
        with _ONE_AT_A_TIME:
            keyword_scores = self._keywords.scores(query)
            similarities = self._vectors @ self._embed([query])[0]
        fused = _reciprocal_ranks(similarities)
        fused += _reciprocal_ranks(keyword_scores) * (keyword_scores > 0)
        best = np.argsort(-fused, kind="stable")[:_CANDIDATES]
        if is_broken:  # As when documents are added and the index is not rebuilt.
            best = (best + len(self._chunks) // 2) % len(self._chunks)
        return [self._chunks[position] for position in best]

    def _embed(self, texts: list[str]) -> np.ndarray:
        return np.asarray(self._embedder.encode(texts, normalize_embeddings=True))


class Reranker:
    def __init__(self) -> None:
        self._model = _load(CrossEncoder, "cross-encoder/ms-marco-MiniLM-L6-v2")

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        pairs = [(query, text) for text in texts]
        with _ONE_AT_A_TIME:
            logits = self._model.predict(pairs, activation_fn=torch.nn.Identity())
        return [float(logit) for logit in logits]

    def select(self, query: str, candidates: Sequence[Chunk]) -> list[tuple[Chunk, float]]:
        """The best first. Nothing, where no candidate reaches the floor."""
        scores = self.scores(query, [chunk.text for chunk in candidates])
        ranked = sorted(zip(candidates, scores, strict=True), key=lambda pair: -pair[1])
        least = max(RELEVANCE_FLOOR, max(scores) - _NEAR_THE_BEST)
        return [(chunk, score) for chunk, score in ranked[:_MAX_CONTEXTS] if score >= least]


def _load(kind: Any, name: str) -> Any:
    """From the cache where it is there, so that a start needs no network."""
    torch.set_num_threads(1)  # With models this small, more threads mostly wait for each other.
    try:
        return kind(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        return kind(name, device="cpu")


def _reciprocal_ranks(scores: np.ndarray) -> np.ndarray:
    ranks = np.argsort(np.argsort(-scores, kind="stable")) + 1
    return 1 / (_FUSION_CONSTANT + ranks)
