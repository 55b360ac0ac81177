"""Checks that are a question for the judge."""

import asyncio
from collections.abc import Sequence
from functools import cache

from monitor.events.schema import Content
from monitor.events.scores import EvaluatorError
from monitor.scoring.answers.questions import with_history
from monitor.scoring.answers.visible.page import visible
from monitor.scoring.judge.client import Chat, Endpoint
from monitor.scoring.judge.errors import JudgeError
from monitor.scoring.judge.tasks import Reply, Task
from monitor.signals.own.scorers import Result


class _Decision(Reply):
    reason: str  # It comes first, since a model that has given its reason decides better.
    yes: bool


@cache
def _task(question: str) -> Task[_Decision]:
    return Task(
        "decision",
        'You are given a user\'s "question" and an assistant\'s "answer". Decide this about the '
        f"answer, giving your reason in one sentence: {question}",
        '{"check": "...", "reason": "...", "yes": true or false}',
        _Decision,
    )


async def ask_judge(endpoint: Endpoint, asked: Sequence[tuple[str, Content]]) -> list[Result]:
    """For each question and answer, whether the judge says yes."""
    async with endpoint.connect() as chat:
        return list(await asyncio.gather(*(_ask(chat, *pair) for pair in asked)))


async def _ask(chat: Chat, question: str, content: Content) -> Result:
    query = with_history(content.query, content.history) if content.query else ""
    material = {"question": query, "answer": visible(content.answer or "").text}
    try:
        return (await chat.ask(_task(question), material)).yes
    except JudgeError as error:
        return EvaluatorError(str(error))
