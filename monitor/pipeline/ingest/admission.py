"""Admitting decoded exchanges: join, sample, redact, store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from monitor.events.bounds.sizes import BATCH_SIZE
from monitor.events.joining import ExchangeUpdate, join, join_content, start
from monitor.events.redaction import Redactor
from monitor.events.schema import Content, Exchange
from monitor.pipeline.canary.sampling import ReleaseSampler
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.ingest.sampler import Sampler
from monitor.pipeline.settings import StoreSettings
from monitor.scoring.results import Outcome
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events import exchanges, queue
from monitor.store.events.exchanges import StoredExchange
from monitor.store.events.texts import delete_texts, load_texts, save_texts, text_sizes
from monitor.store.schema.tables import Keep

_NO_CONTENT = Content()
_EARLIER_TEXT_AT_A_TIME = BATCH_SIZE // 4  # As it is stored. In memory it takes more.


@dataclass(slots=True)
class _Arrival:
    """An exchange to which the batch adds something."""

    stored: StoredExchange
    is_new: bool
    events: list[Exchange]  # Those that bring text: the first, and the one that completes it.
    earlier_text: Content | None = None  # Of a half that is stored already.


def admit(
    connection: Connection,
    events: Sequence[Exchange],
    settings: StoreSettings,
    redactors: Redactors,
    releases: ReleaseSampler,
    now: float,
) -> tuple[list[ExchangeUpdate], list[tuple[str, Outcome]], int]:
    """Store the exchanges, and queue those that are sampled.

    Gives what each event added, the sampled answers that ended at once, and the number queued.
    """
    arrivals, updates = _join(connection, events)
    sampler = Sampler(connection, settings, now)
    for group in _with_earlier_texts(connection, arrivals):
        kept = {
            key: keep
            for key, arrival in group.items()
            if arrival.events
            and (keep := _sample(arrival, sampler, releases, settings)) is not None
        }
        texts = {
            key: (content, keep)
            for key, keep in kept.items()
            if (content := _redact(group[key], redactors.of(key[0]))) != _NO_CONTENT
        }
        _store(connection, group, texts, now)
    queue.enqueue(connection, sampler.rows)
    return updates, sampler.ended, len(sampler.rows) - len(sampler.ended)


def _join(
    connection: Connection, events: Sequence[Exchange]
) -> tuple[dict[Key, _Arrival], list[ExchangeUpdate]]:
    """Join each event to what is known of its exchange, and leave out redeliveries."""
    keys = [(event.service, event.id) for event in events]
    known = exchanges.load_exchanges(connection, set(keys), for_update=True)
    arrivals: dict[Key, _Arrival] = {}
    updates = []
    for key, event in zip(keys, events, strict=True):
        if key not in known:
            updates.append(first := start(event))
            known[key] = StoredExchange(first.exchange)
            arrivals[key] = _Arrival(known[key], True, [event])
        elif update := join(known[key].joined, event):
            updates.append(update)
            arrivals.setdefault(key, _Arrival(known[key], False, []))
            if update.completes:
                arrivals[key].events.append(event)
    return arrivals, updates


def _with_earlier_texts(
    connection: Connection, arrivals: dict[Key, _Arrival]
) -> Iterator[dict[Key, _Arrival]]:
    """The arrivals in groups, each with its stored halves: small responses may join large ones."""
    halves = [key for key, arrival in arrivals.items() if arrival.events and not arrival.is_new]
    if not (sizes := text_sizes(connection, halves)):
        yield arrivals
        return
    groups: list[dict[Key, _Arrival]] = [{}]
    filled = 0
    for key, arrival in arrivals.items():
        if filled > _EARLIER_TEXT_AT_A_TIME:
            groups.append({})
            filled = 0
        groups[-1][key] = arrival
        filled += sizes.get(key, 0)
    for group in groups:
        for key, text in load_texts(connection, group.keys() & sizes.keys()).items():
            group[key].earlier_text = text
        yield group
        for arrival in group.values():
            arrival.earlier_text = None


def _sample(
    arrival: _Arrival, sampler: Sampler, releases: ReleaseSampler, settings: StoreSettings
) -> Keep | None:
    """Decide whether the exchange is scored. Gives how long its text is kept, if at all."""
    stored = arrival.stored
    own = settings.for_service(stored.joined.service)
    if arrival.is_new:
        stored.waiting_inclusion = sampler.draw(arrival.events[0])
    # Only now are the labels known, since either half may bring them.
    raised = releases.count(stored.joined) if stored.joined.is_complete else None
    if raised and _has_text_if_unsampled(arrival, own):
        sampler.draw_again(stored, *raised)
    is_for_scorer = stored.waiting_inclusion is not None
    if is_for_scorer and stored.joined.is_complete:
        parts = [arrival.earlier_text or _NO_CONTENT, *(event.content for event in arrival.events)]
        has_answer = any(part.answer is not None for part in parts)
        is_for_scorer = sampler.queue_or_shed(stored, has_answer)
    if stored.keep is Keep.FOREVER and own.keep_text:
        return Keep.FOREVER
    if is_for_scorer:
        return Keep.EVALUATED
    return Keep.BRIEFLY if own.keeps_unsampled_text else None


def _has_text_if_unsampled(arrival: _Arrival, settings: StoreSettings) -> bool:
    if arrival.is_new:
        return settings.needs_all_text
    return settings.keeps_unsampled_text and arrival.earlier_text is not None


def _redact(arrival: _Arrival, redactor: Redactor) -> Content:
    """The exchange's whole text, redacted. Only text that is kept gets here."""
    whole = arrival.earlier_text
    for event in arrival.events:
        content = redactor.redact_content(event.content, f"{event.service}\0{event.id}")
        whole = content if whole is None else join_content(whole, replace(event, content=content))
    return whole or _NO_CONTENT


def _store(
    connection: Connection,
    arrivals: dict[Key, _Arrival],
    texts: dict[Key, tuple[Content, Keep]],
    now: float,
) -> None:
    new = [arrival.stored for arrival in arrivals.values() if arrival.is_new]
    changed = [arrival for arrival in arrivals.values() if not arrival.is_new]
    exchanges.save_exchanges(connection, new, now, are_new=True)
    exchanges.save_exchanges(connection, [one.stored for one in changed], now, are_new=False)
    delete_texts(connection, [arrival.stored.key for arrival in changed if arrival.events])
    save_texts(connection, texts, now)


def end_overdue_halves(
    connection: Connection, settings: StoreSettings, limit: int, now: float
) -> list[tuple[str, Outcome]]:
    """Give `incomplete` to sampled halves that have waited too long for the other one."""
    overdue = exchanges.lock_overdue_halves(connection, now - settings.join_timeout, limit)
    sampler = Sampler(connection, settings, now)
    for stored in overdue:
        sampler.queue_or_shed(stored, has_answer=False)
    exchanges.save_exchanges(connection, overdue, now, are_new=False)
    queue.enqueue(connection, sampler.rows)
    keys = [stored.key for stored in overdue]
    delete_texts(connection, [key for key in keys if not settings.for_service(key[0]).keep_text])
    return sampler.ended
