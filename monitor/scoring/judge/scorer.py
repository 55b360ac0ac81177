"""The scorer of the `judge` profile, and the second opinion for the local ones."""

import asyncio
import hashlib
import json
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import structlog

from monitor.errors import format_frames
from monitor.events.schema import Content
from monitor.scoring.answers.questions import with_history
from monitor.scoring.answers.visible.page import visible
from monitor.scoring.judge.claims import CLAIMS, find_claims
from monitor.scoring.judge.client import Chat, Endpoint, together
from monitor.scoring.judge.errors import JudgeError
from monitor.scoring.judge.questions import QUESTIONS, relevancy, write_questions
from monitor.scoring.judge.verdicts import VERDICTS, check_claims
from monitor.scoring.models.runner import Vector
from monitor.scoring.results import Claim, Outcome, Score, Scorer, Verdict
from monitor.scoring.settings import ScoringSettings

if TYPE_CHECKING:
    from monitor.scoring.local import LocalScorer

log = structlog.get_logger(__name__)

JUDGE_VERSION = 2  # Raise it with any change of code that moves scores. Prompts count already.

_SHARE_OF_TIME_LIMIT = 0.8  # The rest is for the embeddings and a busy machine.
_UNREAD = (Outcome.UNSUPPORTED_LANGUAGE, Outcome.TOO_LONG, Outcome.ERROR)


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Sequence[Vector]: ...


@dataclass(slots=True)
class _Opinion:
    outcome: Outcome
    question: str = ""
    claims: list[Claim] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    error: str | None = None


def load_judge(
    settings: ScoringSettings,
    load_local: Callable[[ScoringSettings], "LocalScorer"],
    time_limit: float | None = None,
    beside: Sequence[Scorer] = (),
) -> "JudgeScorer":
    # First, so that a missing setting is told before models load. All services have one budget.
    shared = (other.endpoint for other in beside if isinstance(other, JudgeScorer))
    endpoint = next(shared, None) or Endpoint(settings)
    local = load_local(settings)
    return JudgeScorer(endpoint, local, local.toolkit, settings.profile, time_limit)


class JudgeScorer:
    """The local scorer goes first. It screens the language and gives the metrics of the contexts.

    `score` returns within `time_limit` seconds, with an error for each answer still undecided.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        local: Scorer,
        toolkit: Embedder,
        profile: str,
        time_limit: float | None = None,
    ) -> None:
        self.endpoint = endpoint
        self._settings = settings = endpoint.settings
        self._local = local
        self.toolkit = toolkit
        self._time_limit = time_limit
        self._judges_all = profile == "judge"
        parts = [
            *(JUDGE_VERSION, local.fingerprint, settings.judge_model, settings.judge_options),
            settings.judge_context_characters,
            [(task.prompt, task.response_format) for task in (CLAIMS, VERDICTS, QUESTIONS)],
            None if self._judges_all else (settings.judge_doubt_from, settings.judge_doubt_to),
        ]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]
        self.fingerprint = f"{profile}{'' if self._judges_all else '+judge'}-{digest}"

    def score(self, answers: Sequence[Content]) -> list[Score]:
        return self._score(answers, with_relevancy=self._judges_all)

    def check(self, answers: Sequence[Content]) -> list[Score]:
        """For a caller that wants only the claims. It saves the request for relevancy."""
        scores = self._score(answers, with_relevancy=False)
        return [replace(score, answer_relevancy=None) for score in scores]

    def _score(self, answers: Sequence[Content], with_relevancy: bool) -> list[Score]:
        deadline = self._time_limit and time.monotonic() + self._time_limit * _SHARE_OF_TIME_LIMIT
        scores = self._local.score(answers)
        if chosen := [i for i, score in enumerate(scores) if self._is_for_the_judge(score)]:
            asking = self._ask_all([answers[index] for index in chosen], deadline, with_relevancy)
            for index, opinion in zip(chosen, _wait_for(asking), strict=True):
                scores[index] = self._merge(scores[index], opinion, answers[index])
        return [replace(score, fingerprint=self.fingerprint) for score in scores]

    def _is_for_the_judge(self, score: Score) -> bool:
        if self._judges_all:
            return score.outcome not in _UNREAD
        low, high = self._settings.judge_doubt_from, self._settings.judge_doubt_to
        probability = score.hallucination_probability
        return probability is not None and low <= probability <= high

    async def _ask_all(
        self, answers: Sequence[Content], deadline: float | None, with_relevancy: bool
    ) -> list[_Opinion]:
        # Few answers are open at once, so that a limit that is reached leaves few half done.
        turns = asyncio.Semaphore(self._settings.judge_concurrency)

        async def ask(chat: Chat, content: Content) -> _Opinion:
            try:
                async with asyncio.timeout_at(deadline), turns:
                    return await self._ask(chat, content, with_relevancy)
            except JudgeError as error:
                cause = str(error)
            except TimeoutError:
                cause = "the judge did not finish in time; raise `scoring_timeout`"
            except Exception as error:
                # Only the type and the frames, since a message may quote the user's text.
                log.error("Judging raised an exception.", exception=format_frames(error))
                cause = f"judging raised {type(error).__name__}"
            return _Opinion(Outcome.ERROR, error=cause)

        async with self.endpoint.connect() as chat:
            return await together(ask(chat, content) for content in answers)

    async def _ask(self, chat: Chat, content: Content, with_relevancy: bool) -> _Opinion:
        query, answer = (content.query or "").strip(), content.answer or ""
        question = with_history(query, content.history) if query else ""
        atoms = await find_claims(chat, question, answer)
        if not atoms.claims:
            return _Opinion(Outcome.REFUSAL if atoms.declines else Outcome.NO_CLAIMS)
        opinion = _Opinion(Outcome.NO_CONTEXT, question)
        contexts = [context.text for context in content.contexts]
        if any(map(str.strip, contexts)):
            opinion.outcome = Outcome.SCORED
            opinion.claims = await check_claims(chat, atoms.claims, contexts)
        if question and with_relevancy:
            opinion.written = await write_questions(chat, visible(answer).text, atoms.claims)
        return opinion

    def _merge(self, local: Score, opinion: _Opinion, content: Content) -> Score:
        if opinion.outcome == Outcome.ERROR:
            return Score(Outcome.ERROR, error=opinion.error)
        rated = local.answer_relevancy
        if opinion.outcome == Outcome.REFUSAL:
            rated = 0.0
        elif opinion.outcome == Outcome.NO_CLAIMS:
            rated = None if rated is None else 0.0  # None where the user only said hello.
        elif self._judges_all:
            written = opinion.written
            rated = relevancy(opinion.question, written, self.toolkit.embed) if written else None
        if not opinion.claims:
            return Score(
                opinion.outcome,
                answer_relevancy=rated,
                context_relevancy=local.context_relevancy,
                query_embedding=local.query_embedding,
            )
        supported = [claim for claim in opinion.claims if claim.verdict == Verdict.SUPPORTED]
        used = {evidence.context for claim in supported for evidence in claim.evidence}
        hallucinated = len(supported) < len(opinion.claims)
        return replace(
            local,
            outcome=Outcome.SCORED,
            claims=tuple(opinion.claims),
            faithfulness=len(supported) / len(opinion.claims),
            answer_relevancy=rated,
            hallucinated=hallucinated,
            hallucination_probability=float(hallucinated),
            context_usage=len(used) / sum(bool(c.text.strip()) for c in content.contexts),
        )


def _wait_for(asking: Coroutine[None, None, list[_Opinion]]) -> list[_Opinion]:
    """On this thread, where Ctrl-C stops it, unless this thread already runs an event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(asking)
    with ThreadPoolExecutor(1, "judge") as thread:
        return thread.submit(asyncio.run, asking).result()
