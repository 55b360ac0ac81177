"""Checking the `services` block: what each service has of its own, and whether it exists."""

import difflib
from collections.abc import Collection

from monitor.doctor.report import Checklist
from monitor.settings import Settings


def check_blocks(report: Checklist, settings: Settings) -> None:
    for service, block in settings.services.items():
        own, given = settings.for_service(service), ", ".join(sorted(block)) or "nothing"
        report.ok(f"{service} has {own.sample_rate * 100:g}% scored. Set for it: {given}.")
        if own.sample_rate == 0 and not own.min_per_hour:
            report.warn(
                f"No answer of {service} will be sampled, so its drift cannot be seen.",
                "Raise its `sample_rate`.",
            )


def check_block_names(report: Checklist, settings: Settings, seen: Collection[str]) -> None:
    """A block with a mistyped name does nothing, and its service gets the general settings."""
    without_block = {name.lower(): name for name in seen if name not in settings.services}
    for service in settings.services if seen else ():
        if service not in seen:
            close = difflib.get_close_matches(service.lower(), without_block, n=1)
            report.warn(
                f"`services` names {service}, from which no event has been stored.",
                f"Did you mean {without_block[close[0]]}?"
                if close
                else "The name must be exactly the events' `service`.",
            )
