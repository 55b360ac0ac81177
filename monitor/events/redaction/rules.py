"""All the built-in rules, run on a text as it stands and behind its escapes."""

import re
import string
from collections.abc import Iterator

from monitor.events.redaction.accounts import find_cards, find_ibans
from monitor.events.redaction.credentials import find_credentials
from monitor.events.redaction.escapes import BACKSLASHES, ENTITIES, PERCENTS
from monitor.events.redaction.findings import Finding
from monitor.events.redaction.phones import DATE, find_phones

# Chinese, Japanese and Thai put no space around a value, so their letters are never part of one.
_LETTER = r"A-Za-z\u00c0-\u058f\u1e00-\u1fff"
_DOMAIN = re.compile(rf"@(?:[{_LETTER}0-9_-]{{1,63}}\.){{1,8}}[{_LETTER}]{{2,24}}")
_MAILBOX = re.compile(rf"[{_LETTER}0-9_][{_LETTER}0-9_.%+'-]{{0,63}}\Z")
# Language models set numbers with no-break spaces and hyphens, and East Asian keyboards wide.
_PLAIN_FORMS = list(
    zip(
        "\u00a0\u2009\u202f\u2010\u2011\u2012\u2013\u2212０１２３４５６７８９－＋＠：",
        "   -----0123456789-+@:",
        strict=True,
    )
)
# With all digits as 0 their pattern starts with one fixed byte, which is far quicker to look for.
_FOLDED = bytes.maketrans(
    (string.ascii_uppercase + string.digits).encode(), (string.ascii_lowercase + "0" * 10).encode()
)
_DIGIT_RUN = re.compile(rb"0(?:[ ()./+-]{0,3}+0){6,}+")
# Most long runs of digits in real text are dates, spans of years and decimals.
_HARMLESS = re.compile(
    rf"(?<!\+)(?:{DATE}(?: \d\d?)?|(?:1[89]|20)\d\d ?- ?(?:19|20)\d\d|(?:0|[1-9]\d{{0,2}})\.\d+)"
)
_SHORTEST_CARD = 13


def find_sensitive(text: str) -> list[Finding]:
    if "\\" in text and (found := BACKSLASHES.find_behind(text, _also_in_markup)) is not None:
        return found
    return _also_in_markup(text)


def _also_in_markup(text: str) -> list[Finding]:
    # As it stands too: a password's own %26 must not be taken for its end.
    found = _in_plain_text(text)
    if "%" in text:
        found += PERCENTS.find_behind(text, _in_plain_text) or ()
    if "&" in text:
        found += ENTITIES.find_behind(text, _in_plain_text) or ()
    return found


def _in_plain_text(text: str) -> list[Finding]:
    if not text.isascii():
        for special, plain in _PLAIN_FORMS:
            if special in text:
                text = text.replace(special, plain)
    folded = text.encode("ascii", "replace").translate(_FOLDED)  # One byte for each character.
    found = find_credentials(text, folded)
    if "@" in text:
        found += _find_emails(text)
    for run in _DIGIT_RUN.finditer(folded):
        start, end = run.span()
        if _HARMLESS.fullmatch(text, start, end):
            continue
        found += find_ibans(text, start)
        if end - start >= _SHORTEST_CARD:
            found += find_cards(text, start, end)
        found += find_phones(text, start, end)
    return found


def _find_emails(text: str) -> Iterator[Finding]:
    for domain in _DOMAIN.finditer(text):
        if mailbox := _MAILBOX.search(text, max(0, domain.start() - 64), domain.start()):
            address = text[mailbox.start() : domain.end()]
            yield mailbox.start(), domain.end(), "EMAIL", address.lower()
