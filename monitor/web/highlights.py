"""Cutting an answer and its contexts into the pieces that a page marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

Claims = Sequence[Mapping[str, Any]]  # As the store keeps them.


@dataclass(frozen=True)
class Piece:
    text: str
    claims: tuple[int, ...] = ()  # Numbered from 1: the claim that it is, or is evidence for.
    verdict: str | None = None


def answer_pieces(answer: str, claims: Claims) -> list[Piece]:
    """One piece for each claim. Where claims overlap, the earlier one has the shared words."""
    pieces, done = [], 0
    for number, claim in sorted(enumerate(claims, 1), key=lambda item: item[1]["start"]):
        start = max(claim["start"], done)
        end = max(claim["end"], start)
        pieces += [Piece(answer[done:start]), Piece(answer[start:end], (number,), claim["verdict"])]
        done = end
    return [*pieces, Piece(answer[done:])]


def context_pieces(text: str, index: int, claims: Claims) -> list[Piece]:
    spans = [
        (evidence["start"], evidence["end"], number, claim["verdict"])
        for number, claim in enumerate(claims, 1)
        for evidence in claim["evidence"]
        if evidence["context"] == index
    ]
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    pieces = []
    for left, right in pairwise(edges):
        over = {n: verdict for start, end, n, verdict in spans if start <= left and right <= end}
        verdicts = (v for v in ("contradicted", "supported", "unverifiable") if v in over.values())
        pieces.append(Piece(text[left:right], tuple(over), next(verdicts, None)))
    return pieces
