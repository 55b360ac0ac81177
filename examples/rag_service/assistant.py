"""One question's way through the service, as the monitor records it."""

from dataclasses import dataclass
from typing import Any

from examples.rag_service.generation import ABSTENTION, Generator, invent
from examples.rag_service.retrieval import Reranker, Retriever
from monitor.client import Monitor

FAULTS = ("none", "retriever", "generator")


@dataclass(frozen=True)
class Assistant:
    retriever: Retriever
    reranker: Reranker
    generator: Generator
    monitor: Monitor

    def ask(self, query: str, fault: str = "none", session_id: str | None = None) -> dict[str, Any]:
        # A fault comes as a release would, under a new label, which a page can then name.
        labels = {
            "model": self.generator.model,
            "index": "v2" if fault == "retriever" else "v1",
            "prompt": "v2" if fault == "generator" else "v1",
        }
        with self.monitor.exchange(query, labels=labels, session_id=session_id) as exchange:
            with exchange.stage("retrieval"):
                candidates = self.retriever.search(query, is_broken=fault == "retriever")
            with exchange.stage("reranking"):
                selected = self.reranker.select(query, candidates)
            exchange.contexts = [
                {"id": chunk.id, "text": chunk.text, "score": score} for chunk, score in selected
            ]
            with exchange.stage("generation"):
                sources = [chunk for chunk, _ in selected]
                answer = self.generator.answer(query, sources) if sources else ABSTENTION
                exchange.answer = invent(answer) if sources and fault == "generator" else answer
        return {
            "id": exchange.id,
            "answer": exchange.answer,
            "contexts": exchange.contexts,
            "candidate_ids": [chunk.id for chunk in candidates],
            "labels": labels,
        }
