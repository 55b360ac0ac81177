"""Finding the answer that an OTLP evaluation is about. Its sender may be a service of its own."""

from dataclasses import replace
from functools import cache

from monitor.access.grants import covers, only
from monitor.access.tokens import TokenSettings
from monitor.events.schema import Event, ScoreEvent
from monitor.events.traces.spans import trace_id_of
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events.own_scores import known_answers
from monitor.store.events.spans import services_of_waiting
from monitor.store.events.traffic import known_services, recent_requests


def address_evaluations(
    connection: Connection, events: list[Event], settings: TokenSettings, now: float
) -> list[Event]:
    """The events, with each evaluation under the service and id of its answer, if that is known."""
    unsure = [event for event in events if isinstance(event, ScoreEvent) and event.possible_ids]
    if not unsure:
        return events
    ids = {event_id for event in unsure for event_id in event.possible_ids}
    senders = {event.service for event in unsure}
    serves = cache(lambda service: any(recent_requests(connection, service, now)))
    services = senders if all(map(serves, senders)) else senders | {*known_services(connection)}
    owners: dict[str, list[str]] = {}
    has_come = known_answers(connection, services, ids)
    for service, event_id in sorted(has_come):
        owners.setdefault(event_id, []).append(service)
    limited = frozenset[str]().union(*settings.sending_scopes)
    waiting: dict[str, list[str]] = {}
    for key, service in sorted(services_of_waiting(connection, ids, bool(limited)).items()):
        waiting.setdefault(trace_id_of(key), []).append(service)

    def doubt(key: Key, sender: str) -> tuple[bool, ...]:
        # A mere score proves little, and the holder of a limited token may have copied the id.
        return () if key[0] == sender else (not has_come.get(key, True), key[0] in limited)

    def addressed(event: ScoreEvent) -> ScoreEvent:
        sender = event.service
        keys: list[Key] = []
        for event_id in event.possible_ids:
            found = owners.get(event_id, [])
            keys += [(service, event_id) for service in ([sender] if sender in found else found)]
        keys += [(service, event.id) for service in waiting.get(event.id, ()) if service != sender]
        scope = only(sender) if serves(sender) else event.scope
        if not (keys := [key for key in keys if covers(scope, key[0])]):
            return event
        service, event_id = min(keys, key=lambda key: doubt(key, sender))
        return replace(event, service=service, id=event_id)

    return [addressed(one) if isinstance(one, ScoreEvent) else one for one in events]
