"""A scorer of your own: the mean number of words in an answer's sentences.

Install it beside rag-monitor with `pip install ./examples/own_scorer`, and declare its signal:

    signals:
      sentence_length: {scorer: sentence_length, better: lower, range: [0, 60]}
"""

import re

LONGEST = 60

_SENTENCE_END = re.compile(r"[.!?]\s+|\n")


def score(*, query: str, answer: str, contexts: list[str]) -> float | None:
    """Gives None, which is no score, for an answer without words."""
    lengths = [len(words) for part in _SENTENCE_END.split(answer) if (words := part.split())]
    return min(sum(lengths) / len(lengths), LONGEST) if lengths else None
