"""Why a record was not accepted."""

from dataclasses import dataclass
from enum import StrEnum

from monitor.access.grants import Scope, describe_scope


class Reason(StrEnum):
    NOT_JSON = "not_json"
    """The record is not valid JSON."""
    NOT_UTF8 = "not_utf8"
    """The record has bytes that are not valid UTF-8."""
    WRONG_SHAPE = "wrong_shape"
    """The record is not an object, lacks a field that it needs, has a field of the wrong type, or
    has an unknown `type`."""
    BAD_VALUE = "bad_value"
    """A value is impossible, such as a negative or infinite latency, a timestamp out of range, or
    an unknown rating."""
    TOO_LARGE = "too_large"
    """The record, or one of its fields, is past a limit on its size."""
    TOO_OLD = "too_old"
    """The event is older than `redelivery_horizon`, so it might have been counted already. No
    excerpt is kept."""
    TOMBSTONE = "tombstone"
    """The Kafka record has no value."""
    UNSUPPORTED_FORMAT = "unsupported_format"
    """The record is Avro or Protobuf with no schema to read it by, or is compressed in a way that
    is not supported."""
    FORBIDDEN = "forbidden"
    """The sender's token is limited to some services, and the record is of another or names none.
    No excerpt is kept."""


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
