"""The scorer of the `balanced` and `fast` profiles."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from monitor.events.schema import Content
from monitor.scoring.calibration import Calibration
from monitor.scoring.faithfulness import Checker, Finding, entailment_index
from monitor.scoring.passages import Passages
from monitor.scoring.relevancy import Pair, Relevancy
from monitor.scoring.results import Outcome, Score, Verdict
from monitor.scoring.text.claims import split_claims
from monitor.scoring.text.language import is_foreign
from monitor.scoring.text.questions import with_history
from monitor.scoring.text.terms import read
from monitor.scoring.toolkit import Toolkit

SCORING_VERSION = 1  # Raise it with any change of code that moves scores.

_BATCH = 32


@dataclass(slots=True)
class _Work:
    outcome: Outcome
    question: str
    findings: list[Finding] = field(default_factory=list)
    answer: Pair | None = None
    passages: list[Pair] = field(default_factory=list)


class LocalScorer:
    def __init__(self, toolkit: Toolkit, calibration: Calibration) -> None:
        self.toolkit = toolkit
        self.calibration = calibration
        self._checker = Checker(toolkit, calibration)
        self._relevancy = Relevancy(toolkit, calibration)
        parts = f"{SCORING_VERSION} {toolkit.load_all()} {calibration.digest}"
        digest = hashlib.sha256(parts.encode()).hexdigest()[:12]
        self.fingerprint = f"{toolkit.settings.profile}-{digest}"
        if toolkit.has("nli"):
            entailment_index(toolkit.model("nli"))

    def score(self, answers: Sequence[Content]) -> list[Score]:
        batches = (answers[start : start + _BATCH] for start in range(0, len(answers), _BATCH))
        return [score for batch in batches for score in self._score_or_fail(batch)]

    def _score_or_fail(self, answers: Sequence[Content]) -> list[Score]:
        try:
            return self._score(answers)
        except Exception as error:
            if len(answers) > 1:
                return [self._score_or_fail([answer])[0] for answer in answers]
            # Only the type, since a message may quote the user's text.
            cause = f"scoring raised {type(error).__name__}"
            return [Score(Outcome.ERROR, fingerprint=self.fingerprint, error=cause)]

    def _score(self, answers: Sequence[Content]) -> list[Score]:
        works = [self._prepare(content) for content in answers]
        self._checker.decide([found for work in works for found in work.findings])
        rated = iter(self._relevancy.rate_answers([w.answer for w in works if w.answer]))
        bearing = iter(self._relevancy.rate_passages([p for w in works for p in w.passages]))
        embeddings = iter(self.toolkit.embed([w.question for w in works if w.question]))
        scores = []
        for work in works:
            relevant = [next(bearing) >= 0.5 for _ in work.passages]
            relevancy = round(next(rated), 4) if work.answer else None
            if work.outcome in (Outcome.REFUSAL, Outcome.NO_CLAIMS):
                relevancy = 0.0
            score = Score(
                work.outcome,
                answer_relevancy=relevancy,
                context_relevancy=sum(relevant) / len(relevant) if relevant else None,
                fingerprint=self.fingerprint,
                query_embedding=tuple(next(embeddings).tolist()) if work.question else None,
            )
            if work.findings:
                claims = tuple(f.to_claim(self.calibration.threshold) for f in work.findings)
                supported = sum(claim.verdict == Verdict.SUPPORTED for claim in claims)
                clean = math.prod(1 - found.probability for found in work.findings)
                score = replace(
                    score,
                    claims=claims,
                    faithfulness=supported / len(claims),
                    hallucinated=supported < len(claims),
                    hallucination_probability=round(1 - clean, 4),
                )
            scores.append(score)
        return scores

    def _prepare(self, content: Content) -> _Work:
        query, answer = (content.query or "").strip(), content.answer or ""
        question = with_history(query, content.history) if query else ""
        if not self.toolkit.settings.multilingual and answer.strip() and is_foreign(answer, query):
            return _Work(Outcome.UNSUPPORTED_LANGUAGE, question)
        statements = split_claims(answer, query)
        passages = Passages([context.text for context in content.contexts])
        work = _Work(Outcome.SCORED, question)
        for context in dict.fromkeys(passages.context_of) if question else ():
            facts = zip(passages.facts, passages.context_of, strict=True)
            sentences = [(fact.text, fact.reading) for fact, index in facts if index == context]
            work.passages.append(self._relevancy.pair(question, sentences, is_answer=False))
        if not statements.claims:
            work.outcome = Outcome.REFUSAL if statements.refuses else Outcome.NO_CLAIMS
            return work
        if question:
            sentences = [(f"{claim.plain}.", read(claim.plain)) for claim in statements.claims]
            work.answer = self._relevancy.pair(question, sentences, is_answer=True)
        if passages.facts:
            work.findings = self._checker.align(statements.claims, passages, question)
        else:
            work.outcome = Outcome.NO_CONTEXT
        return work
