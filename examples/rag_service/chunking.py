"""Cutting Markdown at its headings, so that no fact is parted from its subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_HEADING = re.compile(r"^(#{1,6}) +(.+)$", re.MULTILINE)
_MAX_WORDS = 150  # With its headings, a chunk still fits the embedding model's 256 tokens.


@dataclass(frozen=True)
class Chunk:
    id: str  # Like `returns#refunds`. It survives edits elsewhere, so a golden set can name it.
    title: str  # The headings above it.
    body: str

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"


def read_chunks(folder: Path) -> list[Chunk]:
    return [
        chunk
        for path in sorted(folder.glob("*.md"))
        for chunk in split_document(path.stem, path.read_text(encoding="utf-8-sig"))
    ]


def split_document(name: str, markdown: str) -> Iterator[Chunk]:
    preamble, *parts = _HEADING.split(markdown)
    sections = [("#", name, preamble), *zip(parts[::3], parts[1::3], parts[2::3], strict=True)]
    headings: dict[int, str] = {}
    uses: dict[str, int] = {}
    for marks, heading, section in sections:
        headings = {level: text for level, text in headings.items() if level < len(marks)}
        headings[len(marks)] = heading.strip()
        slug = "-".join(re.findall(r"\w+", heading.lower()))
        for body in _pack_paragraphs(section):
            uses[slug] = uses.get(slug, 0) + 1
            suffix = f"-{uses[slug]}" if uses[slug] > 1 else ""
            yield Chunk(f"{name}#{slug}{suffix}", " > ".join(headings.values()), body)


def _pack_paragraphs(section: str) -> list[str]:
    """A long section is cut between paragraphs, never inside one."""
    bodies: list[str] = []
    for paragraph in filter(None, map(str.strip, section.split("\n\n"))):
        if bodies and len(f"{bodies[-1]} {paragraph}".split()) <= _MAX_WORDS:
            bodies[-1] += f"\n\n{paragraph}"
        else:
            bodies.append(paragraph)
    return bodies
