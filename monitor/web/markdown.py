"""An answer's Markdown as HTML, with its claims marked where they lie in the source.

markdown-it parses, and the tags are written here, so none comes from the answer. Raw HTML and
images stay text. A link shows its address and leads nowhere.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from monitor.web.highlights import Highlight

MAX_CHARACTERS = 50_000  # A longer answer is shown as it was sent.
_MAX_TOKENS = 20_000  # A short table can stand for very many empty cells.
_MAX_DEPTH = 20  # The parser drops what lies deeper.

_BLOCKS = {
    **{tag: (f'<{tag} dir="auto">', f"</{tag}>") for tag in ("p", "ul", "ol", "blockquote")},
    **{tag: (f"<{tag}>", f"</{tag}>") for tag in ("li", "thead", "tbody", "tr", "th", "td")},
    **{f"h{level}": ('<h3 dir="auto">', "</h3>") for level in range(1, 7)},
    "table": ('<div class="scrolls"><table>', "</table></div>"),
}
_PART = re.compile(r"\s|\||[^\s|]+")  # A table's cell has lost the backslash before a pipe.
_SPACE = re.compile(r"\s|$")

_InlineRule = Callable[[StateInline, bool], bool]


class _Character(NamedTuple):
    text: str
    offset: int  # In the answer.
    tags: tuple[str, ...]


class _Locator:
    """Finds the parts of a text in their order, since tokens know only their lines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def offsets(self, wanted: str) -> list[int]:
        """Of each character. It goes by words, as the parser drops indents and quote marks."""
        found: list[int] = []
        for part in _PART.findall(wanted):
            if part.isspace():
                space = _SPACE.search(self.text, self.at)
                found.append(min(space.start() if space else self.at, len(self.text) - 1))
            else:
                self.at = self.text.index(part, self.at) + len(part)
                found += range(self.at - len(part), self.at)
        return found


def _noting_its_end(rule: _InlineRule) -> _InlineRule:
    def noting(state: StateInline, silent: bool) -> bool:
        is_match = rule(state, silent)
        if is_match and not silent:
            state.tokens[-1].meta["end"] = state.pos
        return is_match

    return noting


# `reference` would hide lines like "[1]: kb-7", and `text_join` forgets how entities were written.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_DEPTH}).enable(
    ["table", "strikethrough"]
)
_PARSER.disable(["code", "reference", "autolink", "text_join"])
_PARSER.inline.ruler.at("link", _noting_its_end(rules_inline.link))
_PARSER.inline.ruler.at("image", _noting_its_end(rules_inline.image))


def format_answer(pieces: Sequence[Highlight]) -> list[Highlight] | None:
    """The pieces of a whole answer again, with HTML for their text.

    None if it is better shown as it was sent: it has no Markdown, or part of it would not show.
    """
    answer = "".join(piece.text for piece in pieces)
    if len(answer) > MAX_CHARACTERS or answer.lstrip().startswith("{"):
        return None
    tokens = _PARSER.parse(answer)
    if len(tokens) > _MAX_TOKENS:
        return None
    kinds = {one.type for token in tokens for one in (token, *(token.children or ()))}
    if kinds <= {"paragraph_open", "paragraph_close", "inline", "text", "softbreak", "hardbreak"}:
        return None
    try:
        return _with_claims(list(_blocks(answer, tokens)), pieces)
    except ValueError:
        return None


def _blocks(answer: str, tokens: Sequence[Token]) -> Iterator[Markup | list[_Character]]:
    """Tags, and the characters between them. Raises `ValueError` if the parser dropped text."""
    source = _Locator(answer)
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", answer)), len(answer)]
    row_end, depth = 0, 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] if token.map else 0
        if token.type == "inline":
            if before and before.tag not in ("th", "td"):
                # From the right, since the text of "1. 1 litre" is also in its list's marker.
                first = token.content.partition("\n")[0].rstrip()
                source.at = max(starts[line], answer.rfind(first, starts[line], starts[line + 1]))
            yield list(_inline(token, source.offsets(token.content)))
        elif token.type == "fence":
            source.at, code = starts[line + 1], token.content.rstrip("\n")
            yield Markup("<pre>")
            yield [
                _Character(*one, ("code",)) for one in zip(code, source.offsets(code), strict=True)
            ]
            yield Markup("</pre>")
        elif token.type == "hr":
            yield Markup("<hr>")
        elif token.type == "list_item_open" and token.info:
            yield Markup('<li value="{}">').format(int(token.info))
        elif not token.hidden:
            yield Markup(_BLOCKS[token.tag][token.nesting < 0])
        if token.type == "tr_open":
            source.at, row_end = starts[line], starts[line + 1]
        elif token.type == "tr_close" and answer[source.at : row_end].strip("| \t\r\n"):
            raise ValueError("a row has more cells than its table")
        if (depth := depth + token.nesting) >= _MAX_DEPTH:
            raise ValueError("it is nested too deeply")


def _inline(parent: Token, offsets: Sequence[int]) -> Iterator[_Character]:
    source = _Locator(parent.content)
    tags: list[str] = []  # An empty one stands for marks that are shown as they are.

    def shown(text: str, *more: str, places: Sequence[int] | None = None) -> list[_Character]:
        own = tuple(filter(None, (*tags, *more)))
        places = source.offsets(text) if places is None else places
        return [_Character(one, offsets[at], own) for one, at in zip(text, places, strict=True)]

    for token in parent.children or ():
        if len(tags) > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if token.type == "text" or (token.type == "text_special" and token.content == token.markup):
            yield from shown(token.content)
        elif token.type == "text_special":
            last = source.offsets(token.markup)[-1]
            yield from shown(token.content, places=[last] * len(token.content))
        elif token.type in ("softbreak", "hardbreak"):
            yield from shown("\n")
        elif token.type == "code_inline":
            source.offsets(token.markup)
            yield from shown(token.content, "code")
            source.offsets(token.markup)
        elif token.type == "image":
            start = parent.content.index("![", source.at)
            yield from shown(parent.content[start : token.meta["end"]], "small")
        elif token.type == "link_open":
            source.offsets("[")
            tags.append("u")
        elif token.type == "link_close":
            tags.pop()
            yield from shown(" ", places=source.offsets("]"))
            yield from shown(parent.content[source.at : token.meta["end"]], "small")
        else:
            marks = shown(token.markup)
            # "2*3*4" must not read as 234.
            start = source.at - len(token.markup)
            follows_digit = start > 0 and parent.content[start - 1].isdigit()
            if token.nesting > 0:
                tags.append("" if follows_digit else token.tag)
            if not (tags[-1] if token.nesting > 0 else tags.pop()):
                yield from marks


def _with_claims(
    blocks: Sequence[Markup | list[_Character]], pieces: Sequence[Highlight]
) -> list[Highlight]:
    """Raises `ValueError` if a claim has no character left to be marked."""
    owners = [index for index, piece in enumerate(pieces) for _ in piece.text]
    faults = [bad for one in pieces for text, bad in one.runs or [(one.text, False)] for _ in text]
    found: list[Highlight] = []
    ends: dict[int, int] = {}  # By piece, where its last part is.
    for block in blocks:
        if isinstance(block, Markup):
            found.append(Highlight(block))
            continue
        for owner, own in groupby(block, lambda one: owners[one.offset]):
            runs = [
                (_html(list(run)), bad) for bad, run in groupby(own, lambda c: faults[c.offset])
            ]
            text = Markup().join(html for html, _ in runs)
            ends[owner] = len(found)
            found.append(replace(pieces[owner], text=text, runs=runs, goes_on=True))
    if any(piece.claims and index not in ends for index, piece in enumerate(pieces)):
        raise ValueError("a claim is not shown")
    for end in ends.values():
        found[end] = replace(found[end], goes_on=False)
    return found


def _html(characters: Sequence[_Character]) -> Markup:
    parts = []
    for tags, own in groupby(characters, lambda one: one.tags):
        html = escape("".join(one.text for one in own))
        for tag in dict.fromkeys(tags):
            html = Markup("<{0}>{1}</{0}>").format(tag, html)
        parts.append(html)
    return Markup().join(parts)
