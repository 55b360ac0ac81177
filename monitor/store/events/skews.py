"""The services whose latest events all came as backfill, or from the future."""

from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass

import sqlalchemy as sa

from monitor.durations import HOUR, MINUTE
from monitor.store.dialects import insert_rows
from monitor.store.schema.upkeep_tables import skews

_MIN_EVENTS = 3  # One late event is a retry.
_SHOWN_FOR = HOUR
_CATCHING_UP_FOR = 10 * MINUTE


@dataclass(frozen=True)
class Skew:
    """An unbroken run of such events."""

    count: int
    seen_at: float
    age: float  # Of the newest, when it arrived. Negative if it was ahead of our clock.
    lowest_age: float
    gained_at: float | None = None  # When the events last came clearly nearer to the present.

    def is_current(self, now: float) -> bool:
        return self.count >= _MIN_EVENTS and self.seen_at > now - _SHOWN_FOR

    def is_catching_up(self, now: float) -> bool:
        """A replay or a backlog gains on the present. A wrong clock never does."""
        return self.gained_at is not None and self.gained_at > now - _CATCHING_UP_FOR


def load_skews(connection: sa.Connection) -> dict[str, Skew]:
    return {service: Skew(*values) for service, *values in connection.execute(skews.select())}


def current_skews(connection: sa.Connection, now: float) -> dict[str, Skew]:
    return {name: skew for name, skew in load_skews(connection).items() if skew.is_current(now)}


def save_skews(
    connection: sa.Connection, changed: Mapping[str, Skew], ended: Collection[str]
) -> None:
    rows = [(service, *astuple(skew)) for service, skew in changed.items()]
    insert_rows(connection, skews, rows, overwrite=True)
    connection.execute(skews.delete().where(skews.c.service.in_(ended)))
