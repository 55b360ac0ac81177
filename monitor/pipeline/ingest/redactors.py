"""Choosing what is redacted, by the service that a text belongs to."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from monitor.events.redaction import Redactor
from monitor.pipeline.settings import StoreSettings

_STRING_OR_NUMBER = rb'("(?:[^"\\]|\\.){1,2000}+"|-?\d{1,200}+)'


class Redactors:
    """Each service's redactor. Services with the same rules share one."""

    def __init__(self, settings: StoreSettings) -> None:
        self._settings = settings
        self._general = Redactor.create(settings.redact, settings.redact_patterns)
        self._own: dict[str, Redactor] = {}
        for service in settings.services:
            own = settings.for_service(service)
            redactor = Redactor.create(own.redact, own.redact_patterns)
            if redactor != self._general:
                self._own[service] = redactor
        self.strictest = self.of_all([None, *self._own])
        key = re.escape(settings.mapping.get("service", "service").rpartition(".")[2])
        self._named = re.compile(
            rb'"(?:service|%b)"\s*+:\s*+%b' % (key.encode(), _STRING_OR_NUMBER)
        )

    def of(self, service: str | None) -> Redactor:
        return self._own.get(service or "", self._general)

    def of_all(self, services: Iterable[str | None]) -> Redactor:
        """A redactor for whatever any of these services has redacted."""
        first, *others = map(self.of, services)
        if all(other is first for other in others):
            return first
        custom = dict(first.custom)
        for other in others:
            for kind, pattern in other.custom.items():
                if pattern not in custom.values():
                    custom[f"{kind}_{len(custom)}" if kind in custom else kind] = pattern
        return Redactor(first.built_in or any(other.built_in for other in others), custom)

    def of_payload(self, payload: bytes) -> Redactor | None:
        """The redactor for a record that could not be read, or None if its text may not be kept.

        A record that names no service could be anyone's, and falls under every service's rules.
        """
        settings = self._settings
        named = self._services_in(payload) if settings.services else []
        owners: list[str | None] = [*named] or [None, *settings.services]
        if not all(settings.for_service(service).keep_text for service in owners):
            return None
        return self.of_all(named) if named else self.strictest

    def _services_in(self, payload: bytes) -> list[str]:
        # The record need not be JSON, so the name is found by its looks.
        names = set()
        for value in set(self._named.findall(payload)):
            with suppress(ValueError):
                names.add(str(json.loads(value)).strip())
        return sorted(names - {""})
