"""Finding card numbers and IBANs. Both have check digits, which tell them from other numbers."""

import re
from collections.abc import Iterator
from functools import cache

from stdnum import luhn, numdb
from stdnum.iso7064 import mod_97_10

from monitor.events.redaction.findings import Finding, digits_of

# The issuers' ranges. They leave out years, and so timestamps.
_CARD_START = re.compile(r"(?<!\w)(?<!\d\.)(?=[3-6]\d{3}|2[2-7]\d\d|8[126]\d\d|9792)", re.ASCII)
# A security code or an expiry date may follow, so each grouping is tried in turn.
_CARD_GROUPINGS = [
    re.compile(grouping + r"(?!\w|\.\d)", re.ASCII)
    for grouping in (
        r"[2-6]\d{12,18}|\d{16}",
        r"\d{4}( ?[-.] ?| {1,2})\d{4}\1\d{4}\1\d{4}",
        r"[456]\d{3}([ .-])\d{4}\1\d{4}\1\d{4}\1\d{1,3}",
        r"3\d{3}([ .-])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{2,3})",  # Amex and Diners Club.
        r"4\d{3}([ -])(?:\d{4}\1\d{4}\1\d|\d{3}\1\d{3}\1\d{3})",  # Visa's 13 digits.
        r"\d{8}[ -]\d{8}|\d{6}[ -]\d{10}|6\d{5}[ -]\d{13}",
    )
]
_IBAN_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))(?:[A-Z]{2}|[a-z]{2}) ?[0-9]{2}")
_IBAN_CHARACTERS = {"n": "[0-9]", "a": "[A-Za-z]", "c": "[A-Za-z0-9]"}
_IBAN_SEPARATORS = re.compile("[ .-]")
# The most characters before an IBAN's first long run of digits.
_IBAN_LEAD = 32


def find_cards(text: str, start: int, end: int) -> Iterator[Finding]:
    """The card numbers in this run of digits and separators."""
    for first in _CARD_START.finditer(text, start, end):
        for grouping in _CARD_GROUPINGS:
            card = grouping.match(text, first.start())
            if card and luhn.is_valid(digits := digits_of(card[0])):
                yield card.start(), card.end(), "CARD", digits
                break


def find_ibans(text: str, start: int) -> Iterator[Finding]:
    """The IBANs that lead up to the run of digits that starts here."""
    for head in _IBAN_START.finditer(text, max(0, start - _IBAN_LEAD), start + 2):
        account = _account_pattern(head[0][:2].upper())
        if rest := account and account.match(text, head.end()):
            iban = _IBAN_SEPARATORS.sub("", head[0] + rest[0]).upper()
            if mod_97_10.is_valid(iban[4:] + iban[:4]):
                yield head.start(), rest.end(), "IBAN", iban


@cache
def _account_pattern(country: str) -> re.Pattern[str] | None:
    """What follows the check digits in this country, by SWIFT's registry: `8!n10!n` in Germany."""
    layout = numdb.get("iban").info(country)[0][1].get("bban", "")
    parts = [
        f"(?:[ .-]?{_IBAN_CHARACTERS[kind]}){{{length}}}"
        for length, kind in re.findall(r"(\d+)!([nac])", layout)
    ]
    return re.compile("".join(parts) + "(?![A-Za-z0-9])") if parts else None
