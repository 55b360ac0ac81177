"""Checking what each service has of its own, and whether the services that are named exist."""

import difflib
from collections.abc import Collection, Iterator

from monitor.doctor.report import Checklist
from monitor.settings import Settings

_NEAR_MISS, _WORTH_A_GUESS = 0.8, 0.6  # How alike two names are, from 0 to 1.


def check_blocks(report: Checklist, settings: Settings) -> None:
    for service, block in settings.services.items():
        own, given = settings.for_service(service), ", ".join(sorted(block)) or "nothing"
        report.ok(f"{service} has {own.sample_rate * 100:g}% scored. Set for it: {given}.")
        if own.sample_rate == 0 and not own.min_per_hour:
            report.warn(
                f"No answer of {service} will be sampled, so its drift cannot be seen.",
                "Raise its `sample_rate`.",
            )


def check_service_names(report: Checklist, settings: Settings, seen: Collection[str]) -> None:
    """A block or a token for a mistyped name does nothing."""
    if not seen:
        return
    _check_names(report, "`services`", settings.services, seen)
    for token in settings.tokens:
        _check_names(report, f"The token `{token.name}`", sorted(token.services or ()), seen)


def check_near_names(report: Checklist, settings: Settings, seen: Collection[str]) -> None:
    """A topic's latest records may lack a quiet service, so only a near miss is suspect."""
    for service, close in _unseen(settings.services, seen, _NEAR_MISS):
        if close:
            report.warn(
                f"`services` names {service}, which none of these records has.",
                f"Did you mean {close}? That service has only the general settings.",
            )


def _check_names(
    report: Checklist, subject: str, named: Collection[str], seen: Collection[str]
) -> None:
    for service, close in _unseen(named, seen, _WORTH_A_GUESS):
        report.warn(
            f"{subject} names {service}, from which no event has been stored.",
            f"Did you mean {close}?"
            if close
            else "The name must be exactly the events' `service`.",
        )


def _unseen(
    named: Collection[str], seen: Collection[str], similarity: float
) -> Iterator[tuple[str, str | None]]:
    """Each named service that was not seen, with the seen one that it may be a slip for."""
    others = {name.lower(): name for name in seen if name not in named}
    for service in named:
        if service not in seen:
            close = difflib.get_close_matches(service.lower(), others, n=1, cutoff=similarity)
            yield service, others[close[0]] if close else None
