"""Cutting an answer and its contexts into the pieces that a page marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from monitor.evaluation.marks import cut, runs

StoredClaims = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Highlight:
    text: str
    claims: tuple[int, ...] = ()  # Numbered from 1: the claim that it is, or is evidence for.
    verdict: str | None = None
    runs: Sequence[tuple[str, bool]] = ()  # Of a claim: its text, and which parts are unsupported.
    goes_on: bool = False  # The claim does, in the next paragraph or cell.


def answer_pieces(answer: str, claims: StoredClaims) -> list[Highlight]:
    """One piece for each claim. Where claims overlap, the earlier one has the shared words."""
    pieces, done = [], 0
    for number, claim in sorted(enumerate(claims, 1), key=lambda item: item[1]["start"]):
        start = max(claim["start"], done)
        end = max(claim["end"], start)
        words = [(one["start"], one["end"]) for one in claim.get("unsupported_words", ())]
        marked = runs(answer, start, end, words)
        pieces.append(Highlight(answer[done:start]))
        pieces.append(Highlight(answer[start:end], (number,), claim["verdict"], marked))
        done = end
    return [*pieces, Highlight(answer[done:])]


def context_pieces(text: str, index: int, claims: StoredClaims) -> list[Highlight]:
    spans = [
        (evidence["start"], evidence["end"], number, claim["verdict"])
        for number, claim in enumerate(claims, 1)
        for evidence in claim["evidence"]
        if evidence["context"] == index
    ]
    pieces = []
    for left, right, indices in cut(len(text), [span[:2] for span in spans]):
        over = dict(spans[index][2:] for index in indices)
        verdicts = (v for v in ("contradicted", "supported", "unverifiable") if v in over.values())
        pieces.append(Highlight(text[left:right], tuple(over), next(verdicts, None)))
    return pieces
