"""What the service does with an answer's sentences before and after the scorer."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from monitor.events.schema import Content
from monitor.scoring.results import Score
from monitor.signals.ignoring import IgnoredSentences
from monitor.signals.settings import SignalSettings
from monitor.signals.sketches import AnswerSketch, SentenceSketch, sketch_answer, sketch_sentence
from monitor.store.database import Database
from monitor.store.events.ignored_sentences import load_ignored, load_recurring

K = TypeVar("K")


@dataclass(frozen=True, slots=True)
class TrimmedAnswer:
    """An exchange as the scorer is to see it: without ignored and recurring sentences."""

    content: Content
    set_aside: tuple[SentenceSketch, ...]  # The recurring ones, which keep their ticket open.

    def sketch(self, score: Score) -> AnswerSketch | None:
        content = self.content
        found = sketch_answer(score.claims, content.query, content.answer, score.query_embedding)
        if self.set_aside:
            return replace(found or AnswerSketch(0, 0, None), set_aside=self.set_aside)
        return found


async def trim_answers(
    database: Database, settings: SignalSettings, answers: Mapping[K, tuple[str, Content]]
) -> dict[K, TrimmedAnswer]:
    """Trim answers, each given with its service."""
    services = {service for service, _ in answers.values()}
    clicked = await database.read(load_ignored, services)
    recurring = await database.read(load_recurring, services)

    def trim(service: str, content: Content) -> TrimmedAnswer:
        ignored = settings.for_service(service).ignored_sentences(list(clicked[service]))
        content = ignored.leave_out(content)
        known = IgnoredSentences(sketches=recurring.get(service, ()))
        found = known.find(content.answer or "")
        set_aside = tuple(SentenceSketch(sketch_sentence(text), *span) for text, span in found)
        return TrimmedAnswer(known.leave_out(content) if found else content, set_aside)

    return await asyncio.to_thread(lambda: {key: trim(*one) for key, one in answers.items()})
