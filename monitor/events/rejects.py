"""Why a record was not accepted."""

from dataclasses import dataclass
from enum import StrEnum

from monitor.access.grants import Scope, describe_scope


class Reason(StrEnum):
    NOT_JSON = "not_json"
    NOT_UTF8 = "not_utf8"
    WRONG_SHAPE = "wrong_shape"
    BAD_VALUE = "bad_value"
    TOO_LARGE = "too_large"
    TOO_OLD = "too_old"
    TOMBSTONE = "tombstone"
    UNSUPPORTED_FORMAT = "unsupported_format"
    FORBIDDEN = "forbidden"


class BadEventError(Exception):
    """A record is no valid event. The message names the fault, never the users' text."""

    def __init__(self, reason: Reason, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason


class IgnoredEventError(Exception):
    """No fault: `type_mapping` says to pass over records of this type."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class Reject:
    position: str  # Unique to the record, so that a redelivered one is counted once.
    reason: Reason
    cause: str
    payload: bytes = b""
    services: Scope = None  # It is of one of these. Only a token for all of them is shown it.


def out_of_scope(position: str, scope: Scope, field: str) -> Reject:
    """For a record of another service than its token's. Nothing of it is kept or quoted."""
    cause = f"the token is only for {describe_scope(scope)}, and `{field}` is another or is missing"
    return Reject(position, Reason.FORBIDDEN, cause, services=scope)
