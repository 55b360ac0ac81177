"""Turns a sentence into terms that can be compared across wordings."""

import re
import threading
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import Stemmer

from monitor.scoring.text.quantities import TRIGGERS, Kind, Term, read_quantity
from monitor.scoring.text.vocabulary import (
    CONTRASTS,
    MONTHS,
    NEGATORS,
    STOP_WORDS,
    WEEKDAYS,
    words,
)

PLACEHOLDER = r"\[[A-Z]{2,20}(?:_[A-Z]{2,20})*_[0-9a-fA-F]{1,8}\]"  # What redaction leaves.

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"  # Vowel signs are not \w.
_TOKEN = re.compile(
    rf"(?P<code>{PLACEHOLDER}|https?://[^\s)\]>\"]*[\w/]|[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+"
    r"|\d+(?:\.\d+){2,}(?<!\.\d{4})|(?:[A-Z]\.){2,})"
    rf"|[\u3040-\u30ff\u4e00-\u9fff]|{_LETTER}{{1,60}}(?:['’][a-zA-Z]{{1,2}}\b)?|[$€£¥₹,;:()—]"
)
_RANGE = re.compile(r"\s*(?:[-–—]|to|through|thru|until)\s*", re.IGNORECASE)
_LIST_GOES_ON = re.compile(r",(?:[ \w'-]{1,30},){0,6}(?: [\w'-]+){0,3} n?or\b")
_NOT_NEGATING = re.compile(r" (?:only|just|matter|doubt|(?:more|less|later|fewer) than)\b|\. ?\d")
_EVERY_DAY = re.compile(
    r"\b(?:every ?day(?: of the week)?|daily|(?:seven|7) days (?:a|per) week)\b", re.IGNORECASE
)
_SPEAKS_OF_DAYS = re.compile(r"day|aily|eekend|Mon|Tue|Wed|Thu|Fri|Sat")
_SHORT_NAMES = {name[:size]: name for name in WEEKDAYS + MONTHS for size in (3, 4, 5)}
_DAY_GROUPS = {"weekday": WEEKDAYS[:5], "weekend": WEEKDAYS[5:]}
_ABBREVIATIONS = words(
    "mon tue tues wed thu thur thurs fri sat sun jan feb mar apr jun jul aug sep sept oct nov dec"
)
_IRREGULAR = {
    form: forms.split()[0]
    for forms in (
        *("buy bought", "sell sold", "pay paid", "send sent", "win won", "lose lost", "say said"),
        *("take took taken", "give gave given", "make made", "find found", "hold held", "go went"),
        *("rise rose risen", "fall fell fallen", "grow grew grown", "write wrote written"),
        *("begin began begun", "build built", "keep kept", "lead led", "tell told", "run ran"),
        *("child children", "man men", "woman women", "die died death", "come came", "get got"),
        *("choose chose chosen", "spend spent", "bring brought", "see saw seen", "meet met"),
    )
    for form in forms.split()[1:]
}
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


@dataclass(slots=True)
class Reading:
    terms: list[Term]
    sequence: list[str]  # The keys of all words in order, stop words included.
    denied: list[str]  # For each negation, the key of the term that it bears on.
    days: dict[str, int]  # The weekdays that it covers, as "Monday to Friday" does, and where.


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    if not word.isascii():
        word = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not 0x300 <= ord(c) < 0x370
        )
    if len(word) > 5:  # British spellings.
        word = re.sub(r"(?<=\w{3})our(?=s?$|ed$|ite|able)", "or", word)
        word = re.sub(r"(?<=\w{3})is(?=e[sd]?$|ing$|ation)", "iz", re.sub(r"tre(s?)$", "ter", word))
    with _stemmer_lock:
        return str(_stemmer.stemWord(_IRREGULAR.get(word, word)))


def read(text: str) -> Reading:
    reading = Reading([], [], [], {})
    terms, sequence = reading.terms, reading.sequence
    clause = position = 0
    negated = awaiting = False
    while match := _TOKEN.search(text, position):
        start, position = match.span()
        token = match[0]
        word = token.lower()
        if word in ",;:()—" or word in CONTRASTS:
            if word != "," or not (negated and _LIST_GOES_ON.match(text, start)):
                negated = awaiting = False
            clause += word not in ",:()"
            continue

        found: list[Term] = []
        if match.lastgroup:
            key = word.replace(".", "") if word.endswith(".") else word.rstrip("/")
            found = [Term(key, key, Kind.NAME, start, position)]
        elif word in TRIGGERS or not word[0].isalpha():
            found = read_quantity(text, start, word)
        if found:
            position = found[-1].end
        else:
            if "'" in word or "’" in word:
                word = "not" if word.endswith(("n't", "n’t")) else re.split("['’]", word)[0]
            if word in NEGATORS and not _NOT_NEGATING.match(text, position):
                negated = awaiting = True
                if word == "unavailable":
                    found = [Term(stem("available"), "available", Kind.WORD, start, position)]
            elif (word not in STOP_WORDS or _is_name_too(token, start)) and word[0].isalnum():
                found = [_word(token, word, start, position, first=not sequence)]
            if not found:
                sequence.append(word)
        for term in found:
            term.negated, term.clause = negated, clause
            if awaiting:
                reading.denied.append(term.key)
                awaiting = False
            terms.append(term)
            sequence.append(term.key)
    if _SPEAKS_OF_DAYS.search(text):
        reading.days = _days_covered(text, terms)
    return reading


def _is_name_too(token: str, start: int) -> bool:
    return token in ("US", "IT", "WHO") or (token == "May" and start > 0)


def _word(token: str, word: str, start: int, end: int, first: bool) -> Term:
    if word in _ABBREVIATIONS and token[0].isupper():
        word = _SHORT_NAMES[word]
    if word.isalpha():
        is_name = token[0].isupper() and (not first or token[1:2].isupper())
    else:
        is_name = word.isascii()  # It holds digits, so it is a code.
    return Term(stem(word), word, Kind.NAME if is_name else Kind.WORD, start, end)


def _days_covered(text: str, terms: list[Term]) -> dict[str, int]:
    days: dict[str, int] = {}
    if every := _EVERY_DAY.search(text):
        days = dict.fromkeys(WEEKDAYS, every.start())
        for term in terms:
            term.loose |= every.start() <= term.start < every.end()
    previous = None
    for term in terms:
        days |= dict.fromkeys(_DAY_GROUPS.get(term.key, ()), term.start)
        if term.key in WEEKDAYS:
            if previous and _RANGE.fullmatch(text, previous.end, term.start):
                first, last = WEEKDAYS.index(previous.key), WEEKDAYS.index(term.key)
                for step in range((last - first) % 7):
                    days[WEEKDAYS[(first + step) % 7]] = previous.start
            days[term.key] = term.start
            previous = term
    return days
