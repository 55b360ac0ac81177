"""A browser's proof that it was given a token.

It is an expiry time signed with the token, so every replica accepts it, nothing is stored, and a
change of the token signs out all who used it.
"""

import hmac
import time

from aiohttp import web
from pydantic import SecretStr

from monitor.durations import DAY

COOKIE = "rag_monitor_session"
LIFETIME = 7 * DAY


def new_session(token: SecretStr, now: float) -> str:
    expiry = str(int(now + LIFETIME))
    return f"{expiry}.{_signature(expiry, token)}"


def has_session(request: web.Request, token: SecretStr) -> bool:
    expiry, _, signature = request.cookies.get(COOKIE, "").partition(".")
    return _equal(signature, _signature(expiry, token)) and time.time() < int(expiry)


def _signature(expiry: str, token: SecretStr) -> str:
    message = f"session until {expiry}".encode(errors="replace")
    return hmac.new(token.get_secret_value().encode(), message, "sha256").hexdigest()


def _equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
