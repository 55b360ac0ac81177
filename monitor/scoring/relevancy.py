"""How far an answer, or a passage, addresses a question."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.scoring.alignment import Features
from monitor.scoring.calibration import Calibration, sigmoid
from monitor.scoring.models.catalog import Role
from monitor.scoring.models.runner import Vector
from monitor.scoring.text.quantities import Kind, Term
from monitor.scoring.text.terms import Reading, read
from monitor.scoring.toolkit import Toolkit

Sentence = tuple[str, Reading]

_ANSWER_WORDS = 110
_PASSAGE_WORDS = 60
_ANSWERING_WORDS = 40
_WANTS_QUANTITY = re.compile(
    r"\b(?:(?P<time>how (?:long|soon|often|old|quickly)|when|what (?:time|year|date|day))"
    r"|how (?:many|much|far|big|tall|heavy)|price|cost|percent\w*)\b",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Pair:
    """A question with a text that may address it."""

    question: str
    excerpt: str  # The sentences closest to the question, from anywhere in the text.
    features: Features
    core: str = ""  # For an answer, the very closest.


class Relevancy:
    def __init__(self, toolkit: Toolkit, calibration: Calibration) -> None:
        self._toolkit = toolkit
        self._calibration = calibration

    def pair(self, question: str, sentences: Sequence[Sentence], is_answer: bool) -> Pair:
        """The cheap step: features from words alone."""
        words = self._toolkit.words
        asked = read(question).terms
        spelled = [term.word for term in asked] or [question[:100]]
        weights = words.rarities(spelled) ** 2
        weights /= weights.sum()
        terms = [term for _, reading in sentences for term in reading.terms]
        keys = {term.key for term in asked}

        cosines = words.matrix(spelled) @ words.matrix([term.word for term in terms]).T
        for row, term in enumerate(asked):
            cosines[row, [other.key == term.key for other in terms]] = 1
        edges = np.cumsum([0, *(len(reading.terms) for _, reading in sentences)]).tolist()
        by_sentence = np.array(
            [cosines[:, a:b].max(axis=1, initial=0) for a, b in itertools.pairwise(edges)]
        )
        fits = by_sentence @ weights
        found = by_sentence.max(axis=0)
        new = [term for term in terms if term.key not in keys]
        whole = words.embed([term.word for term in terms])
        features = {
            "covered": float(found @ weights),
            "covered_exactly": float((found > 0.99) @ weights),
            "covered_by_best": float(fits.max()),
            "word_cosine": float(words.embed(spelled) @ whole),
            "question_length": math.log1p(len(asked)),
            "text_length": math.log1p(len(terms)),
            "adds_nothing": float(not new),
            **_quantity_features(question, new),
        }
        if not is_answer:
            return Pair(question, _closest(sentences, fits, _PASSAGE_WORDS), features)
        fits[0] += 0.15  # Answers tend to come first.
        excerpt = _closest(sentences, fits, _ANSWER_WORDS)
        return Pair(question, excerpt, features, _closest(sentences, fits, _ANSWERING_WORDS))

    def rate_answers(self, pairs: Sequence[Pair]) -> list[float]:
        return self._rate(self.add_answer_features(pairs), pairs)

    def rate_passages(self, pairs: Sequence[Pair]) -> list[float]:
        return self._rate(self.add_passage_features(pairs), pairs)

    def add_answer_features(self, pairs: Sequence[Pair]) -> str:
        """Runs the models, and returns the name of the head that judges the features."""
        if not self._toolkit.has("relevancy"):
            return "answer_words"
        self._cross("relevancy", pairs, [pair.excerpt for pair in pairs])
        questions = self._toolkit.embed([pair.question for pair in pairs])
        answers = self._toolkit.embed([pair.excerpt for pair in pairs])
        for pair, question, answer in zip(pairs, questions, answers, strict=True):
            pair.features["cosine"] = float(question @ answer)
        if not self._toolkit.has("answering"):
            return "answer_reranked"
        self._cross("answering", pairs, [pair.core for pair in pairs])
        return "answer_full"

    def add_passage_features(self, pairs: Sequence[Pair]) -> str:
        if not self._toolkit.has("relevancy"):
            return "passage_words"
        self._cross("relevancy", pairs, [pair.excerpt for pair in pairs])
        return "passage_reranked"

    def _cross(self, role: Role, pairs: Sequence[Pair], texts: list[str]) -> None:
        inputs = [(pair.question, text) for pair, text in zip(pairs, texts, strict=True)]
        for pair, output in zip(pairs, self._toolkit.model(role).run(inputs), strict=True):
            logits = output.values
            pair.features[role] = (
                float(logits[-1] - logits[0] if len(logits) > 1 else logits[0]) / 5
            )

    def _rate(self, head: str, pairs: Sequence[Pair]) -> list[float]:
        logits = self._calibration.heads[head].logits([pair.features for pair in pairs])
        return list(sigmoid(logits).tolist())


def _quantity_features(question: str, new: list[Term]) -> Features:
    wanted = _WANTS_QUANTITY.search(question)
    if not wanted:
        return {"quantity_given": 0.0, "quantity_lacking": 0.0}
    given = any(
        term.kind > Kind.NAME
        and (not wanted["time"] or term.unit is None or term.unit.dimension == "time")
        for term in new
    )
    return {"quantity_given": float(given), "quantity_lacking": float(not given)}


def _closest(sentences: Sequence[Sentence], fits: Vector, budget: int) -> str:
    chosen: list[int] = []
    for index in np.argsort(-fits, kind="stable").tolist():
        budget -= len(sentences[index][1].sequence)
        if budget < 0 and chosen:
            break
        chosen.append(index)
    return " ".join(sentences[index][0] for index in sorted(chosen))
