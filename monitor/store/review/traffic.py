"""Requests, latency and votes over time."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from monitor.durations import HOUR
from monitor.events.schema import UNRATED
from monitor.store.events.traffic import OVERFLOW, hour_of
from monitor.store.schema.tables import Keep, exchanges, traffic, votes
from monitor.store.schema.tables import services as service_table

ONE_POINT = 2**40  # A width, in seconds, at which all time is summed into one point.

_LATEST_OF_ALL = 2000
_OVERFLOW = sa.literal(OVERFLOW, sa.Text)
_IS_CHARTED = traffic.c.measure.in_(["up", "down"]) | traffic.c.measure.like("latency:total:%")


def point_start(column: sa.ColumnElement[Any], width: int) -> sa.ColumnElement[int]:
    # A literal, since PostgreSQL cannot tell that two parameters make one expression to group by.
    return column - column % sa.literal_column(str(width))


def first_hour(connection: sa.Connection, service: str, since: float, until: float) -> int | None:
    query = sa.select(sa.func.min(traffic.c.hour)).where(_in_range([service], since, until))
    hour: int | None = connection.scalar(query)
    return hour


def requests_and_errors(
    connection: sa.Connection, services: Collection[str], since: float, until: float
) -> dict[str, Counter[str]]:
    """Both counts in the hours that overlap the range, for the services that have any."""
    query = sa.select(*traffic.c["service", "measure", "count"])
    query = query.where(traffic.c.measure.in_(["requests", "errors"]))
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for service, measure, count in connection.execute(
        query.where(_in_range(services, since, until))
    ):
        found[service][measure] += count
    return found


def latest_failures(
    connection: sa.Connection, service: str, since: float, limit: int
) -> list[bool]:
    """Whether each of the service's latest requests failed.

    It looks among the latest of all services, so that its cost does not grow with the traffic.
    """
    columns, found = exchanges.c, []
    for keep in (Keep.BRIEFLY, Keep.EVALUATED):
        query = sa.select(*columns["service", "received_at", "details"]).filter_by(keep=int(keep))
        query = query.where(columns.received_at >= since).order_by(columns.received_at.desc())
        latest = query.limit(_LATEST_OF_ALL).subquery().c
        own = sa.select(latest.received_at, latest.details).where(latest.service == service)
        rows = connection.execute(own.order_by(latest.received_at.desc()).limit(limit))
        found += [(time, details.get("failed", False)) for time, details in rows]
    return [failed for _, failed in sorted(found, reverse=True)[:limit]]


def summed_traffic(
    connection: sa.Connection, services: Collection[str], since: float, until: float, width: int
) -> dict[str, dict[int, Counter[str]]]:
    """The counts of votes and of total latency, by service, start of point and measure."""
    keys = (traffic.c.service, point_start(traffic.c.hour, width), traffic.c.measure)
    query = sa.select(*keys, sa.func.sum(traffic.c["count"])).group_by(*keys)
    query = query.where(_in_range(services, since, until), _IS_CHARTED)
    found: dict[str, dict[int, Counter[str]]] = {name: defaultdict(Counter) for name in services}
    for service, start, measure, count in connection.execute(query):
        found[service][start][measure] = int(count)
    return found


def received_votes(
    connection: sa.Connection, service: str, since: float, limit: int
) -> list[tuple[float, str]]:
    """The event time and rating of votes that were received since then."""
    query = sa.select(votes.c.event_time, votes.c.rating).where(votes.c.received_at >= since)
    # Naming both values of the flag lets its index find the service.
    query = query.where(votes.c.drift_pending.in_([False, True]), votes.c.service == service)
    query = query.where(votes.c.rating != UNRATED)
    return [(time, rating) for time, rating in connection.execute(query.limit(limit))]


def count_events(connection: sa.Connection, since: float, until: float) -> int:
    """The requests and standing votes of all services, in the hours that overlap the range."""
    query = sa.select(sa.func.sum(traffic.c["count"])).where(
        traffic.c.service.in_(sa.select(service_table.c.service).union(sa.select(_OVERFLOW))),
        traffic.c.hour.between(hour_of(since), int(until)),
        traffic.c.measure.in_(["requests", "up", "down"]),
    )
    return int(connection.scalar(query) or 0)


def exchanges_of_hour(
    connection: sa.Connection, hour: int, period: tuple[float, float]
) -> tuple[int, list[tuple[str, bool, dict[str, float]]]]:
    """Their number, and the service, failure and latencies of each that is outside the period.

    It scans all that were received since the hour began.
    """
    columns = exchanges.c
    is_early = columns.event_time > columns.received_at
    time = sa.case((is_early, columns.received_at), else_=columns.event_time)
    in_hour = [columns.keep.in_([int(keep) for keep in Keep]), columns.received_at >= hour]
    in_hour += [time >= hour, time < hour + HOUR]
    count = connection.scalar(sa.select(sa.func.count()).select_from(exchanges).where(*in_hour))
    outside = sa.select(columns.service, columns.details).where(*in_hour, ~time.between(*period))
    return count or 0, [
        (service, details.get("failed", False), details["latency_ms"])
        for service, details in connection.execute(outside)
    ]


def votes_of_hour(connection: sa.Connection, hour: int) -> list[tuple[str, float, str]]:
    """The service, time and rating of those that stand. It scans all that were received since."""
    query = sa.select(*votes.c["service", "event_time", "rating"]).where(votes.c.rating != UNRATED)
    query = query.where(votes.c.received_at >= hour, votes.c.event_time >= hour)
    rows = connection.execute(query.where(votes.c.event_time < hour + HOUR))
    return [(service, time, rating) for service, time, rating in rows]


def _in_range(services: Collection[str], since: float, until: float) -> sa.ColumnElement[bool]:
    return traffic.c.service.in_(services) & traffic.c.hour.between(hour_of(since), int(until))
