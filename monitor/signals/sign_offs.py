"""Telling a sign-off that lacks its full stop from a cut.

A cut falls anywhere, so its last words differ from answer to answer. A slogan's do not.
"""

import re
import zlib
from collections.abc import Iterable, Sequence

from monitor.events.finish_reasons import Finish
from monitor.events.schema import Ending
from monitor.scoring.answers.visible.page import visible
from monitor.scoring.text.cut_off import stops_early
from monitor.scoring.text.sentences import split_sentences
from monitor.signals.endings import WHOLE, judge_ending
from monitor.signals.ignoring import IgnoredSentences

NEIGHBOURS = 30  # An open end is compared with this many before it, and as many after.

_LOOKED_AT = 600  # Characters from the end.
_WORD = re.compile(r"[^\W\d_]+")


def open_end(answer: str | None, finish: Finish | None, ending: Ending) -> str | None:
    """A key for the last sentence, if that alone makes the answer look cut off.

    It is a hash of the sentence's words, and one of the text before it.
    """
    if not (answer and ending.truncated) or finish == "cut":
        return None
    text = visible(answer).text.rstrip().encode(errors="replace").decode()
    offset = max(0, len(text) - _LOOKED_AT)
    start = offset + max((start for start, _ in split_sentences(text[offset:])), default=0)
    before, last = text[:start], text[start:]
    # Words that ask for more are a cut however often they come, as at a wrong stop sequence.
    if stops_early(" ".join(last.split()[-2:])) or any(judge_ending(before)):
        return None
    words = " ".join(_WORD.findall(last.casefold()))
    return f"{_checksum(words)}-{_checksum(before)}" if words else None


class SignOffs:
    """Remembers one service's latest open ends."""

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        self._keys = list(earlier)

    def find(self, keys: Sequence[str | None]) -> list[bool]:
        """For each of the next answers, whether another answer nearby has the same open end."""
        known, found = [*self._keys, *filter(None, keys)], []
        words, place = [key[:8] for key in known], len(self._keys)
        for key in keys:
            near = slice(max(0, place - NEIGHBOURS), place + NEIGHBOURS + 1)
            # One answer that is given again proves nothing.
            found.append(key is not None and words[near].count(key[:8]) > known[near].count(key))
            place += key is not None
        self._keys = known[-NEIGHBOURS:]
        return found


def judge_together(
    answers: Sequence[tuple[str | None, Finish | None]],
    sign_offs: SignOffs,
    ignored: IgnoredSentences | None = None,
) -> list[Ending]:
    """How each of a file's next answers ends."""
    endings = [judge_ending(*answer, ignored) for answer in answers]
    keys = [open_end(*answer, ending) for answer, ending in zip(answers, endings, strict=True)]
    pairs = zip(endings, sign_offs.find(keys), strict=True)
    return [WHOLE if is_signed_off else ending for ending, is_signed_off in pairs]


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
