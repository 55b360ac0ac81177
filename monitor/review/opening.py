"""Opening a store for a command that reads it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from monitor.pipeline.settings import PipelineSettings
from monitor.review import NotFoundError
from monitor.store.database import Database
from monitor.store.events.traffic import known_services


@contextmanager
def open_store(settings: PipelineSettings, service: str | None) -> Iterator[Database]:
    """Open the store. A mistyped `service` is an error, not an empty result."""
    with closing(Database.open_existing(settings.store.get_secret_value())) as database:
        known = database.read_now(known_services)
        if service is not None and service not in known and len(known) < settings.max_services:
            names = ", ".join(map(repr, known[:20])) or "none"
            names += f" and {len(known) - 20:,} more" if len(known) > 20 else ""
            raise NotFoundError(f"The store has no service {service!r}. It has {names}.")
        yield database
