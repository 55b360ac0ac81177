"""Which stage of the RAG pipeline a fall comes from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from monitor.drift.observations import Embedding, Observation
from monitor.drift.tallies import Tally
from monitor.signals.registry import SIGNALS, Signal, Source

FaultStage = Literal["retrieval", "generation", "new_questions", "system", "unknown"]

# The stage where documents explain a fall. It is not saved: older replicas could not read it.
CORPUS = "corpus"

USUAL_FIXES: dict[str, str] = {
    CORPUS: "Answers got worse only where a few documents were retrieved. Check whether those are "
    "out of date, badly parsed or at odds with others; correct or remove them, and index again.",
    "retrieval": "The contexts bear less on the questions. Check the index and the embedding "
    "model; try hybrid search, a larger k or a reranker.",
    "generation": "The contexts are as relevant as before, and the answers are worse. Check the "
    "prompt and the model; tighten the grounding and scope rules.",
    "new_questions": "People ask about something new. Ingest content that covers it, or have the "
    "service abstain.",
    "system": "Requests take longer. Check capacity, and whether the index is warm.",
    "unknown": "The other signals do not show a stage. Read the worst answers.",
}

# Another signal counts if it fell half as far as the one that fired, within these bounds. Healthy
# days differ by less than the first, and a little less relevant contexts explain no collapse.
_LEAST_FALLS = (0.05, 0.1)
_FAILED_BY = 0.2  # An answer this far under its signal's normal is one of those that fell.
_MIN_QUESTIONS = 10
_TYPICAL_QUESTIONS = 5
# The centre of the questions has moved if it is this many times as far off as chance puts it, and
# far enough that about a quarter of them could be on a new topic. Both are of squared distances.
_MOVED_RATIO = 4
_MOVED_DISTANCE = 0.03


@dataclass(slots=True)
class QueryCentroid:
    """The centre of the baseline's query embeddings, which have unit length."""

    count: int = 0
    total: list[float] = field(default_factory=list)

    def add(self, embedding: Embedding) -> None:
        if len(embedding) != len(self.total):
            self.count, self.total = 0, [0.0] * len(embedding)
        self.count += 1
        self.total = (np.array(self.total) + embedding).tolist()

    def novelty(self, rows: Sequence[Observation]) -> list[tuple[float, Observation]]:
        """How far each row lies along the way that the questions moved. Empty if they did not."""
        embedded = [
            (row.embedding, row)
            for row in rows
            if row.embedding is not None and len(row.embedding) == len(self.total)
        ]
        if min(len(embedded), self.count) < _MIN_QUESTIONS:
            return []
        centre = np.array(self.total) / self.count
        offsets = np.array([embedding for embedding, _ in embedded], dtype=float) - centre
        shift = offsets.mean(axis=0)
        distance = float(shift @ shift)
        by_chance = (1 - float(centre @ centre)) * (1 / len(embedded) + 1 / self.count)
        if distance < max(_MOVED_RATIO * by_chance, by_chance + _MOVED_DISTANCE):
            return []
        return list(zip((offsets @ shift).tolist(), (row for _, row in embedded), strict=True))


def find_stage(
    signal: str,
    rows: Sequence[Observation],
    normal: Mapping[str, Tally],
    questions: QueryCentroid | None,
    signals: Mapping[str, Signal] = SIGNALS,
) -> tuple[FaultStage, list[str]]:
    """The stage behind these answers' fall, and the ids of typical new questions."""

    own = [row.levels[signal] for row in rows if signal in row.levels]
    own_fall = normal[signal].mean - float(np.mean(own)) if own and signal in normal else 1
    least = float(np.clip(own_fall / 2, *_LEAST_FALLS))

    def fell(name: str) -> bool:
        return name == signal or _has_fallen(name, rows, normal.get(name), least)

    def stage_fell(stage: FaultStage) -> bool:
        return any(fell(name) for name, one in signals.items() if one.stage == stage)

    has_contexts = "context_relevancy" in normal and any(
        "context_relevancy" in row.levels for row in rows
    )
    contexts_fell = stage_fell("retrieval") or _failures_lack_contexts(signal, rows, normal)
    novelty = questions.novelty(rows) if questions else []
    # Topics wander by the hour, so a move alone proves nothing about a fall.
    if novelty and (
        contexts_fell or not has_contexts or fell("refusal_rate") or _new_are_worse(signal, novelty)
    ):
        newest = sorted(novelty, key=lambda pair: -pair[0])[:_TYPICAL_QUESTIONS]
        return "new_questions", [row.event_id for _, row in newest if row.event_id]
    if contexts_fell:
        return "retrieval", []
    # An answer that is cut off, or fails a check, shows its stage without any scored contexts.
    shows_stage = signals[signal].source in (Source.ENDINGS, Source.OWN)
    if (has_contexts or shows_stage) and stage_fell("generation"):
        return "generation", []
    return "unknown", []


def _has_fallen(
    signal: str, rows: Sequence[Observation], normal: Tally | None, least: float
) -> bool:
    scores = np.array([row.levels[signal] for row in rows if signal in row.levels])
    if normal is None or len(scores) < 3:
        return False
    variance = max(normal.variance, (normal.variance + float(scores.var())) / 2)
    error = math.sqrt(variance * (1 / len(scores) + 1 / normal.count))
    return normal.mean - float(scores.mean()) > max(least, 2.5 * error)


def _failures_lack_contexts(
    signal: str, rows: Sequence[Observation], normal: Mapping[str, Tally]
) -> bool:
    """Whether the answers that fell had contexts less than half as relevant as usual.

    When a fault hits some answers, this shows long before the mean of all contexts does.
    """
    usual = normal.get("context_relevancy")
    if usual is None or signal not in normal:
        return False
    bar = normal[signal].mean - _FAILED_BY
    failed = [row for row in rows if row.levels.get(signal, 1) < bar]
    levels = [row.levels.get("context_relevancy") for row in failed]
    known = [level for level in levels if level is not None]
    if len(known) < 3:
        return False
    fall = usual.mean - float(np.median(known))
    return fall > max(usual.mean / 2, 2.5 * usual.difference_error(len(known)))


def _new_are_worse(signal: str, novelty: list[tuple[float, Observation]]) -> bool:
    pairs = np.array([(far, row.levels[signal]) for far, row in novelty if signal in row.levels])
    if len(pairs) < _MIN_QUESTIONS or not pairs.std(axis=0).all():
        return False
    return float(np.corrcoef(pairs.T)[0, 1]) * math.sqrt(len(pairs)) < -2.5
