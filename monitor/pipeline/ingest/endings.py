"""Counting cut-off and empty answers among all traffic, and handing them to drift."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress

from monitor.durations import MINUTE
from monitor.events.joining import ExchangeUpdate, Joined
from monitor.events.sampling import sample_point
from monitor.events.schema import Event, Exchange
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.endings import WHOLE, judge_ending
from monitor.signals.sign_offs import NEIGHBOURS, SignOffs, open_end
from monitor.signals.values import ending_values
from monitor.stats.weighted_means import WeightedMean
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events.endings import latest_open_ends, queue_endings
from monitor.store.events.summaries import Means, add_minutes, new_means
from monitor.store.events.traffic import hour_of, recent_requests

# Drift tests every answer up to this many an hour, and a random share of a busier service's.
TESTED_AN_HOUR = 18_000


def judge_endings(events: Iterable[Event], settings: PipelineSettings) -> None:
    """Note how each answer ends, before its text is redacted or dropped."""
    ignored = cache(lambda service: settings.for_service(service).ignored_sentences())
    for event in events:
        if isinstance(event, Exchange) and not event.ending.is_known:
            event.ending = judge_ending(event.content.answer, event.finish, ignored(event.service))


def excuse_sign_offs(connection: Connection, events: Iterable[Exchange]) -> dict[Key, str]:
    """Count as whole the answers whose open end recurs. Gives the keys of all open ends."""
    by_service: dict[str, list[tuple[Exchange, str]]] = defaultdict(list)
    for event in events:
        if key := open_end(event.content.answer, event.finish, event.ending):
            by_service[event.service].append((event, key))
    for service, own in by_service.items():
        sign_offs = SignOffs(latest_open_ends(connection, service, NEIGHBOURS))
        for event, _ in compress(own, sign_offs.find([key for _, key in own])):
            event.ending = WHOLE
    return {(one.service, one.id): key for own in by_service.values() for one, key in own}


def judged_answers(updates: Iterable[ExchangeUpdate]) -> list[Joined]:
    """The exchanges that these updates complete with an answer. A failed request has none."""
    completed = (update.exchange for update in updates if update.completes)
    return [one for one in completed if one.ending.is_known and not one.failed]


def ending_means(answers: Iterable[Joined]) -> Means:
    means = new_means()
    for ending, count in Counter([answer.ending for answer in answers]).items():
        for name, value in ending_values(ending._asdict()).items():
            means[name].merge(WeightedMean(count, count, count, value * count, value * count))
    return means


def record_endings(
    connection: Connection,
    events: Sequence[Exchange],
    updates: Sequence[ExchangeUpdate],
    open_ends: Mapping[Key, str],
    service_labels: Mapping[str, str],
    settings: PipelineSettings,
    now: float,
) -> None:
    """Add the answers to the charts' sums and to drift's queue. Call it before `add_traffic`."""
    minutes: dict[tuple[str, int], list[Joined]] = defaultdict(list)
    for answer in judged_answers(updates):
        if service_labels[answer.service] == answer.service:  # Not past `max_services`.
            minutes[answer.service, int(min(answer.event_time, now) // MINUTE)].append(answer)
    hours: dict[tuple[str, int], list[Joined]] = defaultdict(list)
    for update in updates:  # A canary's error rate needs those without an answer too.
        one = update.exchange
        has_ended = update.fails or (update.completes and not one.failed)
        if has_ended and service_labels[one.service] == one.service:
            hours[one.service, hour_of(min(one.event_time, now))].append(one)
    tested = []
    for (service, hour), answers in hours.items():
        last_hour, this_hour = recent_requests(connection, service, hour)
        share = TESTED_AN_HOUR / max(last_hour, this_hour + len(answers))
        tested += [one for one in answers if share >= 1 or sample_point(service, one.id) < share]
    # A question that came in an earlier batch is not known, so that answer counts as a new one.
    queries = {(one.service, one.id): one.content.query for one in events if one.content.query}
    queue_endings(connection, tested, queries, open_ends, now - settings.backfill_after, now)
    add_minutes(connection, {key: ending_means(answers) for key, answers in minutes.items()})
