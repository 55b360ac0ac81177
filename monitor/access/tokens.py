"""The setting `tokens`. Its errors quote nothing that could be a misplaced secret."""

import difflib
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from monitor.access.grants import Access, Grant, Scope

_FIELDS = ("name", "token", "token_file", "services", "access")
_EXAMPLE = "`{name: legal team, token_file: /run/legal, services: [legal], access: read}`"
_MAX_NAME = 64
_PLACEHOLDER = re.compile(r"\$\{.*\}|\$\(.*\)|\{\{.*\}\}|\$[A-Z_]+")


class NamedToken(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    token: SecretStr
    services: Scope
    access: Access

    @property
    def grant(self) -> Grant:
        return Grant(self.access, self.services, self.name)


class TokenSettings(BaseModel):
    tokens: list[NamedToken] = Field(
        default=[],
        description="[Named tokens](security.md#access), each with `name`, `token` or "
        "`token_file`, `access` (`ingest`, `read`, `review` or `admin`) and maybe `services`.",
    )

    @property
    def sending_scopes(self) -> set[frozenset[str]]:
        """Those of the tokens that may send the events of some services only."""
        senders = (one for one in self.tokens if one.access.includes(Access.INGEST))
        return {one.services for one in senders if one.services is not None}

    def answers_for(self, service: str, other: str) -> bool:
        """Whether every token that may send this service's events may send the other's too."""
        return all(other in scope for scope in self.sending_scopes if service in scope)

    @field_validator("tokens", mode="before")
    @classmethod
    def _read_tokens(cls, given: Any) -> list[NamedToken]:
        if not isinstance(given, list | tuple):
            raise ValueError(f"it must be a list of entries such as {_EXAMPLE}")
        secrets = {str(one.get("token")).strip() for one in given if isinstance(one, dict)}
        tokens = []
        for number, entry in enumerate(given, 1):
            try:
                tokens.append(entry if isinstance(entry, NamedToken) else _read_entry(entry))
            except ValueError as error:
                raise ValueError(f"{_title(number, entry, secrets)} {error}") from None
        _check_distinct(tokens)
        return tokens


def _title(number: int, entry: Any, secrets: Collection[str]) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    is_shown = _is_name(name) and not _holds_any(str(name), secrets)
    return f"entry {number} ({name})" if is_shown else f"entry {number}"


def _is_name(name: Any) -> bool:
    # An author is recorded as `Ada (name)`, which brackets in the name would make ambiguous.
    is_text = isinstance(name, str) and name.isprintable() and set(name).isdisjoint("()`")
    return is_text and 0 < len(name.strip()) <= _MAX_NAME


def _holds_any(name: str, secrets: Collection[str]) -> bool:
    return any(part in secrets for part in (name.strip(), *name.split()))


def _read_entry(entry: Any) -> NamedToken:
    if not isinstance(entry, dict):
        raise ValueError(f"must be a map such as {_EXAMPLE}")
    entry = {str(key).lower().replace("-", "_"): value for key, value in entry.items()}
    for unknown in sorted(entry.keys() - set(_FIELDS)):
        close = difflib.get_close_matches(unknown, _FIELDS, n=1)
        advice = f"Did you mean `{close[0]}`?" if close else f"It takes {', '.join(_FIELDS)}."
        raise ValueError(f"has an unknown field. {advice}")
    if not _is_name(entry.get("name")):
        raise ValueError(f"needs a `name` of up to {_MAX_NAME} characters, with no ( ) or `")
    if (access := str(entry.get("access")).strip().lower()) not in list(Access):
        raise ValueError(f"needs one `access`: {', '.join(Access)}")
    return NamedToken(
        name=entry["name"].strip(),
        token=SecretStr(_read_secret(entry)),
        services=_read_services(entry["services"]) if "services" in entry else None,
        access=Access(access),
    )


def _read_secret(entry: Mapping[str, Any]) -> str:
    if ("token" in entry) == ("token_file" in entry):
        raise ValueError("needs exactly one of `token` and `token_file`")
    secret, place = entry.get("token"), "a `token`"
    if "token_file" in entry:
        place = "a `token_file`"
        try:
            secret = Path(entry["token_file"]).read_text(encoding="utf-8-sig")
        except OSError as error:
            raise ValueError(f"has {place} that cannot be read: {error.strerror}") from None
        except (TypeError, ValueError):
            raise ValueError(f"has {place} that is not the path of a text file") from None
    if not isinstance(secret, str) or not secret.strip():
        advice = " or is not text. Put it in quotes" if "token" in entry else ""
        raise ValueError(f"has {place} that is empty{advice}")
    secret = secret.strip()
    if not secret.isprintable():
        raise ValueError(f"has {place} with a line break or a control character in it")
    if not secret.isascii():
        raise ValueError(f"has {place} that is not ASCII, which many senders cannot send")
    if _PLACEHOLDER.fullmatch(secret):  # As it stands, anyone could guess it.
        raise ValueError(f"has {place} that names a variable. None is filled in: give the secret")
    return secret


def _read_services(given: Any) -> Scope:
    names = [given] if isinstance(given, str) and "," not in given else given
    if isinstance(names, list | tuple) and names and all(type(one) in (str, int) for one in names):
        scope = frozenset(str(name).strip() for name in names)
        if scope == {"*"}:
            return None
        if all(scope) and not any("*" in name for name in scope):
            return scope
    raise ValueError(
        "needs `services` to be a list of whole names, such as [legal]. Leave it out for all"
    )


def _check_distinct(tokens: list[NamedToken]) -> None:
    secrets = {one.token.get_secret_value() for one in tokens}
    first: dict[tuple[str, str], int] = {}
    for number, one in enumerate(tokens, 1):
        if _holds_any(one.name, secrets):
            raise ValueError(f"entry {number} has a token in its `name`, which people will see")
        for key in (("name", one.name), ("token", one.token.get_secret_value())):
            if first.setdefault(key, number) != number:
                shown = f", {one.name}" if key[0] == "name" else ""
                raise ValueError(f"entries {first[key]} and {number} have the same {key[0]}{shown}")
