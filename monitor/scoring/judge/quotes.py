"""Finding the place of a model's quotation in the text that it quotes."""

import re

from monitor.scoring.text.sentences import Span

_SAME_MARKS = str.maketrans("‘’“”–—‑", "''\"\"---")


def find_quote(quote: str, text: str, start: int = 0, end: int | None = None) -> Span | None:
    """Whole words only. White space and the style of quotation marks and dashes may differ."""
    words = quote.translate(_SAME_MARKS).split()
    if not words:
        return None
    pattern = r"\s+".join(map(re.escape, words))
    # Without these, "7 days" would be found in "17 days" and "1.7 days".
    if words[0][0].isascii() and words[0][0].isalnum():
        pattern = rf"(?<![0-9A-Za-z])(?!(?<=\d[.,])\d){pattern}"
    if words[-1][-1].isascii() and words[-1][-1].isalnum():
        pattern = rf"{pattern}(?![0-9A-Za-z])(?!(?<=\d)[.,]\d)"
    found = re.search(pattern, text[start:end].translate(_SAME_MARKS))
    return (start + found.start(), start + found.end()) if found else None
