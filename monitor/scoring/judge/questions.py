"""Relevancy: how close the user's question is to three that the answer would answer."""

from collections.abc import Callable, Sequence

from monitor.scoring.judge.claims import Atom
from monitor.scoring.judge.client import Chat
from monitor.scoring.judge.errors import JudgeError
from monitor.scoring.judge.tasks import Reply, Task
from monitor.scoring.models.runner import Vector

Embed = Callable[[Sequence[str]], Sequence[Vector]]  # Gives unit vectors.

_COUNT = 3


class _Questions(Reply):
    questions: list[str]


QUESTIONS = Task(
    "questions",
    """
You are given an assistant's "answer", and its "claims" restated so that each stands alone. You do
not see what the user asked. Write exactly three questions to which this whole answer would be a
direct reply, as a user would ask them, in the answer's language.
""",
    '{"check": "...", "questions": ["...", "...", "..."]}',
    _Questions,
)


async def write_questions(chat: Chat, answer: str, atoms: Sequence[Atom]) -> list[str]:
    # From a bare "Yes." no question could be written, so the claims go with it.
    material = {"answer": answer, "claims": [atom.text for atom in atoms]}
    questions = [text for text in (await chat.ask(QUESTIONS, material)).questions if text.strip()]
    if len(questions) != _COUNT:
        raise JudgeError(f"the judge wrote {len(questions)} questions instead of {_COUNT}")
    return questions


def relevancy(question: str, written: Sequence[str], embed: Embed) -> float:
    asked, *others = embed([question, *written])
    mean = sum(float(asked @ other) for other in others) / len(others)
    return round(min(max(mean, 0.0), 1.0), 4)
