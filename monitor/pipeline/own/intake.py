"""Admitting the own scores that come with a batch of events, and checking its answers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from monitor.events.joining import ExchangeUpdate
from monitor.events.schema import Event, Exchange, ScoreEvent
from monitor.pipeline.own.ledger import EnteredScores, Ledger
from monitor.pipeline.settings import PipelineSettings
from monitor.signals.own.catalog import OwnSignals
from monitor.signals.own.readings import Fault, read_scores
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events.exchanges import load_exchanges


def check_answer(answer: str | None, owners: Iterable[OwnSignals]) -> dict[str, bool] | None:
    """Whether it passes each of their patterns, by the check's `Signal.field`."""
    if answer is None:
        return None
    checks = {own.signals[name].field: one for own in owners for name, one in own.patterns.items()}
    if not checks:
        return None
    text = answer.encode(errors="replace")
    results = {field: check.passes(text) for field, check in checks.items()}
    return {field: passes for field, passes in results.items() if passes is not None}


def check_answers(events: Iterable[Event], settings: PipelineSettings) -> None:
    """Run the checks before the text is redacted, which would hide a leak, or is dropped."""
    if not settings.checks:  # It names the services' checks too.
        return
    for event in events:
        # A failed request has no answer, and a call for a tool is a step towards one.
        if isinstance(event, Exchange) and event.ending.is_known and not event.failed:
            made = check_answer(event.content.answer, [settings.for_service(event.service).own])
            if made is not None:
                event.checks = made | (event.checks or {})  # A span's saw it unredacted.
        elif isinstance(event, Exchange):
            event.checks = None


def admit_scores(
    connection: Connection,
    events: Sequence[Event],
    updates: Sequence[ExchangeUpdate],
    service_labels: Mapping[str, str],
    settings: PipelineSettings,
    now: float,
) -> EnteredScores:
    """Enter the scores of the exchanges, which have been stored, and of the `score` events."""
    carriers = [
        one
        for one in events
        if isinstance(one, Exchange) and (one.scores or one.checks is not None)
    ]
    stated = [one for one in events if isinstance(one, ScoreEvent)]
    if not (carriers or stated or settings.signals or settings.checks):
        return EnteredScores()
    joined = {(one.exchange.service, one.exchange.id): one.exchange for one in updates}
    completed = {
        (one.exchange.service, one.exchange.id)
        for one in updates
        if one.completes and settings.for_service(one.exchange.service).own
    }
    keys = completed | {
        (one.service, one.id) for one in carriers if settings.for_service(one.service).own
    }
    ledger = Ledger(connection, keys | {(one.service, one.id) for one in stated}, settings, now)
    earlier = [one for one in ledger.standing.values() if one.key[:2] in completed]
    earlier = [one for one in earlier if one.inclusion]

    unseen = {(one.exchange.service, one.exchange.id, one.type) for one in updates}
    for exchange in carriers:
        part = (exchange.service, exchange.id, exchange.type)
        _enter_attached(
            ledger, exchange, part in unseen, settings.for_service(exchange.service).own
        )
        unseen.discard(part)
    news = Counter(
        (service_labels[event.service], settings.is_backfill(event.timestamp, now))
        for event in sorted(stated, key=lambda event: event.timestamp)
        if _enter_stated(ledger, event, settings.for_service(event.service).own)
    )
    entered = ledger.save(service_labels, joined.keys())
    entered.events = news

    others: set[Key] = {(one.service, one.event_id) for one in entered.scores} - joined.keys()
    joined |= {key: stored.joined for key, stored in load_exchanges(connection, others).items()}
    entered.labelled = [
        (score, answer.labels)
        for score in (*earlier, *entered.scores)
        if (answer := joined.get((score.service, score.event_id))) and answer.is_complete
    ]
    return entered


def _enter_attached(ledger: Ledger, event: Exchange, is_new: bool, own: OwnSignals) -> None:
    """An application may send an exchange again once it has its scores, so those still count."""
    key, readings = (event.service, event.id), read_scores(own, event.scores or {})
    for name, value in readings.values.items():
        ledger.enter(key, own.signals[name], value, event.timestamp)
    if not is_new:
        return
    for name, fault in readings.faults.items():
        ledger.count_fault(event.service, name, fault)
    for name in own.patterns if event.checks is not None else ():
        if (passes := (event.checks or {}).get(own.signals[name].field)) is None:
            ledger.count_fault(event.service, name, Fault.SHED)
        else:
            ledger.enter(key, own.signals[name], float(passes), event.timestamp)


def _enter_stated(ledger: Ledger, event: ScoreEvent, own: OwnSignals) -> bool:
    """Gives whether the event brought anything new."""
    key, time, readings = (event.service, event.id), event.timestamp, read_scores(own, event.scores)
    values, faults = readings.values.items(), readings.faults.items()
    news = [ledger.enter(key, own.signals[name], value, time, time) for name, value in values]
    news += [ledger.enter_fault(key, name, fault, time) for name, fault in faults]
    return any(news)
