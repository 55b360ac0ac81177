"""Knowledge gaps: the topics that are most often refused, or left without a relevant context."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitor.drift.observations import Embedding
from monitor.events.questions import question_key
from monitor.phrasing import one_line
from monitor.scoring.text.terms import PLACEHOLDER, stem
from monitor.scoring.text.vocabulary import STOP_WORDS
from monitor.stats.culprits import Flags
from monitor.store.database import Connection
from monitor.store.documents.reading import Period, sample_weights, sampled_gaps
from monitor.store.drift.feed import read_embedding
from monitor.store.review.scores import load_questions

MAX_QUESTIONS = 1000  # Of those that show a gap, and as many of the rest.
_MAX_TOPICS = 8
_MIN_QUESTIONS = 2
# The least cosine of two questions on one topic. A narrow service needs the closer one.
_SAME_TOPIC = (0.45, 0.65)
_TYPICAL = 3
_WORDS_IN_A_NAME = 3
_QUESTION_LENGTH = 300
# Chinese and Japanese have no spaces, so a pair of characters stands for a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}|[^\W\d_]{3,30}")


@dataclass(frozen=True, slots=True)
class AskedQuestion:
    id: str
    query: str
    embedding: Embedding | None
    gap: str | None
    weight: float  # How many answers of all traffic it stands for.


@dataclass(frozen=True)
class KnowledgeGap:
    words: list[str]
    count: int  # Of the questions that were read, those that show the gap.
    kinds: dict[str, int]  # The same, by how they show it.
    share: float  # Of all questions that show a gap.
    rate: float  # How many of the topic's questions show it.
    questions: list[dict[str, str]]  # Typical ones: `id` and `query`.


@dataclass(frozen=True)
class KnowledgeGaps:
    topics: list[KnowledgeGap]
    count: int  # The sample's answers that show a gap.
    read: int  # Those whose question was read: the latest, if their text is kept.
    rate: float | None  # Of all answers.


def find_gaps(connection: Connection, period: Period) -> KnowledgeGaps:
    totals = sample_weights(connection, period)
    count, weight = totals[True]
    if not count:
        return KnowledgeGaps([], 0, 0, 0.0 if totals[False][0] else None)
    unanswered = _read_questions(connection, period, True, weight)
    topics = gap_topics(unanswered + _read_questions(connection, period, False, totals[False][1]))
    return KnowledgeGaps(topics, count, len(unanswered), weight / (weight + totals[False][1]))


def _read_questions(
    connection: Connection, period: Period, is_gap: bool, total_weight: float
) -> list[AskedQuestion]:
    rows = sampled_gaps(connection, period, is_gap, MAX_QUESTIONS)
    gaps = {row.event_id: row.gap for row in rows}
    found = load_questions(connection, [row.evaluation_id for row in rows])
    own_weight = sum(1 / row.inclusion for row in found)
    return [
        AskedQuestion(
            row.event_id,
            one_line(row.query, _QUESTION_LENGTH),
            read_embedding(row.query_embedding),
            gaps[row.event_id],
            total_weight / own_weight / row.inclusion,
        )
        for row in found
    ]


def gap_topics(questions: Sequence[AskedQuestion]) -> list[KnowledgeGap]:
    """Group the questions that show a gap, the largest topic first.

    A topic is the questions near one of them or, without embeddings, those that share a word. The
    answered questions tell a word that marks a gap from one that is merely common.
    """
    is_gap = np.array([question.gap is not None for question in questions], dtype=bool)
    if not is_gap.any():
        return []
    weights = np.array([question.weight for question in questions], dtype=np.float32)
    words = [_words_of(question.query) for question in questions]
    groups = _neighbourhoods(questions, is_gap)
    groups = _word_groups(words, is_gap) if groups is None else groups
    is_open = np.ones(len(questions), dtype=bool)
    topics: list[KnowledgeGap] = []
    while len(topics) < _MAX_TOPICS and len(groups):
        lacking, asked = groups @ (weights * (is_open & is_gap)), groups @ (weights * is_open)
        is_large = groups @ (is_open & is_gap).astype(np.float32) >= _MIN_QUESTIONS
        if not is_large.any():
            break
        best = int(np.argmax(is_large * lacking**2 / np.maximum(asked, 1e-9)))
        inside = (groups[best] > 0) & is_open
        members = np.flatnonzero(inside & is_gap).tolist()
        name, typical = _name_and_typical(questions, words, members)
        kinds = Counter(str(questions[member].gap) for member in members)
        shares = float(lacking[best] / weights[is_gap].sum()), float(lacking[best] / asked[best])
        share, rate = (round(min(one, 1), 4) for one in shares)
        topics.append(KnowledgeGap(name, len(members), dict(kinds), share, rate, typical))
        is_open &= ~inside
    return sorted(topics, key=lambda topic: -topic.share)


def _words_of(query: str) -> dict[str, str]:
    """Its telling words, by their stems."""
    found = _WORD.findall(re.sub(PLACEHOLDER, " ", query).casefold())
    return {stem(word): word for word in found if word not in STOP_WORDS}


def _neighbourhoods(
    questions: Sequence[AskedQuestion], is_gap: Flags
) -> NDArray[np.float32] | None:
    """Rows for each question with a gap, marking those near it. None if few have an embedding."""
    sizes = np.array([0 if one.embedding is None else len(one.embedding) for one in questions])
    size = int(np.bincount(sizes[is_gap]).argmax())
    if not size:
        return None
    blank = np.zeros(size)
    rows = [
        one.embedding if own == size else blank for one, own in zip(questions, sizes, strict=True)
    ]
    vectors = np.array(rows, dtype=np.float32)
    cosines = vectors[is_gap] @ vectors.T
    return np.vstack([cosines >= least for least in _SAME_TOPIC]).astype(np.float32)


def _word_groups(words: Sequence[dict[str, str]], is_gap: Flags) -> NDArray[np.float32]:
    """A row for each word that recurs in the gaps, marking the questions that have it."""
    counts = Counter(key for index in np.flatnonzero(is_gap).tolist() for key in words[index])
    common = (key for key, count in counts.most_common(MAX_QUESTIONS) if count >= _MIN_QUESTIONS)
    rows = {key: row for row, key in enumerate(common)}
    groups = np.zeros((len(rows), len(words)), dtype=np.float32)
    for index, own in enumerate(words):
        groups[[rows[key] for key in own if key in rows], index] = 1
    return groups


def _name_and_typical(
    questions: Sequence[AskedQuestion], words: Sequence[dict[str, str]], members: list[int]
) -> tuple[list[str], list[dict[str, str]]]:
    """The words that are most the topic's own, and the questions that have most of them."""
    inside = Counter(key for member in members for key in words[member])
    everywhere = Counter(key for own in words for key in own)
    telling = {key: count**2 / everywhere[key] for key, count in inside.items()}
    best = sorted(telling, key=lambda key: -telling[key])[:_WORDS_IN_A_NAME]
    spellings = {key: word for member in members for key, word in words[member].items()}

    def typicality(member: int) -> float:
        return sum(telling[key] for key in words[member]) / (len(words[member]) + 2)

    typical: dict[str | None, dict[str, str]] = {}
    for member in sorted(members, key=typicality, reverse=True):
        question = questions[member]
        typical.setdefault(
            question_key(question.query), {"id": question.id, "query": question.query}
        )
    name = [spellings[key] for key in best if 4 * telling[key] >= telling[best[0]]]
    return name, list(typical.values())[:_TYPICAL]
