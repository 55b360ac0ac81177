"""Answers that cite their sources as [1], [2]: quoted from them, or written by an LLM."""

import json
import re
import urllib.request
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from examples.rag_service.chunking import Chunk

ABSTENTION = "Sorry, I can't find that in our help pages."

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_NEAR_THE_BEST = 1.0  # In the reranker's logits.
_INSTRUCTIONS = (
    "Answer the customer in one or two sentences, from the numbered sources alone. After each "
    f"statement, cite its source like [1]. If the sources do not say, reply: {ABSTENTION}"
)
_INVENTIONS = (
    "Members of the Gold Club also get a voucher worth €150 [1].",
    "Our workshop in Madrid handles this on Sundays [1].",
    "Since March, a surcharge of 12% applies to everyone else [1].",
)


class Generator(Protocol):
    @property
    def model(self) -> str: ...

    def answer(self, query: str, sources: Sequence[Chunk]) -> str: ...


@dataclass(frozen=True)
class Extractor:
    """Quotes the sentence that best answers the question, and one more if it is nearly as good."""

    score: Callable[[str, Sequence[str]], list[float]]
    model: str = "extractive"

    def answer(self, query: str, sources: Sequence[Chunk]) -> str:
        sentences = [
            (number, sentence)
            for number, source in enumerate(sources, 1)
            for sentence in _SENTENCE_END.split(source.body)
        ]
        scores = self.score(query, [sentence for _, sentence in sentences])
        least = max([max(scores) - _NEAR_THE_BEST, *sorted(scores)[-2:-1]])
        return " ".join(
            f"{sentence.removesuffix('.')} [{number}]."
            for (number, sentence), score in zip(sentences, scores, strict=True)
            if score >= least
        )


@dataclass(frozen=True)
class ChatModel:
    """Any endpoint that speaks OpenAI's chat completions, such as vLLM's or Ollama's."""

    url: str
    model: str
    api_key: str | None = None

    def answer(self, query: str, sources: Sequence[Chunk]) -> str:
        numbered = "\n\n".join(f"[{n}] {source.text}" for n, source in enumerate(sources, 1))
        messages = [
            {"role": "system", "content": f"{_INSTRUCTIONS}\n\n{numbered}"},
            {"role": "user", "content": query},
        ]
        request = urllib.request.Request(
            f"{self.url.rstrip('/')}/chat/completions",
            json.dumps({"model": self.model, "messages": messages}).encode(),
            {"Content-Type": "application/json"},
        )
        if self.api_key:
            request.add_unredirected_header("Authorization", f"Bearer {self.api_key}")
        with urllib.request.urlopen(request, timeout=60) as reply:
            return str(json.load(reply)["choices"][0]["message"]["content"] or ABSTENTION)


def invent(answer: str) -> str:
    """What a model that strays from its sources does: it gets figures wrong, and adds a promise."""
    wrong = re.sub(r"(?<![\w\[,.:])\d+", lambda number: str(int(number[0]) * 2 + 1), answer)
    return f"{wrong} {_INVENTIONS[zlib.crc32(answer.encode()) % len(_INVENTIONS)]}"
