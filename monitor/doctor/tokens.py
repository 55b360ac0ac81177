"""Checking `tokens`: what each may do, and what they leave open."""

from monitor.access.grants import describe_scope
from monitor.doctor.report import Checklist
from monitor.settings import Settings
from monitor.web.security.access import closed_tokens
from monitor.web.security.advice import token_warnings


def check_tokens(report: Checklist, settings: Settings) -> None:
    for one in settings.tokens:
        report.ok(
            f"The token `{one.name}` has `{one.access}` access to {describe_scope(one.services)}."
        )
    for problem, advice in token_warnings(settings):
        report.warn(problem, advice)
    if closed := closed_tokens(settings):
        report.warn(
            f"{settings.host} is not loopback, so routes without a token will be refused.",
            f"Set {' and '.join(closed)}.",
        )
