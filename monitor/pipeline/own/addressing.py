"""Finding the answer that an OTLP evaluation is about. Its sender may be a service of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from monitor.events.schema import Event, ScoreEvent
from monitor.store.database import Connection
from monitor.store.events.own_scores import known_answers, services_of_waiting
from monitor.store.events.traffic import known_services, recent_requests


def address_evaluations(connection: Connection, events: list[Event], now: float) -> list[Event]:
    """The events, with each evaluation under the service and id of its answer, if that is known."""
    unsure = [event for event in events if isinstance(event, ScoreEvent) and event.possible_ids]
    if not unsure:
        return events
    ids = {event_id for event in unsure for event_id in event.possible_ids}
    senders = {event.service for event in unsure}
    serves = cache(lambda service: any(recent_requests(connection, service, now)))
    services = senders if all(map(serves, senders)) else senders | {*known_services(connection)}
    owners: dict[str, list[str]] = {}
    for service, event_id in sorted(known_answers(connection, services, ids)):
        owners.setdefault(event_id, []).append(service)
    waiting = services_of_waiting(connection, ids - owners.keys())

    def addressed(event: ScoreEvent) -> ScoreEvent:
        for event_id in event.possible_ids:
            found: Sequence[str] = owners.get(event_id, ())
            if event.service in found:
                return replace(event, id=event_id)
            if found and not serves(event.service):
                return replace(event, id=event_id, service=found[0])
        if event.id in waiting and not serves(event.service):
            return replace(event, service=waiting[event.id])
        return event

    return [addressed(one) if isinstance(one, ScoreEvent) else one for one in events]
