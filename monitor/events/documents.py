"""Telling that two answers drew on the same document, without keeping its id or its text."""

import re
from collections.abc import Iterable
from hashlib import sha256

from monitor.events.schema import Context

KEY_LENGTH = 16
_PREFIX = "sha256:"
_WRITTEN_KEY = re.compile(rf"{_PREFIX}([0-9a-f]{{{KEY_LENGTH}}})")
# Redaction tags the same value differently in each answer.
_REDACTION_TAG = re.compile(r"_[0-9a-f]{4}\]")
_CITATION_NUMBER = re.compile(r"\A\[\d{1,3}\] ")


def document_name(context: Context) -> str | None:
    """The context's id or, without one, a name made from its text. None if it has neither."""
    name = (context.id or "").strip()
    if name and not _REDACTION_TAG.search(name):
        return name
    # Different ids can be redacted to the same one, so the text must tell those apart.
    text = _CITATION_NUMBER.sub("", " ".join(f"{name} {context.text}".split()))
    return written_key(_digest(_REDACTION_TAG.sub("]", text))) if text else None


def document_names(contexts: Iterable[Context]) -> tuple[str, ...]:
    """Each document once, in the order of retrieval."""
    return tuple(dict.fromkeys(filter(None, map(document_name, contexts))))


def document_key(name: str) -> str:
    """The hash by which the store knows a document, from its name or its written key."""
    written = _WRITTEN_KEY.fullmatch(name)
    return written[1] if written else _digest(name)


def written_key(key: str) -> str:
    """A key as people see it. It stands for its document wherever an id may."""
    return _PREFIX + key


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:KEY_LENGTH]
