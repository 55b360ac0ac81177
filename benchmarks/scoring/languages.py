"""Telling languages apart: python -m benchmarks.scoring.languages [LOCALE_FOLDER]

The labelled sets are all in English, so this reads the messages of installed programs, which
people have translated. They are shorter and more technical than most answers.
"""

import argparse
import gettext
import re
from pathlib import Path

from benchmarks.scoring.tables import print_table
from monitor.scoring.text.language import is_foreign

LOCALES = Path("/usr/share/locale")
_LANGUAGES = {"de": "German", "es": "Spanish", "fr": "French", "hi": "Hindi"}
_LENGTHS = ((1, 3), (4, 7), (8, 15), (16, 999))
_MARKUP = re.compile(r"[%<>{}\[\]=_|\t]|--")


def _sentences(folder: Path) -> dict[str, str]:
    """English sentences, each with its translation."""
    found = {}
    for path in sorted(folder.glob("LC_MESSAGES/*.mo")):
        try:
            with path.open("rb") as file:
                catalog = gettext.GNUTranslations(file)._catalog  # It has no public listing.
        except UnicodeDecodeError:  # gettext reads every header as UTF-8.
            continue
        for english, translated in catalog.items():
            is_sentence = isinstance(english, str) and english.strip().endswith(".")
            if is_sentence and translated != english and not _MARKUP.search(english + translated):
                found[english] = translated
    return found


def _line(title: str, texts: set[str]) -> list[str]:
    cells = []
    for least, most in _LENGTHS:
        flags = [is_foreign(text) for text in texts if least <= len(text.split()) <= most]
        cells.append(f"{sum(flags) / len(flags):.1%} of {len(flags):,}" if flags else "none")
    return [title, *cells]


def report(locales: Path = LOCALES) -> None:
    sentences = {name: _sentences(locales / code) for code, name in _LANGUAGES.items()}
    lines = [_line(name, set(found.values())) for name, found in sentences.items()]
    lines.append(_line("English", {text for found in sentences.values() for text in found}))
    lengths = [f"{a} to {b} words" if b < 999 else f"{a} or more" for a, b in _LENGTHS]
    print_table("Taken for another language than English, with no question", ["", *lengths], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locales", type=Path, nargs="?", default=LOCALES)
    report(parser.parse_args().locales)
