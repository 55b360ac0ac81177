"""A scorer that needs no model, for tests of the code around scoring."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from monitor.events.schema import Content
from monitor.scoring.results import Claim, Evidence, Outcome, Score, Verdict


class FakeScorer:
    """A sentence is supported when one context holds at least 80% of its words.

    An answer that starts with "Sorry" is a refusal, and one that holds "FAIL" is an error.
    Relevancy is the share of the question's words that the answer repeats.
    """

    def __init__(self, fingerprint: str = "fake-1") -> None:
        self.fingerprint = fingerprint
        self.seen: list[Content] = []

    def score(self, answers: Sequence[Content]) -> list[Score]:
        self.seen += answers
        return [replace(_score(content), fingerprint=self.fingerprint) for content in answers]


def _words(text: str | None) -> set[str]:
    return set(re.findall(r"\w+", (text or "").lower()))


def _share(words: set[str], text: str | None) -> float:
    return len(words & _words(text)) / max(len(words), 1)


def _embedding(words: set[str]) -> tuple[float, ...] | None:
    counts = [0.0] * 32
    for word in words:
        counts[zlib.crc32(word.encode()) % 32] += 1
    return tuple(count / math.hypot(*counts) for count in counts) if words else None


def _claim(sentence: re.Match[str], contexts: list[str]) -> Claim:
    for index, text in enumerate(contexts):
        if _share(_words(sentence[0]), text) >= 0.8:
            evidence = (Evidence(index, 0, len(text)),)
            return Claim(sentence[0], *sentence.span(), Verdict.SUPPORTED, evidence)
    return Claim(sentence[0], *sentence.span(), Verdict.UNVERIFIABLE)


def _score(content: Content) -> Score:
    answer, asked = content.answer or "", _words(content.query)
    contexts = [context.text for context in content.contexts]
    if "FAIL" in answer:
        return Score(Outcome.ERROR, error="the fake scorer was told to fail")
    bearing = [_share(asked, text) > 0 for text in contexts]
    score = Score(
        Outcome.SCORED,
        answer_relevancy=_share(asked, answer) if asked else None,
        context_relevancy=sum(bearing) / len(bearing) if asked and bearing else None,
        query_embedding=_embedding(asked),
    )
    claims = tuple(_claim(s, contexts) for s in re.finditer(r"\w(?:[^.!?]|\.\d)*", answer))
    if answer.startswith("Sorry") or not claims:
        outcome = Outcome.REFUSAL if claims else Outcome.NO_CLAIMS
        return replace(score, outcome=outcome, answer_relevancy=0.0)
    if not any(map(str.strip, contexts)):
        return replace(score, outcome=Outcome.NO_CONTEXT)
    faithfulness = sum(claim.verdict == Verdict.SUPPORTED for claim in claims) / len(claims)
    return replace(
        score,
        claims=claims,
        faithfulness=faithfulness,
        hallucinated=faithfulness < 1,
        hallucination_probability=1 - faithfulness,
    )
