"""Settings that differ by service."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, PrivateAttr


class ByServiceSettings(BaseModel):
    services: dict[str, dict[str, Any]] = Field(
        default={},
        description="Settings that differ for one service, under its name. A map is merged with "
        "the general one, and any other value replaces it.",
    )

    _by_service: dict[str, Any] = PrivateAttr(default_factory=dict)

    def for_service(self, service: str | None) -> Self:
        """The settings that apply to a service. Quick enough to call for each event."""
        if service is None or service not in self.services:
            return self
        if service not in self._by_service:
            self._by_service[service] = self._overridden(self.services[service])
        overridden: Self = self._by_service[service]
        return overridden

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        copy._by_service = {}
        return copy

    def _overridden(self, overrides: Mapping[str, Any]) -> Self:
        # Only what was set is handed on, since a margin left at its default means something else.
        values = {name: getattr(self, name) for name in self.model_fields_set - {"services"}}
        for name, value in overrides.items():
            is_map = isinstance(values.get(name), dict) and isinstance(value, dict)
            values[name] = values[name] | value if is_map else value
        return self.model_validate(values)
