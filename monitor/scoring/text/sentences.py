"""Sentence boundaries, as character offsets."""

import itertools
import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

# Longer runs are cut, at punctuation where there is some, so that each fits a model's window.
MAX_CHARACTERS = 420

_LINE = re.compile(r"[^\n]+")
_LINE_BREAK = re.compile(r"[\r\n]")
_WRAPPED_WIDTHS = range(55, 121)
_CLOSED = re.compile(r"[.!?:;。！？।][\"'”’)\]*]*$")
_LEFT_OPEN = re.compile(r"(?:,|\b(?:the|an?|of|and|or|to|for|with|by|from|than|at|in))$")
_NEW_ITEM = re.compile(r"\s*(?:[-*+–]\s|[•·▪●◦#>|`]|\(?(?:\d{1,3}|[a-z])[.)]\s|[\w *-]{1,30}:\s)")
_GLUED = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ )|(?<=[。！？।])")


def split_sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    for line in unwrapped_lines(text, start, end):
        for first, last in _cut(text, *line, limit=20_000):
            yield from _split_block(text, first, last)


def unwrapped_lines(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Lines, joined where a break only wraps a sentence, as in text from a PDF or an e-mail."""
    lines = list(_LINE.finditer(text, start, len(text) if end is None else end))
    first = None
    for line, following in itertools.zip_longest(lines, lines[1:]):
        first = line.start() if first is None else first
        is_adjacent = following and following.start() == line.end() + 1
        if not (is_adjacent and _goes_on(line[0].rstrip(), following[0].rstrip())):
            yield first, line.end()
            first = None


def _goes_on(line: str, following: str) -> bool:
    is_tabular = any(mark in line or mark in following for mark in "|\t")
    if not (line and following) or is_tabular or line.startswith(("#", "```")):
        return False
    ending, is_wide = line[-12:], len(line) in _WRAPPED_WIDTHS
    if _CLOSED.search(ending) or (_NEW_ITEM.match(following) and not _LEFT_OPEN.search(ending)):
        return False
    if following[:2].islower() and following[:2].isalpha():
        return is_wide or line[-1].islower() or line[-1] == ","
    if _NEW_ITEM.match(following) or not is_wide:
        return False
    # The items of a list without markers are wide too, but they seldom hold a full stop.
    is_prose = ". " in line or ". " in following or following.endswith(".")
    return bool(_LEFT_OPEN.search(ending)) or (is_prose and not _NEW_ITEM.match(line))


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def _split_block(text: str, offset: int, end: int) -> Iterator[Span]:
    for found in sentencex.get_sentence_boundaries("en", _LINE_BREAK.sub(" ", text[offset:end])):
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
