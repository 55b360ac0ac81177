"""Leaving out the sentences that users have said are no claims."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from monitor.events.bounds.pacing import pace_of, paced_search
from monitor.events.schema import Content
from monitor.scoring.answers.visible.markup import without_markup
from monitor.scoring.text.sentences import Span
from monitor.signals.re2_patterns import compile_re2
from monitor.signals.sketches import answer_sentences, is_same_sentence, sketch_sentence


@cache
def compile_pattern(pattern: str) -> Any:
    """Raises `ValueError`."""
    compiled = compile_re2(pattern, case_sensitive=False)
    if compiled.search(b""):
        raise ValueError(f"{pattern!r} matches an empty text. Name some of the sentence's words")
    return compiled


def _is_in(sentence: bytes, pattern: str) -> bool:
    pace = pace_of(pattern)
    is_found = paced_search(compile_pattern(pattern), pace, sentence)
    if is_found is None:
        pace.warn(
            "A pattern in `ignore_sentences` is too slow, so some sentences are scored without "
            "it. Use smaller counts in {}.",
            pattern=pattern,
        )
    return bool(is_found)


@dataclass(frozen=True, slots=True)
class IgnoredSentences:
    patterns: Sequence[str] = ()  # From `ignore_sentences`.
    sketches: Sequence[str] = ()  # From clicks on incident pages.

    def __bool__(self) -> bool:
        return bool(self.patterns or self.sketches)

    def matches(self, sentence: str) -> bool:
        plain = " ".join(without_markup(sentence).split()).encode(errors="replace")
        if any(_is_in(plain, pattern) for pattern in self.patterns):
            return True
        sketch = sketch_sentence(sentence) if self.sketches else ""
        return any(is_same_sentence(sketch, other) for other in self.sketches)

    def find(self, answer: str) -> list[tuple[str, Span]]:
        """Those of the answer's sentences that match, each with its place."""
        return [one for one in answer_sentences(answer) if self.matches(one[0])] if self else []

    def blank(self, answer: str) -> str:
        """The answer with line breaks in their place, so that offsets into it stay true."""
        parts, position = [], 0
        for _, (start, end) in self.find(answer):
            if start >= position:
                parts += [answer[position:start], "\n" * (end - start)]
                position = end
        return "".join([*parts, answer[position:]])

    def leave_out(self, content: Content) -> Content:
        """What the scorer is to see of an exchange."""
        if not (self and content.answer):
            return content
        return replace(content, answer=self.blank(content.answer))
