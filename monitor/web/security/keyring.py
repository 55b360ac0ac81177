"""The server's tokens, and the grant that a secret or a session stands for."""

from hashlib import sha256
from typing import Literal

from aiohttp import web
from pydantic import SecretStr

from monitor.access.grants import EVERYTHING, Access, Grant
from monitor.access.tokens import NamedToken
from monitor.errors import UserError
from monitor.web.security import sessions
from monitor.web.settings import WebSettings

# Each opens one kind of route, for every service.
SharedToken = Literal["api_token", "ingest_token", "metrics_token"]
_SHARED: tuple[SharedToken, ...] = ("api_token", "ingest_token", "metrics_token")


class Keyring:
    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        # By a hash, so that the time of a lookup tells nothing of a secret.
        self._named = {_digest(one.token.get_secret_value()): one for one in settings.tokens}
        self._shared = {
            name: _digest(token.get_secret_value())
            for name in _SHARED
            if (token := getattr(settings, name))
        }
        self._session_keys = {one.grant: _session_key(one) for one in settings.tokens}
        if settings.api_token:
            self._session_keys[EVERYTHING] = settings.api_token

    def has_token(self, kind: SharedToken) -> bool:
        """Whether any token was set for this kind of route."""
        if kind == "metrics_token" or kind in self._shared:
            return kind in self._shared
        sends = kind == "ingest_token"
        return any((one.access is Access.INGEST) == sends for one in self._settings.tokens)

    def grant_of_secret(self, secret: str, kind: SharedToken) -> Grant | None:
        digest = _digest(secret.strip())
        if digest in self._named:
            return self._named[digest].grant
        opening: list[SharedToken] = [kind, "api_token"] if kind == "metrics_token" else [kind]
        return EVERYTHING if any(self._shared.get(name) == digest for name in opening) else None

    def grant_of_session(self, request: web.Request) -> Grant | None:
        if sessions.COOKIE not in request.cookies:
            return None
        keys = self._session_keys.items()
        return next((grant for grant, key in keys if sessions.has_session(request, key)), None)

    def new_session(self, grant: Grant, now: float) -> str:
        return sessions.new_session(self._session_keys[grant], now)

    def is_in(self, name: str) -> bool:
        """Names are shown and exported, and one field away from where the token is typed."""
        digests = {_digest(part) for part in (name.strip(), *name.split())}
        return not digests.isdisjoint([*self._named, *self._shared.values()])

    def check_name(self, name: str) -> None:
        if self.is_in(name):
            raise UserError("That is a token, not a name. Give your name as `author`.")

    def check_distinct(self) -> None:
        """Raise `UserError` if a named token is also a shared one, which has no limits."""
        for name, digest in self._shared.items():
            if digest in self._named:
                raise UserError(
                    f"The token `{self._named[digest].name}` in `tokens` is the same as `{name}`. "
                    "Give each a secret of its own."
                )


def _session_key(token: NamedToken) -> SecretStr:
    """It holds the whole entry, so that any change to that ends the token's sessions."""
    services = token.services and sorted(token.services)
    entry = (token.token.get_secret_value(), token.name, token.access.value, services)
    return SecretStr(ascii(entry))


def _digest(secret: str) -> bytes:
    return sha256(secret.encode(errors="surrogatepass")).digest()
