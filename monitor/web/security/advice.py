"""What the operator should know of the tokens as they are set, at the start and in `doctor`."""

from collections.abc import Iterator

from monitor.access.grants import Access
from monitor.phrasing import listed
from monitor.web.security.access import Guard
from monitor.web.security.keyring import SharedToken
from monitor.web.settings import WebSettings

_GUESSABLE_BELOW = 16
_USES: dict[SharedToken, tuple[Access, str]] = {
    "ingest_token": (Access.INGEST, "send events over HTTP or OTLP"),
    "api_token": (Access.READ, "use the pages and the API"),
}


def token_warnings(settings: WebSettings) -> Iterator[tuple[str, str]]:
    """Each problem with `tokens`, and what to do about it."""
    guard, tokens = Guard(settings), settings.tokens
    if not tokens:
        return
    for kind, (needed, deed) in _USES.items():
        advice = f"Set `{kind}`, or add a token with `access: {needed}`."
        if guard.is_open(kind):
            yield f"With `allow_unauthenticated`, anyone may {deed}, for every service.", advice
        elif not (getattr(settings, kind) or any(one.access.includes(needed) for one in tokens)):
            yield f"No token may {deed}, and with `tokens` set nobody may without one.", advice
    if guard.is_open("metrics_token") and any(one.services for one in tokens):
        yield (
            "/metrics needs no token, and shows the name and the figures of every service.",
            "Set `metrics_token` and give it to Prometheus, unless only that can reach the route.",
        )
    if weak := [one.name for one in tokens if len(one.token) < _GUESSABLE_BELOW]:
        yield (
            f"These tokens have under {_GUESSABLE_BELOW} characters: {listed(weak)}.",
            "Make each with `openssl rand -hex 20`.",
        )
