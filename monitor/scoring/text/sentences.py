"""Sentence boundaries, as character offsets."""

import itertools
import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

# Longer runs are cut, at punctuation where there is some, so that each fits a model's window.
MAX_CHARACTERS = 420

# A line goes on where it was only wrapped: no closing punctuation, and a small letter next.
_BLOCK = re.compile(r"[^\n]+(?:(?<=[a-z,])[ \r]*\n(?=[a-z])[^\n]+)*")
_GLUED = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ )|(?<=[。！？।])")


def split_sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    for block in _BLOCK.finditer(text, start, len(text) if end is None else end):
        for first, last in _cut(text, *block.span(), limit=20_000):
            yield from _split_block(text, first, last)


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def _split_block(text: str, offset: int, end: int) -> Iterator[Span]:
    for found in sentencex.get_sentence_boundaries("en", text[offset:end]):
        first, last = offset + found["start_index"], offset + found["end_index"]
        edges = [first, *(match.start() for match in _GLUED.finditer(text, first, last)), last]
        for left, right in itertools.pairwise(edges):
            for piece in _cut(text, left, right, MAX_CHARACTERS):
                span = trimmed(text, *piece)
                if span[0] < span[1]:
                    yield span


def _cut(text: str, start: int, end: int, limit: int) -> Iterator[Span]:
    while end - start > limit:
        last = start + min(limit, (end - start) * 2 // 3)
        marks = (text.rfind(mark, start + limit // 3, last) for mark in (". ", "; ", ", ", " "))
        cut = next((mark + 1 for mark in marks if mark > 0), last)
        yield start, cut
        start = cut
    yield start, end
