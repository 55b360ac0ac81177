"""Putting placeholders where the rules find something."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

from monitor.events.redaction.credentials import repeats_of_secrets
from monitor.events.redaction.custom import WITHHELD, CustomRule
from monitor.events.redaction.findings import Finding, find_matches
from monitor.events.redaction.rules import find_sensitive
from monitor.events.schema import Content, Context, Turn

# Retrieval gives the same passages again and again. These are the hashes of those that had nothing
# to redact. Python keys its hash of a text at random, so nobody can make two collide.
_harmless_passages: set[int] = set()
_REMEMBERED_PASSAGES = 100_000


@dataclass(frozen=True)
class Redactor:
    built_in: bool
    custom: Mapping[str, CustomRule]

    @classmethod
    def create(cls, built_in: bool, patterns: Mapping[str, str]) -> "Redactor":
        rules = {name.upper(): CustomRule.create(text) for name, text in patterns.items()}
        return cls(built_in, rules)

    def redact_content(self, content: Content, scope: str) -> Content:
        # Most exchanges have nothing to redact, and one pass over all their text shows it.
        found = _find_in_content(content) if self.built_in else []
        if not self.custom and not found:
            return content
        redact = partial(self.redact, scope=scope, secrets=repeats_of_secrets(found))
        return Content(
            content.query and redact(content.query),
            content.answer and redact(content.answer),
            tuple(
                Context(redact(context.text), context.id and redact(context.id), context.score)
                for context in content.contexts
            ),
            tuple(Turn(turn.role, redact(turn.text)) for turn in content.history),
        )

    def redact(self, text: str, scope: str, secrets: re.Pattern[str] | None = None) -> str:
        """Put placeholders in the text. In one scope equal values get equal ones, keeping scores.

        The tag is a hash, not a counter, because the halves of an exchange may reach different
        replicas. Its 16 bits are too few to recover a value, and differ from scope to scope.
        """
        spans: list[Finding] = []
        for kind, rule in self.custom.items():
            if (found := rule.find(kind, text)) is None:
                return WITHHELD
            spans += found
        if self.built_in:
            spans += find_sensitive(text)
        if secrets:
            spans += find_matches(secrets, "SECRET", text)
        if not spans:
            return text
        pieces, done = [], 0
        for start, end, kind, value in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= done:
                tag = blake2b(f"{scope}\0{value}".encode(), digest_size=2).hexdigest()
                pieces += [text[done:start], f"[{kind}_{tag}]"]
            done = max(done, end)
        return "".join(pieces) + text[done:]


def _find_in_content(content: Content) -> list[Finding]:
    parts, unknown = [content.query, content.answer], []
    for turn in content.history:
        parts.append(turn.text)
    for context in content.contexts:
        if (key := hash((context.text, context.id))) not in _harmless_passages:
            parts += (context.text, context.id)
            unknown.append(key)
    found = find_sensitive("\n".join(filter(None, parts)))
    if unknown and not found:
        if len(_harmless_passages) > _REMEMBERED_PASSAGES:
            _harmless_passages.clear()
        _harmless_passages.update(unknown)
    return found
