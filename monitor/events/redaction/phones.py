"""Finding phone numbers by their grouping, or by the word before them.

libphonenumber is asked one country at a time and is too slow for all traffic, and nearly any ten
digits are a valid number somewhere. The tests hold these patterns to its examples instead.
"""

import math
import re

from monitor.events.redaction.findings import Finding, digits_of

_START = r"(?<![\w$€£-])(?<!\d\.)"
# An extension that is set apart by a space stays text, since an answer may give it alone.
_END = r"(?:(?:[xX#]|;?ext[.=]?)\d{1,6})?(?!\w|[.-]\d)"
_GAP = r"(?: ?[/-] ?|[ .])"
DATE = r"(?:\d\d?[./-]\d\d?[./-](?:19|20)\d\d|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?)\b"

_INTERNATIONAL = re.compile(
    # Not a signed decimal.
    rf"(?<![\w$€£])(?!\+\d+\.\d{{1,7}}(?![ .-]?\d))(?P<number>"
    rf"(?:\(\+\d{{1,3}}\)|\+ ?\d{{1,3}}|(?<![\d./-])(?<!\d )00 ?[1-9]\d{{0,2}}(?=[ (-]))"
    rf"{_GAP}?(?:\(\d{{1,5}}\){_GAP}?)?\d{{1,12}}"
    rf"(?:{_GAP}(?:\d{{2,10}}|\d(?=[ .-]\d\d))){{0,5}}"
    r"(?:-\d)?"  # A switchboard's -0.
    rf"){_END}",
    re.ASCII,
)
# Groupings that little else has. Not a year with pages, or the end of an amount in threes.
_NATIONAL = re.compile(
    rf"{_START}(?!\((?:19|20)\d\d\)|(?<=\d )0\d\d \d{{3}} \d{{3}}\b)(?P<number>"
    r"(?:[18][ .-]?)?\(\d{2,5}\)[ -]?(?:\d{3,5}[ .-]?\d{3,4}|\d{2,3}([ -])\d\d\2\d\d)"
    r"|(?:1[ .-])?[2-9]\d\d(?:([.-])\d{3}\3|/\d{3}-| \d{3}[ -])\d{4}"  # North America.
    r"|(?<!/)0[1-9]\d{1,3}[ -]\d{3,4}[ -]?\d{3,4}"
    r"|0[1-9](?:[ .-]\d\d){4}"  # France.
    r"|1[3-9]\d([ -])\d{4}\4\d{4}"  # China.
    r"|(?<!\d )(?:[6-9]\d\d \d\d \d\d \d\d|[6-9]\d{4} \d{5})(?! \d)"  # Spain and India.
    r"|8[ -][3-9]\d\d[ -]\d{3}-\d\d-\d\d"  # Russia.
    rf"){_END}",
    re.ASCII,
)
# Most countries dial a 0 first, and group the rest in many ways.
_WITH_TRUNK_PREFIX = re.compile(
    rf"{_START}(?<!\d[ :])(?<!/)(?!{DATE}|\d{{5}}-\d{{4}}\b)(?P<number>"  # Nor a ZIP+4 code.
    rf"(?:\(0[1-9][\d ]{{0,4}}\) ?|0[1-9]\d{{0,4}}{_GAP})\d{{1,9}}(?:[ .-]\d{{2,8}}){{0,4}}"
    rf"){_END}(?![:/]\d)",
    re.ASCII,
)
_ANY_GROUPING = re.compile(
    rf"(?<!\d)(?!{DATE})(?P<number>(?:\((?=[\d -]{{1,6}}\)))?\d{{1,15}}"
    rf"(?:(?:\) ?| ?\(|[ ./+-])\d{{1,10}}){{0,6}}){_END}",
    re.ASCII,
)
_PHONE_LABEL = re.compile(
    r"(?:(?:phone|(?<![a-z])(?:tel|t[eé]l[eé]?fon[eo]?|tél|mobile?|m[oó]vil|cell|celular|handy|fax"
    r"|whatsapp|call|dial|text|ruf))(?:[ _.-]?(?:number|nummer|no|nr|is|ist|me|us|at|on)){0,3}"
    r"|电话|手机号?|電話(?:番号)?|전화|телефон|тел)[\\\"'*.:=#是为は (]{0,8}\Z",
    re.IGNORECASE,
)
_REFERENCE_LABEL = re.compile(
    r"(?<![a-z])(?:order|invoice|tracking|serial|part|ticket|case|ref|reference|sku|isbn|version)"
    r"(?:[ _]?(?:number|no|nr|id|code|#)(?: is)?[\\\"'*.:=# ]{0,8}|\.? )\(?\Z",
    re.IGNORECASE,
)
_LABEL_LENGTH = 36
_MOST_DIGITS = 15  # E.164
_EXTENSION_LENGTH = 14


def find_phones(text: str, start: int, end: int) -> list[Finding]:
    """The phone numbers in this run of digits and separators."""

    def numbers(pattern: re.Pattern[str], fewest: int, most: float) -> list[Finding]:
        matches = pattern.finditer(text, max(0, start - 2), end + _EXTENSION_LENGTH)
        return [
            # The last digits are the same with and without a country code or trunk prefix.
            (match.start(), match.end(), "PHONE", digits[-8:])
            for match in matches
            if match.start() < end and fewest <= len(digits := digits_of(match["number"])) <= most
        ]

    found = numbers(_INTERNATIONAL, 8, math.inf)
    national = numbers(_NATIONAL, 8, _MOST_DIGITS)
    if not found and not national:
        national = numbers(_WITH_TRUNK_PREFIX, 9, 13)
    found += [one for one in national if not _label(_REFERENCE_LABEL, text, one[0])]
    # Where the grouping says how far it goes, a "24/7" after it is left alone.
    if all(one[0] > start for one in found) and _label(_PHONE_LABEL, text, start):
        found += [one for one in numbers(_ANY_GROUPING, 7, _MOST_DIGITS) if one[0] <= start]
    return found


def _label(pattern: re.Pattern[str], text: str, place: int) -> bool:
    return pattern.search(text, max(0, place - _LABEL_LENGTH), place) is not None
